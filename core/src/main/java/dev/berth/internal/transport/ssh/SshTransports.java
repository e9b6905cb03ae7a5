package dev.berth.internal.transport.ssh;

import dev.berth.Profile;
import dev.berth.Prompter;
import dev.berth.internal.transport.Transport;
import dev.berth.internal.transport.ssh.auth.LoginSecrets;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.transport.ssh.config.SshTarget;
import java.nio.file.Path;
import java.util.function.Function;

/** Creates SSH transports from a profile. */
public final class SshTransports {
  private SshTransports() {}

  /**
   * Returns a way to a host. Nothing is read or sent until it connects.
   *
   * @param host an alias, {@code user@host} or {@code ssh://user@host:port}; the profile's user and
   *     port outrank it
   * @throws IllegalArgumentException if {@code ssh} would not take the host, user or port
   */
  public static Transport create(Profile profile, String host, Prompter prompter) {
    return byHost(profile, prompter).apply(host);
  }

  /** Like {@link #create}, for a profile's several hosts: a key's passphrase is asked for once. */
  public static Function<String, Transport> byHost(Profile profile, Prompter prompter) {
    LoginSecrets shared = new LoginSecrets();
    return host ->
        new SshTransport(target(profile, host), profile, prompter, shared.forAnotherHost());
  }

  private static SshTarget target(Profile profile, String host) {
    SshTarget named = SshTarget.parse(host);
    return new SshTarget(
        named.alias(),
        profile.user().map(SshTarget::checkUser).orElse(named.user()),
        profile.setting("port").map(SshTarget::parsePort).orElse(named.port()),
        profile.setting("sshConfig").map(SshTransports::file).orElse(null),
        profile.setting("identityFile").map(name -> file(name).toString()).orElse(null),
        null);
  }

  private static Path file(String name) {
    return LocalMachine.path(name).toAbsolutePath();
  }
}
