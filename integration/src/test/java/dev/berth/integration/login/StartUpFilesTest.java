package dev.berth.integration.login;

import static dev.berth.ConnectionException.Kind.LOST;
import static dev.berth.integration.login.Laptop.assertFails;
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

  @ParameterizedTest
  @CsvSource({"sshj, exec, false", "openssh, exec, true", "sshj, '', true"})
  void runsInABashThatCannotReachTheInputSetAside(String client, String exec, String singleSession)
      throws Exception {
    Login user = cluster.newUser();
    // As under sudo, the descriptor is closed, and the process that still has it is out of reach:
    // /proc hides the descriptors of a program that its user may not read.
    user.exec(
        """
        cp /bin/bash unreadable && chmod 100 unreadable && mkdir bin && ln -s ../unreadable bin/bash
        echo 'PATH=~/bin:$PATH' >.bashrc
        echo 'echo >>logins; INNER=yes %s bash --norc 57<&-' >.bash_profile
        """
            .formatted(exec));
    Profile profile = laptop.profile(client, user).with("singleSession", singleSession);
    try (Cluster connected = Cluster.connect(profile.scheduler("direct"))) {
      assertEquals("yes", connected.login().run("printf %s $INNER").stdout());
    }
    assertEquals("2", user.exec("wc -l <logins").strip());
  }

  @BothClients
  void getsWhatTheLoginFilesExportAndReadsThemOnce(String client) throws Exception {
    Login user = cluster.newUser();
    user.exec(
        """
        echo 'echo >>logins; shared() { echo called; }; export -f shared' >.bash_profile
        echo 'mktemp() { false; }; own() { :; }; SCRATCH=/unexported' >>.bash_profile
        """);
    try (Cluster connected = Cluster.connect(laptop.profile(client, user).scheduler("direct"))) {
      assertEquals("called\n", connected.login().run("shared").stdout());
      assertEquals(
          "none,none",
          connected.login().run("printf %s $(type -t own || echo none),${SCRATCH-none}").stdout());
    }
    assertEquals("1", user.exec("wc -l <logins").strip());
  }

  @BothClients
  void passesOnTheWordsOfALoginFileThatEndsTheSession(String client) throws Exception {
    Login user = cluster.newUser();
    user.exec("echo 'echo Closed for maintenance.; exit 1' >.bash_profile");
    Profile profile = laptop.profile(client, user).scheduler("direct");
    assertFails(LOST, () -> Cluster.connect(profile), "Closed for maintenance.");
  }
}
