package dev.berth.testkit.login;

import static dev.berth.ConnectionException.Kind.LOST;
import static dev.berth.testkit.login.Laptop.assertFails;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.testkit.Login;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Login files that take over the shell or its input. */
class StartUpFilesTest extends LoginTestBase {
  @ParameterizedTest
  @CsvSource({
    "sshj, exec tcsh -l, tcsh",
    "openssh, exec tcsh -l, tcsh",
    "sshj, exec fish -l, fish",
    "openssh, exec zsh -l, zsh",
    "sshj, tcsh -l, tcsh",
    "openssh, read -r answer; cat >/dev/null, ''"
  })
  void getsTheVariablesOfEveryLoginFile(String client, String lastLine, String shell)
      throws Exception {
    Login user = cluster.newUser();
    user.exec(
        """
        printf '%%s\\n' 'export FIRST=bash' '%s' >.bash_profile
        echo 'setenv SECOND tcsh' >.login
        echo 'export SECOND=zsh' >.zprofile
        mkdir -p .config/fish && echo 'set -x SECOND fish' >.config/fish/config.fish
        """
            .formatted(lastLine));
    try (Cluster connected = Cluster.connect(laptop.profile(client, user).scheduler("direct"))) {
      assertEquals("bash," + shell, connected.login().run("printf $FIRST,$SECOND").stdout());
    }
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> cluster.exec("login", "pgrep -a -r RS -u " + user.user() + " || true"),
            ""::equals);
  }

  @BothClients
  void passesOnTheWordsOfALoginFileThatEndsTheSession(String client) throws Exception {
    Login user = cluster.newUser();
    user.exec("echo 'echo Closed for maintenance.; exit 1' >.bash_profile");
    Profile profile = laptop.profile(client, user).scheduler("direct");
    assertFails(LOST, () -> Cluster.connect(profile), "Closed for maintenance.");
  }
}
