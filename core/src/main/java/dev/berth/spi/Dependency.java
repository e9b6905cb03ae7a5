package dev.berth.spi;

import java.util.List;

/** Jobs of one earlier submission that a new one must wait for. Berth implements it. */
public interface Dependency {
  /** Returns jobs that had not ended a moment ago: at least one. */
  List<JobRef> jobs();

  /** Tells whether they must succeed. If not, any ending will do. */
  boolean mustSucceed();

  /** Tells whether they are what is left of an array, which may then be named in their place. */
  boolean isWholeArray();

  /** Returns what {@link Submission#after()} says. */
  static List<Dependency> of(Submission submission) {
    record OnSuccess(List<JobRef> jobs, boolean mustSucceed, boolean isWholeArray)
        implements Dependency {}
    return submission.after().stream()
        .<Dependency>map(job -> new OnSuccess(List.of(job), true, false))
        .toList();
  }
}
