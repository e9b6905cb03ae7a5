package dev.berth.internal.transport.ssh;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Profile;
import dev.berth.Prompter;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.Transport;
import dev.berth.internal.transport.ssh.auth.LoginErrors;
import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.auth.LoginSecrets;
import dev.berth.internal.transport.ssh.config.JumpRoute;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.transport.ssh.config.SshTarget;
import dev.berth.internal.transport.ssh.openssh.OpenSshConnection;
import dev.berth.internal.transport.ssh.openssh.SshCommand;
import dev.berth.internal.transport.ssh.sshj.NeedsOpenSshException;
import dev.berth.internal.transport.ssh.sshj.SshjConnection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import net.schmizz.sshj.common.SecurityUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Chooses sshj or OpenSSH for each login, and keeps passwords from one login to the next. */
final class SshTransport implements Transport {
  /** The values of the profile's {@code transport}. */
  private enum Client {
    AUTO,
    SSHJ,
    OPENSSH
  }

  private static final Logger LOG = LoggerFactory.getLogger(SshTransport.class);
  private static final List<String> OPENSSH_ONLY_OPTIONS =
      List.of(
          "controlpath",
          "proxycommand",
          "forwardagent",
          "setenv",
          "gssapidelegatecredentials",
          "gssapikeyexchange",
          "hostbasedauthentication",
          "pkcs11provider",
          "knownhostscommand",
          "revokedhostkeys",
          "verifyhostkeydns",
          "bindaddress",
          "bindinterface");

  static {
    // Otherwise sshj installs BouncyCastle for the whole JVM, whose AES is not accelerated.
    SecurityUtils.setRegisterBouncyCastle(false);
  }

  private final SshTarget target;
  private final @Nullable String vpn;
  private final Prompter prompter;
  private final LoginSecrets secrets;
  private final boolean singleSession;
  private Client client;
  private boolean hasConnected;
  private volatile boolean troubledUser;

  SshTransport(SshTarget target, Profile profile, Prompter prompter, LoginSecrets secrets) {
    this.target = target;
    this.client =
        Client.valueOf(profile.setting("transport").orElse("auto").toUpperCase(Locale.ROOT));
    this.singleSession = profile.settingFlag("singleSession");
    this.vpn = profile.setting("vpn").orElse(null);
    this.prompter = prompter;
    this.secrets = secrets;
  }

  @Override
  public synchronized Connection connect(boolean mayPrompt) {
    if (singleSession && !mayPrompt) {
      // Even where a key logs in, the session would start a second factor.
      throw LoginErrors.needsUser(target.alias());
    }
    LoginPrompts prompts = new LoginPrompts(prompter, secrets, mayPrompt);
    try {
      Connection connection = open(prompts);
      prompts.succeeded();
      hasConnected = true;
      if (singleSession) {
        prompts.noteSecondFactor();
        return new SingleSession(connection, new AtomicBoolean());
      }
      return connection;
    } catch (ConnectionException e) {
      if (Transport.isUnreachable(e) && hasConnected && prompts.mayHaveInvolvedUser()) {
        // UNREACHABLE would be retried, and each retry would repeat a jump host's second factor.
        throw ConnectionException.of(ConnectionException.Kind.LOST, LoginErrors.describe(e), e);
      }
      throw vpn != null && Transport.isUnreachable(e) ? LoginErrors.withVpnHint(e, vpn) : e;
    } finally {
      troubledUser = mayPrompt && prompts.mayHaveInvolvedUser();
    }
  }

  @Override
  public boolean troubledUser() {
    return troubledUser;
  }

  private Connection open(LoginPrompts prompts) {
    // OpenSSH cannot read a file with a byte order mark, and the built-in parser can.
    Path config =
        Objects.requireNonNullElse(target.configFile(), LocalMachine.path("~/.ssh/config"));
    Optional<Path> ssh =
        LocalMachine.program("ssh")
            .filter(
                found -> client == Client.OPENSSH || LocalMachine.markedCharset(config).isEmpty());
    JumpRoute route = JumpRoute.to(target, ssh.orElse(null));
    Optional<SshCommand> system =
        ssh.filter(found -> client != Client.SSHJ && canKeepMaster())
            .map(found -> new SshCommand(found, route));
    if (client == Client.OPENSSH || (system.isPresent() && needsOpenSsh(route))) {
      return OpenSshConnection.open(
          system.orElseThrow(SshTransport::noOpenSsh), prompts, singleSession);
    }
    try {
      prompts.refuseUnattendedProxy(route);
      return SshjConnection.open(route, prompts, system.isPresent());
    } catch (NeedsOpenSshException e) {
      LOG.debug("Logging in to {} with the system's ssh: {}", route.host(), e.getMessage());
      client = Client.OPENSSH;
      return OpenSshConnection.open(system.orElseThrow(), prompts, singleSession);
    }
  }

  private static boolean canKeepMaster() {
    return !LocalMachine.WINDOWS && LocalMachine.program("bash").isPresent();
  }

  private static boolean needsOpenSsh(JumpRoute route) {
    return route
        .hops()
        .anyMatch(hop -> OPENSSH_ONLY_OPTIONS.stream().anyMatch(key -> hop.isOn(key, false)));
  }

  private static ClusterException noOpenSsh() {
    return new ClusterException(
        "The transport \"openssh\" needs ssh and bash on the PATH, and Windows' ssh cannot share a"
            + " login. Install them, or set the profile's transport to \"auto\".");
  }

  @Override
  public String terminalCommand(String command) {
    return TerminalCommand.of(target, command, LocalMachine.WINDOWS);
  }

  @Override
  public String toString() {
    return "ssh " + target.alias();
  }

  /** Refuses every session after the first, like a server with MaxSessions 1. */
  private record SingleSession(Connection connection, AtomicBoolean used) implements Connection {
    @Override
    public Channel exec(String command) throws IOException {
      if (used.getAndSet(true)) {
        throw new IOException("the profile's singleSession allows no further session");
      }
      return connection.exec(command);
    }

    @Override
    public void probeWith(Runnable request) {
      connection.probeWith(request);
    }

    @Override
    public boolean isAlive() {
      return connection.isAlive();
    }

    @Override
    public void close() {
      connection.close();
    }
  }
}
