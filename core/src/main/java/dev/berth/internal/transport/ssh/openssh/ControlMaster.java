package dev.berth.internal.transport.ssh.openssh;

import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.auth.ServerMessages;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import net.schmizz.sshj.common.IOUtils;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** An ssh master that Berth starts. Closing it ends the login, unless that was left to persist. */
final class ControlMaster implements AutoCloseable {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(4);
  private static final Duration LOGIN_TIMEOUT = Duration.ofMinutes(10);
  // A socket's path has about 100 characters, and ssh needs some of them for a temporary name.
  private static final int LONGEST_PARENT = 50;

  private final SshCommand command;
  private final LoginPrompts prompts;
  private final Path folder;
  private final SshLog log;
  private final ServerMessages messages;
  private @Nullable Process masterScript;

  ControlMaster(SshCommand command, LoginPrompts prompts) throws IOException {
    this.command = command;
    this.prompts = prompts;
    this.folder = privateFolder();
    this.log = new SshLog(folder.resolve("log"));
    this.messages = new ServerMessages(command.route().host(), prompts);
  }

  /** Looks for a place that is short enough for a socket and is not mounted noexec. */
  private static Path privateFolder() throws IOException {
    List<String> places =
        List.of(
            System.getProperty("java.io.tmpdir"),
            LocalMachine.variable("XDG_RUNTIME_DIR", "/tmp"),
            "/tmp",
            LocalMachine.home().toString());
    for (String place : places) {
      if (place.length() <= LONGEST_PARENT && Files.isWritable(Path.of(place))) {
        Path folder = Files.createTempDirectory(Path.of(place).toAbsolutePath(), "berth-");
        Path log = Files.createFile(folder.resolve("log"));
        Files.setPosixFilePermissions(log, PosixFilePermissions.fromString("rwx------"));
        if (Files.isExecutable(log)) {
          return folder;
        }
        Files.delete(log);
        Files.delete(folder);
      }
    }
    throw new IOException("none of " + places + " can hold a socket and a script for ssh");
  }

  /**
   * Logs in.
   *
   * @param shared the user's own socket, where the master then outlives this JVM; or null
   */
  ControlSocket logIn(@Nullable Path shared) throws IOException {
    Path socket = shared != null ? shared : folder.resolve("m");
    List<String> arguments = new ArrayList<>(List.of(folder.toString()));
    arguments.addAll(
        command.master(socket, folder.resolve(Askpass.HOP_SCRIPT), shared != null, prompts));
    ProcessBuilder builder = SshCommand.bash("master.sh", arguments);
    // Without a terminal, an old ssh turns to SSH_ASKPASS too.
    LocalMachine.program("setsid").ifPresent(setsid -> builder.command().add(0, setsid.toString()));
    try (Askpass askpass = new Askpass(folder, command.route(), prompts)) {
      askpass.install(builder.environment());
      Process started = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
      masterScript = started;
      return awaitLogin(started, socket, shared != null, askpass);
    }
  }

  private ControlSocket awaitLogin(Process started, Path socket, boolean persists, Askpass askpass)
      throws IOException {
    Deadline deadline = Deadline.in(LOGIN_TIMEOUT);
    while (!deadline.passed()) {
      boolean ended = started.getInputStream().available() > 0 || !started.isAlive();
      // A master that persists is safe from close() only once it has gone into the background.
      Optional<ControlSocket> open =
          ended || !persists ? ControlSocket.open(socket) : Optional.empty();
      messages.add(log.newOutput());
      if (open.isPresent() || ended) {
        if (prompts.mayPrompt() && log.showsPartialSuccess()) {
          prompts.noteSecondFactor();
        }
        return open.orElseThrow(() -> log.failure(command.route(), prompts, messages));
      }
      if (askpass.serve(this::instruction)) {
        deadline = Deadline.in(LOGIN_TIMEOUT);
      }
      messages.whileWaiting();
      Waits.sleep(POLL_INTERVAL);
    }
    throw new IOException(messages.after("it does not answer"));
  }

  private String instruction() {
    messages.add(log.newOutput());
    return messages.takeInstruction();
  }

  @Override
  public void close() {
    if (masterScript != null) {
      IOUtils.closeQuietly(masterScript.getOutputStream());
    } else {
      // master.sh, which would remove it, has not started.
      FileUtils.deleteQuietly(folder.toFile());
    }
  }
}
