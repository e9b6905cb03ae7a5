package dev.berth.internal.transport.ssh.openssh;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.ProcessChannel;
import dev.berth.internal.transport.Watchdog;
import dev.berth.internal.transport.ssh.auth.LoginErrors;
import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.LocalProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A login held by an ssh master: the user's own, or one that Berth starts. */
public final class OpenSshConnection implements Connection {
  // A probe starts the user's shell, so it is sent half as often as a keep-alive would be.
  private static final int PROBE_SECONDS = 20;
  private static final int STALE_MASTER_SECONDS = 15;

  private final SshCommand command;
  private final ControlSocket socket;
  private final @Nullable ControlMaster own;
  private final Watchdog watchdog = new Watchdog();
  private final AtomicBoolean isWatched = new AtomicBoolean();
  private final Set<Channel> sessions = ConcurrentHashMap.newKeySet();

  private OpenSshConnection(SshCommand command, ControlSocket socket, @Nullable ControlMaster own) {
    this.command = command;
    this.socket = socket;
    this.own = own;
  }

  /**
   * Uses the user's running master, or else logs in.
   *
   * @param singleSession whether to open no session for probes
   */
  public static Connection open(SshCommand command, LoginPrompts prompts, boolean singleSession) {
    HostConfig host = command.route().host();
    // Testing the user's master takes a session, which singleSession does not allow.
    Optional<Path> shared =
        singleSession ? Optional.empty() : host.value("controlpath").map(host::path);
    Optional<ControlSocket> running = shared.flatMap(ControlSocket::open);
    if (running.isPresent()) {
      OpenSshConnection borrowed = new OpenSshConnection(command, running.get(), null);
      if (borrowed.worksElseClose()) {
        // Its login may have needed a second factor.
        prompts.noteSecondFactor();
        borrowed.probeWith(borrowed::probe);
        return borrowed;
      }
    }
    prompts.refuseUnattendedProxy(command.route());
    try {
      boolean persists = running.isEmpty() && shared.isPresent() && mayPersist(host, shared.get());
      OpenSshConnection connection = logIn(command, prompts, persists ? shared.get() : null);
      if (!singleSession) {
        connection.probeWith(connection::probe);
      }
      return connection;
    } catch (IOException e) {
      throw LoginErrors.unreachable(host, LoginErrors.describe(e), e);
    }
  }

  /** The user's master may have no free session, or lead nowhere after a change of network. */
  private boolean worksElseClose() {
    boolean works = false;
    try {
      works = runTrue(STALE_MASTER_SECONDS).filter(LocalProcess::succeeded).isPresent();
      return works;
    } finally {
      if (!works) {
        close();
      }
    }
  }

  /** Without ControlPersist, the user's terminals would hang on a master that dies with the JVM. */
  private static boolean mayPersist(HostConfig host, Path socket) {
    Path folder = socket.toAbsolutePath().getParent();
    return host.value("controlmaster").filter(Set.of("auto", "true")::contains).isPresent()
        && host.isOn("controlpersist", false)
        && folder != null
        && Files.isWritable(folder);
  }

  private static OpenSshConnection logIn(
      SshCommand command, LoginPrompts prompts, @Nullable Path shared) throws IOException {
    ControlMaster master = new ControlMaster(command, prompts);
    boolean keep = false;
    try {
      ControlSocket socket = master.logIn(shared);
      keep = shared == null;
      return new OpenSshConnection(command, socket, keep ? master : null);
    } finally {
      if (!keep) {
        master.close();
      }
    }
  }

  /** With ServerAliveInterval, the master notices a dead link by itself. */
  @Override
  public void probeWith(Runnable probe) {
    if (!command.route().host().setsKeepAlive() && !isWatched.getAndSet(true)) {
      watchdog.keepAlive(PROBE_SECONDS, 1, probe);
      watchdog.start(this::close);
    }
  }

  /** A refused session also shows that the server is alive. */
  private void probe() {
    if (runTrue(2 * PROBE_SECONDS).isPresent() && isAlive()) {
      watchdog.heard();
    }
  }

  private Optional<LocalProcess> runTrue(int seconds) {
    try {
      return Optional.of(LocalProcess.run(command.session(socket.path(), "true"), seconds));
    } catch (IOException noAnswer) {
      return Optional.empty();
    }
  }

  @Override
  public Channel exec(String line) throws IOException {
    Process process = SshCommand.bash("session.sh", command.session(socket.path(), line)).start();
    Channel session = new ProcessChannel(process, watchdog.listenTo(process.getInputStream()));
    sessions.add(session);
    process.onExit().thenRun(() -> sessions.remove(session)).exceptionally(never -> null);
    if (!isAlive()) {
      session.close();
      throw new IOException("the link to " + command.route().host() + " is closed");
    }
    return session;
  }

  @Override
  public boolean isAlive() {
    return socket.isOpen();
  }

  @Override
  public void close() {
    socket.close();
    watchdog.stop();
    sessions.forEach(Channel::close);
    if (own != null) {
      own.close();
    }
  }
}
