package dev.berth.internal.terminal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The prompt that is using JShell's terminal now. Ctrl-C stops the snippet and not the thread that
 * asks, and JShell draws its prompt as soon as the snippet ends. So the stopped snippet waits until
 * the terminal's settings are restored.
 */
public final class OpenQuestion implements AutoCloseable {
  private static volatile @Nullable OpenQuestion current;

  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private volatile boolean withdrawn;

  private OpenQuestion() {}

  /** Starts a question. The asker takes care that there is one at a time. */
  public static OpenQuestion open() {
    OpenQuestion question = new OpenQuestion();
    current = question;
    return question;
  }

  /** Ends the open question, if there is one, and waits a while for it to be closed. */
  public static void withdraw() {
    OpenQuestion question = current;
    if (question != null) {
      question.withdrawn = true;
      question.closed.completeOnTimeout(false, 10, TimeUnit.SECONDS).join();
    }
  }

  public boolean isWithdrawn() {
    return withdrawn;
  }

  @Override
  public void close() {
    closed.complete(true);
  }
}
