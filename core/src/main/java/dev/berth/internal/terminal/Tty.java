package dev.berth.internal.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The terminal that this process was started from, if there is one. */
final class Tty {
  static final File DEVICE = new File("/dev/tty");

  private Tty() {}

  /** Tells whether standard error ends up on a terminal that can rewrite a line. */
  static boolean showsStandardError() {
    if (System.getenv().getOrDefault("TERM", "dumb").equals("dumb")) {
      return false;
    }
    try {
      return JShellHost.isPresent() ? isJShells() : isStandardError();
    } catch (IOException noTerminal) {
      return false;
    }
  }

  /** Runs stty, and returns what it printed. It throws if there is no terminal. */
  static String stty(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("stty"));
    command.addAll(List.of(arguments));
    Process stty =
        new ProcessBuilder(command).redirectInput(DEVICE).redirectErrorStream(true).start();
    String output = new String(stty.getInputStream().readAllBytes(), UTF_8).strip();
    if (stty.onExit().join().exitValue() != 0) {
      throw new IOException(output);
    }
    return output;
  }

  /** Changes settings until the result is closed, or the JVM exits. */
  static Change change(List<String> settings, List<String> undo) throws IOException {
    Thread restorer = new Thread(() -> restore(undo), "berth-terminal");
    Runtime.getRuntime().addShutdownHook(restorer);
    stty(settings.toArray(String[]::new));
    return () -> {
      restore(undo);
      Runtime.getRuntime().removeShutdownHook(restorer);
    };
  }

  interface Change extends AutoCloseable {
    @Override
    void close();
  }

  private static void restore(List<String> settings) {
    try {
      stty(settings.toArray(String[]::new));
    } catch (IOException terminalGone) {
      // There is nothing left to restore.
    }
  }

  private static boolean isStandardError() throws IOException {
    ProcessBuilder test = new ProcessBuilder("test", "-t", "2");
    return test.redirectError(ProcessBuilder.Redirect.INHERIT).start().onExit().join().exitValue()
        == 0;
  }

  /** A snippet's output comes out of the parent JVM, which only Linux lets us look at. */
  private static boolean isJShells() throws IOException {
    long parent = ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(0L);
    Path stream = Path.of("/proc/" + parent + "/fd/2");
    return Files.isSymbolicLink(stream)
        ? Files.readSymbolicLink(stream).toString().matches("/dev/(pts/|tty).*")
        : !stty("size").isEmpty();
  }
}
