package dev.berth.integration.login;

import static dev.berth.integration.login.Laptop.assertLogsIn;
import static dev.berth.integration.login.Laptop.gate;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Profile;
import dev.berth.Prompter;
import dev.berth.internal.transport.Transport;
import dev.berth.internal.transport.ssh.SshTransports;
import dev.berth.testkit.Login;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A password goes only to the host that it was given for. */
class PasswordsTest extends LoginTestBase {
  private static final String ANY_KEY =
      "Host *\nUserKnownHostsFile @/known\nStrictHostKeyChecking accept-new";
  private static final String TO_GPU02 = "HostName gpu02\nPort 22";

  /** Logs in twice with the ssh on its PATH, and prints the hosts that it was asked about. */
  static final class TwoLogins {
    public static void main(String[] arguments) {
      Profile profile =
          Profile.ssh(Login.ALIAS).sshConfig(Path.of(arguments[0])).with("transport", "openssh");
      Prompter byHost =
          prompt -> {
            System.out.println(prompt.host());
            return prompt.host().equals("gpu02") ? Login.PASSWORD : "gate-password";
          };
      Transport transport = SshTransports.create(profile, Login.ALIAS, byHost);
      transport.connect(true).close();
      transport.connect(true).close();
    }
  }

  @Test
  void keepsAJumpHostApartThoughSshDoesNotSayWhoAsks() throws Exception {
    assertEquals(List.of("127.0.0.1", "gpu02"), askedByAnOldSsh("ProxyJump gate"));
  }

  @Test
  void keepsNothingForAProxyCommandThatDoesNotSayWhoAsks() throws Exception {
    String proxy = "the ProxyCommand of gpu02";
    assertEquals(
        List.of(proxy, "gpu02", proxy),
        askedByAnOldSsh("ProxyCommand ssh -F @/config0 -W %h:%p gate"));
  }

  @BothClients
  void keepsApartTwoHopsThatSshCallsByOneName(String client) throws Exception {
    Login typed = cluster.login().as("typed");
    // Seen from the gate, this address is the gate itself. One try leaves no room for a guess.
    Transport transport =
        laptop.transport(
            client,
            typed,
            "Port 22\nProxyJump gate",
            gate(typed),
            ANY_KEY,
            "NumberOfPasswordPrompts 1");
    laptop.willAnswer(Login.PASSWORD, Login.PASSWORD);
    assertLogsIn(typed, transport, true);
    assertLogsIn(typed, transport, true);
    assertEquals(2, laptop.prompts.size());
  }

  /** Before OpenSSH 8.5, a server's question has no "(user@host) " in front. */
  private List<String> askedByAnOldSsh(String route) throws Exception {
    Login jump = Servers.account(cluster, "gatekeeper");
    laptop.profile(
        "openssh",
        cluster.login().as("typed"),
        TO_GPU02,
        route,
        gate(jump),
        ANY_KEY,
        "PubkeyAuthentication no\nNumberOfPasswordPrompts 1\nPasswordAuthentication no");
    Files.writeString(
        folder.resolve("ssh"),
        """
        #!/bin/sh
        export REAL_ASKPASS="${REAL_ASKPASS:-$SSH_ASKPASS}" SSH_ASKPASS="${0%%/*}/unnamed"
        exec %s "$@"
        """
            .formatted(laptop.sh("command -v ssh")));
    Files.writeString(
        folder.resolve("unnamed"), "#!/bin/sh\nexec \"$REAL_ASKPASS\" \"${1#(*) }\"\n");
    laptop.sh("chmod +x ssh unnamed");
    return laptop
        .sh(
            "PATH=$PWD:$PATH '%s/bin/java' -XX:TieredStopAtLevel=1 -cp '%s' %s '%s' config0"
                .formatted(
                    System.getProperty("java.home"),
                    System.getProperty("java.class.path"),
                    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                    TwoLogins.class.getName()))
        .lines()
        .toList();
  }
}
