package dev.berth;

import dev.berth.internal.terminal.TerminalProgress;

/** Hears what Berth is waiting for. It is called from any thread, and should return quickly. */
@FunctionalInterface
public interface ProgressListener {
  /** Takes one report. An exception from here is logged, and disturbs nothing. */
  void onProgress(Progress progress);

  /**
   * Returns a listener that writes to standard error. On a terminal it keeps one status line, with
   * a bar where the share done is known. Elsewhere it writes a plain line for each change. It is
   * the default in JShell.
   */
  static ProgressListener terminal() {
    return TerminalProgress.STANDARD_ERROR;
  }
}
