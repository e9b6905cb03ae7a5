package dev.berth.internal.transport.ssh.auth;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import net.schmizz.sshj.common.Buffer.PlainBuffer;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KnownHostsTest {
  private static final KeyBlob KEY =
      KeyBlob.of(
          new PlainBuffer().putString("ssh-ed25519").putBytes(new byte[32]).getCompactData());

  @ParameterizedTest
  @CsvSource({
    "UTF-8, false",
    "ISO-8859-1, false",
    "UTF-8, true",
    "UTF-16LE, true",
    "UTF-16BE, true"
  })
  void addsAHostInTheEncodingThatTheFileWasSavedIn(
      String encoding, boolean marked, @TempDir Path folder) throws IOException {
    String text = (marked ? "\uFEFF" : "") + "old ssh-ed25519 " + KEY.base64() + " café";
    Path file = Files.write(folder.resolve("known_hosts"), text.getBytes(encoding));

    KnownHosts.add(file, "new", KEY, false);

    for (String host : List.of("old", "new")) {
      assertThat(KnownHosts.find(List.of(file), host))
          .map(entry -> entry.key())
          .containsExactly(KEY);
    }
  }
}
