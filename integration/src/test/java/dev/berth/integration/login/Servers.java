package dev.berth.integration.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The SSH servers of the login tests. */
public final class Servers {
  /** The first codes of the key in RFC 4226. */
  public static final List<String> CODES = List.of("755224", "287082", "359152", "969429");

  private static final Map<String, Login> STARTED = new HashMap<>();
  private static boolean installed;

  private Servers() {}

  /** One session, no SFTP or forwarding, frequent rekeying, and the plain password method. */
  static Login strict(TestCluster cluster) {
    return start(
        cluster,
        """
        MaxSessions 1
        MaxAuthTries 3
        AllowTcpForwarding no
        ForceCommand /etc/login-tests/no-sftp
        Banner /etc/login-tests/banner
        RekeyLimit 1M
        ClientAliveInterval 1
        ClientAliveCountMax 120
        KbdInteractiveAuthentication no
        Ciphers aes256-ctr
        """);
  }

  /** Has and takes certificates, and offers Kerberos. Its ECDSA certificate has expired. */
  static Login certified(TestCluster cluster) {
    return start(
        cluster,
        """
        TrustedUserCAKeys /etc/login-tests/ca.pub
        HostKey /etc/login-tests/ed25519
        HostKey /etc/login-tests/rsa
        HostKey /etc/login-tests/ecdsa
        HostCertificate /etc/login-tests/ed25519-cert.pub
        HostCertificate /etc/login-tests/rsa-cert.pub
        HostCertificate /etc/login-tests/ecdsa-cert.pub
        GSSAPIAuthentication yes
        """);
  }

  /** Returns a new account that needs its key, and then the next of {@link #CODES}. */
  public static Login twoFactor(TestCluster cluster) {
    Login server = start(cluster, "AuthenticationMethods publickey,keyboard-interactive");
    Login account = server.as(cluster.newUser().user());
    account.exec(
        "umask 077; touch pushes; echo HOTP $(id -un) - 3132333435363738393031323334353637383930 >.oath");
    return account;
  }

  /**
   * Returns a new account that is shown a link, and let in once it has the file {@code approved}.
   */
  static Login awaitingApproval(TestCluster cluster) {
    return awaitingApproval(cluster, "/etc/login-accounts/banner");
  }

  /** Like {@link #awaitingApproval}, with a banner that speaks of expired passwords. */
  static Login advising(TestCluster cluster) {
    cluster.exec(
        "login",
        """
        [ -e /etc/login-advice ] || printf '%s\\n' 'If your password has expired, call us. Do so too if you read:' \\
          'Your account has expired.' >/etc/login-advice
        """);
    return awaitingApproval(cluster, "/etc/login-advice");
  }

  private static Login awaitingApproval(TestCluster cluster, String banner) {
    Login server =
        start(
            cluster,
            """
            Match all
            Banner %s
            AuthorizedKeysFile none
            AuthorizedKeysCommand /etc/login-accounts/approved-keys %%u
            AuthorizedKeysCommandUser root
            """
                .formatted(banner));
    return server.as(cluster.newUser().user());
  }

  /** Returns an account of accounts.sh. */
  static Login account(TestCluster cluster, String name) {
    install(cluster);
    return cluster.login().as(name);
  }

  /** Returns how often a second factor was started, which at a real site rings a phone. */
  public static long pushes(Login account) {
    return account.exec("cat pushes").lines().count();
  }

  static String file(TestCluster cluster, String name) {
    return cluster.exec("login", "cat /etc/login-tests/" + name);
  }

  private static synchronized Login start(TestCluster cluster, String settings) {
    install(cluster);
    return STARTED.computeIfAbsent(settings, cluster::sshd);
  }

  private static synchronized void install(TestCluster cluster) {
    if (installed) {
      return;
    }
    for (String name : List.of("servers.sh", "accounts.sh")) {
      try (InputStream script = Servers.class.getResourceAsStream(name)) {
        cluster.exec("login", new String(script.readAllBytes(), UTF_8));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    installed = true;
  }
}
