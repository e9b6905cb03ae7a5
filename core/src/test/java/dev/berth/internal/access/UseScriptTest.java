package dev.berth.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.internal.util.Scripts;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class UseScriptTest {
  @Test
  void findsAVariableThatFollowsOneInLatin1() throws IOException {
    String start =
        """
        exec env -i LC_ALL=C.UTF-8 A=$'caf\\xe9' BERTH_SSH=x B=$'caf\\xe9' BERTH_JOB_ID=1 "$BASH" -c "$0"
        """;
    String look =
        """
        berth_has_variable $$ BERTH_SSH=x && echo session
        BERTH_JOB_ID=2 berth_is_of_another_job $$ && echo other
        """;

    Process bash =
        new ProcessBuilder("bash", "-c", start, Scripts.load("access/use.sh").text() + look)
            .start();

    assertEquals("session\nother\n", new String(bash.getInputStream().readAllBytes(), UTF_8));
  }
}
