package dev.berth.internal.terminal;

import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Asks through JShell's own line editor. JShell reads the terminal while a snippet runs, so a
 * second reader would lose keys to it, and those would show at the next prompt.
 */
final class JShellQuestion {
  private static final String CONCEAL = "\033[8m";
  private static final String REVEAL = "\033[0m";

  private static volatile boolean inputIsTaken;

  private JShellQuestion() {}

  /**
   * Returns the line, or null after Ctrl-C.
   *
   * @throws IOException if there is no terminal
   */
  static @Nullable String ask(String question, boolean echoes) throws IOException {
    // JShell's console, from Java 21 on, is the second choice: Ctrl-C in it ends the session.
    Console console = System.console();
    if (console != null && (inputIsTaken || !Tty.DEVICE.exists())) {
      return TerminalPrompter.askOn(console, question, echoes);
    }
    String[] size = Tty.stty("size").split(" ", 2);
    // The editor redraws from the left edge, so the question ends its line.
    System.out.println(question);
    try (OpenQuestion open = OpenQuestion.open()) {
      return echoes ? readLine(open) : readHidden(open, size);
    }
  }

  private static @Nullable String readHidden(OpenQuestion open, String[] size) throws IOException {
    // The editor cannot hide its text, but on a terminal of one cell it draws only an ellipsis.
    List<String> oneCell = List.of("rows", "1", "cols", "1");
    try (Tty.Change unused = Tty.change(oneCell, List.of("rows", size[0], "cols", size[1]))) {
      System.out.print(CONCEAL);
      System.out.flush();
      return readLine(open);
    } finally {
      System.out.print(REVEAL);
      System.out.flush();
    }
  }

  /** Ctrl-C ends the snippet and leaves a read unanswered, so the snippet is watched too. */
  private static @Nullable String readLine(OpenQuestion open) throws IOException {
    DaemonTask<@Nullable String> line =
        new DaemonTask<>(() -> TerminalPrompter.readLine(new PacedInput()));
    line.start();
    try {
      while (!open.isWithdrawn() && JShellHost.runsSnippet()) {
        try {
          return line.get(50, TimeUnit.MILLISECONDS);
        } catch (TimeoutException stillTyping) {
          // Look at the snippet again.
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException e) {
      throw new IOException(e.getCause());
    } finally {
      line.cancel(true);
    }
    return null;
  }

  /**
   * Standard input, read so that Java 17 does not ask for a line too many. JShell sends each byte
   * after a tag, and a reader that wakes between the two requests another byte. Here a thread that
   * waited first wakes first, and holds the stream's lock until the sender is next in line for it.
   */
  private static final class PacedInput extends InputStream {
    @Override
    @SuppressWarnings("WaitNotInLoop") // An early wake-up only loses the pacing.
    public int read() throws IOException {
      InputStream in = System.in;
      DaemonTask<Integer> next = new DaemonTask<>(() -> readAndWake(in));
      try {
        synchronized (in) {
          next.start();
          in.wait();
          Thread.sleep(25);
        }
        return next.get();
      } catch (InterruptedException e) {
        next.abandon();
        throw new InterruptedIOException();
      } catch (ExecutionException e) {
        throw new IOException(e.getCause());
      }
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return super.read(bytes, offset, Math.min(length, 1));
    }

    private static int readAndWake(InputStream in) throws IOException {
      synchronized (in) {
        try {
          return in.read();
        } finally {
          in.notifyAll();
        }
      }
    }
  }

  /** Work for a daemon thread of its own. */
  private static final class DaemonTask<T extends @Nullable Object> extends FutureTask<T> {
    private final Thread thread = new Thread(this, "berth-question");

    DaemonTask(Callable<T> work) {
      super(work);
      thread.setDaemon(true);
    }

    void start() {
      thread.start();
    }

    /** A read of JShell's input ignores interrupts, and would take the next answer's first key. */
    @SuppressWarnings({"deprecation", "removal"})
    void abandon() {
      if (Runtime.version().feature() < 20) {
        thread.stop();
      } else {
        inputIsTaken = true;
      }
    }
  }
}
