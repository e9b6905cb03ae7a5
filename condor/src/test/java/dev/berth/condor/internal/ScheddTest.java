package dev.berth.condor.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ScheddTest {
  @Test
  void replacesTheLoginsVariableInEverySpelling() throws IOException {
    String script = new Schedd(Optional.of("ours")).setting() + "env | grep -i ^_condor_s | sort";
    ProcessBuilder bash = new ProcessBuilder("bash", "-c", script).redirectErrorStream(true);
    bash.environment()
        .putAll(
            Map.of(
                "LC_ALL", "C",
                "_condor_SCHEDD_HOST", "a",
                "_Condor_schedd_host", "b",
                "_CONDOR_SCHEDD_HOST", "c",
                "_condor_SCHEDD_NAME", "kept"));

    assertEquals(
        "_CONDOR_SCHEDD_HOST=ours\n_condor_SCHEDD_NAME=kept\n",
        new String(bash.start().getInputStream().readAllBytes(), UTF_8));
  }
}
