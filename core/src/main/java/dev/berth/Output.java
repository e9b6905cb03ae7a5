package dev.berth;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The live output of a {@link Job} or an {@link Execution}. */
public interface Output {
  /** Returns standard output. For a job, it holds all attempts, one after the other. */
  Log stdoutLog();

  /** Returns standard error. For a job, it holds all attempts, one after the other. */
  Log stderrLog();

  /**
   * Passes on the lines of both streams, from the start until the work ends, on the calling thread.
   * Each stream keeps its order; between the two, the order is that of arrival. Lines are split as
   * in {@link Log#follow}.
   */
  void follow(Consumer<String> lines);

  /** Like {@link #follow}, on a thread of Berth's. Cancelling the future stops the following. */
  CompletableFuture<Void> followAsync(Consumer<String> lines);
}
