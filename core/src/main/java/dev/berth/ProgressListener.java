package dev.berth;

/** Hears what Berth is waiting for. It is called from any thread, and should return quickly. */
@FunctionalInterface
public interface ProgressListener {
  /** Takes one piece of news. An exception from here is logged, and disturbs nothing. */
  void onProgress(Progress progress);

  /** Returns a listener that writes to standard error. */
  static ProgressListener terminal() {
    return progress -> System.err.println(progress);
  }
}
