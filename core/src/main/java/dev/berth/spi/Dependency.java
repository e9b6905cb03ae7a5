package dev.berth.spi;

import java.util.List;

/** Jobs of one earlier submission that a new one must wait for. Berth implements it. */
public interface Dependency {
  /** Returns jobs that had not ended a moment ago: at least one. */
  List<JobRef> jobs();

  /** Tells whether they must succeed. If not, any ending will do. */
  boolean mustSucceed();

  /**
   * Tells whether they are all the unfinished jobs of one array, so that the scheduler may wait for
   * the array as a whole.
   */
  boolean isWholeArray();

  /**
   * Returns one dependency for each job of {@link Submission#after()}, all of which must succeed. A
   * scheduler that implements {@link Scheduler#planAfter} can call that with these from {@link
   * Scheduler#plan}.
   */
  static List<Dependency> of(Submission submission) {
    record OnSuccess(List<JobRef> jobs, boolean mustSucceed, boolean isWholeArray)
        implements Dependency {}
    return submission.after().stream()
        .<Dependency>map(job -> new OnSuccess(List.of(job), true, false))
        .toList();
  }
}
