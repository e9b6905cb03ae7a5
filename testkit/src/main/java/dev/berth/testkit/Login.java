package dev.berth.testkit;

import dev.berth.Profile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.function.BinaryOperator;
import org.junit.jupiter.api.Assumptions;

/**
 * An account on one SSH server of a {@link TestCluster}. Immutable.
 *
 * <table>
 *   <caption>The accounts, all under the Slurm account {@code def-lab}</caption>
 *   <tr><td>{@code plain}<td>bash and a key
 *   <tr><td>{@code zsh}, {@code fish}<td>that shell and a key
 *   <tr><td>{@code noisy}<td>tcsh, a banner, and a variable that filters {@code squeue}
 *   <tr><td>{@code twofactor}<td>a key, then a TOTP code from {@link #TOTP_SECRET} that works once
 *   <tr><td>{@code typed}<td>{@link #PASSWORD}
 * </table>
 */
public final class Login {
  /** The host's name in {@link #sshConfig()}. */
  public static final String ALIAS = "cluster";

  /** The password of the account {@code typed}. */
  public static final String PASSWORD = "lab-password";

  /** The key, as ASCII, of the six-digit, 30-second SHA-1 codes of {@code twofactor}. */
  public static final String TOTP_SECRET = "12345678901234567890";

  static final String ADDRESS = "127.0.0.1";

  /**
   * What all logins to one host share.
   *
   * @param shell takes an account and a bash line, and does what {@link #exec} says
   */
  record Host(String name, SshFiles sshFiles, boolean hasCondor, BinaryOperator<String> shell) {}

  private final Host host;
  private final int port;
  private final String user;
  private final Path sshConfig;

  Login(Host host, int port, String user) {
    this.host = host;
    this.port = port;
    this.user = user;
    this.sshConfig = host.sshFiles().config(port, user);
  }

  /** Returns the same server with another account. */
  public Login as(String account) {
    if (!account.matches("[a-z_][a-z0-9_-]*")) {
      throw new IllegalArgumentException("\"" + account + "\" is not the name of an account.");
    }
    return new Login(host, port, account);
  }

  /** Returns a profile that names no scheduler. The login node has both. */
  public Profile profile() {
    return Profile.ssh(ALIAS).sshConfig(sshConfig);
  }

  /** Returns a profile for Slurm. */
  public Profile slurm() {
    return profile().scheduler("slurm");
  }

  /** Returns a profile for HTCondor, or aborts the test if the Debian suite has no HTCondor. */
  public Profile condor() {
    Assumptions.assumeTrue(host.hasCondor(), "This Debian suite has no HTCondor.");
    return profile().scheduler("condor");
  }

  /** Returns a profile that runs plain processes on this host, which has no GPU. */
  public Profile direct() {
    return profile().scheduler("direct");
  }

  /** Starts a proxy in front of this server. The caller closes it. */
  public FaultyLink link() {
    try {
      return new FaultyLink(port, proxyPort -> new Login(host, proxyPort, user));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Runs a bash line as this account in its home, without SSH, and returns its standard output.
   *
   * @throws IllegalStateException with both streams, if the line fails
   */
  public String exec(String bashLine) {
    return host.shell().apply(user, "cd || exit\n" + bashLine);
  }

  /** Returns the account's name. */
  public String user() {
    return user;
  }

  /** Returns the server's port on 127.0.0.1. */
  public int port() {
    return port;
  }

  /** Returns a file with which {@code ssh -F FILE cluster} logs in. */
  public Path sshConfig() {
    return sshConfig;
  }

  /** Returns the private key that every account but {@code typed} accepts on every host. */
  public Path identityFile() {
    return host.sshFiles().identity();
  }

  /** Returns a {@code known_hosts} file that trusts this server. */
  public Path knownHosts() {
    return host.sshFiles().knownHosts(port);
  }

  @Override
  public String toString() {
    return "%s@%s (ssh -F %s %s)".formatted(user, host.name(), sshConfig, ALIAS);
  }
}
