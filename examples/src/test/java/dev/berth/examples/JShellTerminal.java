package dev.berth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.spi.Sh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** This JDK's JShell with Berth's start-up file, on a real terminal that {@code script} makes. */
final class JShellTerminal implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final String PROMPT = "jshell> ";

  /** The line editor turns bracketed paste on when it starts to read. */
  private static final String READING = "\033[?2004h";

  private final Path screen;
  private final Process process;
  private int seen;

  JShellTerminal(Path folder) throws IOException {
    String jshell =
        Sh.join(
            Path.of(System.getProperty("java.home"), "bin", "jshell").toString(),
            "-J-XX:TieredStopAtLevel=1",
            "-R-XX:TieredStopAtLevel=1",
            "-J-Djava.util.prefs.userRoot=" + folder,
            "-R-Dberth.configDir=" + folder,
            "-R-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
            "--class-path=" + System.getProperty("java.class.path"),
            "--startup=DEFAULT",
            "--startup=jshell/berth.jsh",
            "--feedback=berth",
            "jshell/feedback.jsh");
    String line = "stty rows 50 cols 200; exec " + jshell;
    List<String> command =
        System.getProperty("os.name").startsWith("Mac")
            ? List.of("script", "-q", "/dev/null", "sh", "-c", line)
            : List.of("script", "-qfc", line, "/dev/null");
    screen = folder.resolve("screen");
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("TERM", "xterm");
    builder.environment().put("SHELL", "/bin/sh");
    process = builder.redirectErrorStream(true).redirectOutput(screen.toFile()).start();
    awaitPrompt();
  }

  /** Runs a snippet, and returns what it printed. */
  String evaluate(String snippet) throws IOException {
    enter(snippet);
    return awaitPrompt();
  }

  /** Types a snippet, and skips its echo. */
  void enter(String snippet) throws IOException {
    type(snippet + "\r");
    awaitText("\033[?2004l");
  }

  void type(String keys) throws IOException {
    process.getOutputStream().write(keys.getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Waits until a question is asked and its answer is being read. */
  void awaitQuestion(String words) throws IOException {
    // JShell's own console, from Java 21 on, starts to read before it asks.
    if (!awaitText(words).contains(READING)) {
      awaitText(READING);
    }
  }

  String awaitPrompt() throws IOException {
    return awaitText(PROMPT);
  }

  /** Waits for text after what was seen so far, and returns all that came before it. */
  String awaitText(String text) throws IOException {
    await()
        .atMost(PATIENCE)
        .untilAsserted(() -> assertTrue(all().indexOf(text, seen) >= 0, text + " in:\n" + all()));
    int start = seen;
    seen = all().indexOf(text, start) + text.length();
    return all().substring(start, seen - text.length());
  }

  /** Returns every byte that was sent to the terminal. */
  String all() throws IOException {
    return new String(Files.readAllBytes(screen), UTF_8);
  }

  /**
   * Kills JShell and waits, since the folder is deleted next. On TERM it would save its preferences
   * there.
   */
  @Override
  public void close() {
    List<ProcessHandle> started =
        Stream.concat(process.descendants(), Stream.of(process.toHandle())).toList();
    started.forEach(ProcessHandle::destroyForcibly);
    // An ended process has no command, even while nobody has collected its exit code.
    await()
        .atMost(PATIENCE)
        .until(() -> started.stream().allMatch(one -> one.info().command().isEmpty()));
  }
}
