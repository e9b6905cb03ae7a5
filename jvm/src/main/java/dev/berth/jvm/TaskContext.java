package dev.berth.jvm;

import dev.berth.jvm.internal.node.Warning;
import java.nio.file.Path;

/** What a task can learn of the job that it runs in. */
public final class TaskContext {
  private TaskContext() {}

  /**
   * Tells whether a {@link dev.berth.JobSpec#resumable() resumable} job is about to be stopped. The
   * task should then save its state and throw any exception, after which it runs again. Returning a
   * value means that it has finished.
   */
  public static boolean isWarned() {
    return Warning.hasCome();
  }

  /**
   * Returns a folder that lasts over all attempts of the job.
   *
   * @throws IllegalStateException outside a job, and in a pool
   */
  public static Path checkpointDirectory() {
    return folder("BERTH_CHECKPOINT_DIR");
  }

  /**
   * Returns the folder that {@link dev.berth.Job#outputDirectory()} names. In a pool it is that of
   * the worker's allocation.
   *
   * @throws IllegalStateException outside a job
   */
  public static Path outputDirectory() {
    return folder("BERTH_OUTPUT_DIR");
  }

  private static Path folder(String variable) {
    String path = System.getenv(variable);
    if (path == null) {
      throw new IllegalStateException(
          "This code has no %s. Call this inside a task that jvm.submit runs as a job."
              .formatted(variable));
    }
    return Path.of(path);
  }
}
