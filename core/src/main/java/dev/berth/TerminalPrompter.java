package dev.berth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.Console;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks on the controlling terminal. That works where {@code System.console()} does not: with output
 * redirected, under Maven, and in the second JVM in which JShell runs snippets.
 */
enum TerminalPrompter implements Prompter {
  INSTANCE;

  private static final File TTY = new File("/dev/tty");

  @Override
  public synchronized @Nullable String answer(Prompt prompt) {
    String question = question(prompt);
    try {
      return askOnTty(question, prompt.echoes());
    } catch (IOException noTty) {
      Console console = System.console();
      if (console == null) {
        throw noTerminal(noTty);
      }
      if (prompt.echoes()) {
        return console.readLine("%s", question);
      }
      char[] secret = console.readPassword("%s", question);
      return secret == null ? null : new String(secret);
    }
  }

  private static String question(Prompt prompt) {
    String above =
        prompt.instruction().isBlank() ? "" : prompt.instruction().stripTrailing() + "\n";
    String asker = prompt.kind() == Prompt.Kind.CHALLENGE ? "(" + prompt.host() + ") " : "";
    // The words are the server's, so they must not be able to steer the terminal.
    return (above + asker + prompt.text()).replaceAll("[\\p{Cc}&&[^\n\t]]", "");
  }

  private static @Nullable String askOnTty(String question, boolean echoes) throws IOException {
    try (InputStream keys = new FileInputStream(TTY);
        OutputStream screen = new FileOutputStream(TTY)) {
      String saved = stty("-g");
      Thread restorer = new Thread(() -> restore(saved), "berth-terminal");
      Runtime.getRuntime().addShutdownHook(restorer);
      try {
        stty("icanon", "icrnl", echoes ? "echo" : "-echo");
        screen.write(question.getBytes(Charset.defaultCharset()));
        String line = readLine(keys);
        if (!echoes) {
          screen.write('\n');
        }
        return line;
      } finally {
        restore(saved);
        Runtime.getRuntime().removeShutdownHook(restorer);
      }
    }
  }

  private static @Nullable String readLine(InputStream keys) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int key = keys.read(); key != '\n'; key = keys.read()) {
      if (key < 0) {
        return null;
      }
      line.write(key);
    }
    return line.toString(UTF_8);
  }

  private static void restore(String settings) {
    try {
      stty(settings);
    } catch (IOException terminalGone) {
      // There is nothing left to restore.
    }
  }

  private static String stty(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("stty"));
    command.addAll(List.of(arguments));
    Process stty = new ProcessBuilder(command).redirectInput(TTY).redirectErrorStream(true).start();
    String output = new String(stty.getInputStream().readAllBytes(), UTF_8).strip();
    if (stty.onExit().join().exitValue() != 0) {
      throw new IOException(output);
    }
    return output;
  }

  private static ConnectionException noTerminal(IOException cause) {
    return ConnectionException.of(
        ConnectionException.Kind.AUTHENTICATION,
        "There is no terminal to ask on. Run the program in one, or pass"
            + " ConnectOptions.defaults().prompter(prompt -> ...) to Cluster.connect.",
        cause);
  }

  @Override
  public String toString() {
    return "Prompter.terminal()";
  }
}
