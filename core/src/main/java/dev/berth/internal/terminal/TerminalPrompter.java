package dev.berth.internal.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ConnectionException;
import dev.berth.Prompt;
import dev.berth.Prompter;
import java.io.ByteArrayOutputStream;
import java.io.Console;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks on the controlling terminal. That works where {@code System.console()} does not: with output
 * redirected, and under Maven.
 */
public enum TerminalPrompter implements Prompter {
  INSTANCE;

  @Override
  public synchronized @Nullable String answer(Prompt prompt) {
    String question = question(prompt);
    try {
      return JShellHost.isPresent()
          ? JShellQuestion.ask(question, prompt.echoes())
          : askOnTty(question, prompt.echoes());
    } catch (IOException noTty) {
      Console console = System.console();
      if (console == null) {
        throw noTerminal(noTty);
      }
      return askOn(console, question, prompt.echoes());
    }
  }

  static @Nullable String askOn(Console console, String question, boolean echoes) {
    if (echoes) {
      return console.readLine("%s", question);
    }
    char[] secret = console.readPassword("%s", question);
    return secret == null ? null : new String(secret);
  }

  private static String question(Prompt prompt) {
    String above =
        prompt.instruction().isBlank() ? "" : prompt.instruction().stripTrailing() + "\n";
    String asker = prompt.kind() == Prompt.Kind.CHALLENGE ? "(" + prompt.host() + ") " : "";
    return printable(above + asker + prompt.text());
  }

  public static void print(String host, String message) {
    System.err.println(printable("(" + host + ") " + message));
  }

  /** Removes control characters, so that a server cannot send escape sequences to the terminal. */
  public static String printable(String message) {
    return message.replaceAll("[\\p{Cc}&&[^\n\t]]", "");
  }

  private static @Nullable String askOnTty(String question, boolean echoes) throws IOException {
    List<String> lineByLine = List.of("icanon", "icrnl", echoes ? "echo" : "-echo");
    try (InputStream keys = new FileInputStream(Tty.DEVICE);
        OutputStream screen = new FileOutputStream(Tty.DEVICE);
        Tty.Change unused = Tty.change(lineByLine, List.of(Tty.stty("-g")))) {
      screen.write(question.getBytes(Charset.defaultCharset()));
      String line = readLine(keys);
      if (!echoes) {
        screen.write('\n');
      }
      return line;
    }
  }

  static @Nullable String readLine(InputStream keys) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int key = keys.read(); key != '\n'; key = keys.read()) {
      if (key < 0) {
        return null;
      }
      line.write(key);
    }
    return line.toString(UTF_8);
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
