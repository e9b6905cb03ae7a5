package dev.berth;

/** One finding of {@code Cluster.doctor()}. */
public interface Check {
  /** How a check came out. There will be no further values. */
  enum Status {
    /** Nothing to fix. */
    OK,
    /** Jobs run, but something may get in the way. */
    WARNING,
    /** Jobs do not run until this is fixed. */
    FAILED
  }

  /** Returns what was checked, such as {@code login} or {@code accounts}. */
  String name();

  /** Returns how it came out. */
  Status status();

  /** Returns what was found. */
  String detail();

  /** Returns what to do about it, or an empty string. */
  String mend();
}
