package dev.berth.integration.login;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.internal.transport.Connection;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CiphersTest extends LoginTestBase {
  @ParameterizedTest
  @CsvSource({
    "sshj, chacha20-poly1305@openssh.com",
    "openssh, chacha20-poly1305@openssh.com",
    "sshj, aes256-gcm@openssh.com",
    "sshj, aes192-ctr"
  })
  void carriesDataBothWaysWithTheOnlyCipherAllowed(String client, String cipher) throws Exception {
    try (Connection connection =
        laptop.transport(client, cluster.login(), "Ciphers " + cipher).connect(false)) {
      String text = "0123456789".repeat(20_000);
      assertEquals(text, Laptop.run(connection, "echo " + text));
    }
  }
}
