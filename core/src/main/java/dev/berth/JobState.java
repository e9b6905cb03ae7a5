package dev.berth;

/** Where a job stands. The set is closed; detail goes in a reason. A final state never changes. */
public enum JobState {
  /** Waiting to run, for the first time or again. */
  PENDING,
  /** Kept from running until someone releases it. */
  HELD,
  /** Running on its nodes. */
  RUNNING,
  /** Stopped on its nodes by the scheduler, which may continue it. */
  SUSPENDED,
  /** Ended with exit code 0. */
  SUCCEEDED,
  /** Ended with another exit code, or could not start. */
  FAILED,
  /** Cancelled by someone, or because a job that it depends on did not succeed. */
  CANCELLED,
  /** Stopped at its time limit. */
  TIMED_OUT,
  /** Stopped for using more memory than it asked for. */
  OUT_OF_MEMORY,
  /** Stopped to make room for another job, and will not run again. */
  PREEMPTED,
  /** Stopped because its node failed, and will not run again. */
  NODE_FAILED,
  /** The scheduler no longer knows it, and it left no result. */
  LOST;

  /** Tells whether the job has ended for good. */
  public boolean isFinal() {
    return switch (this) {
      case PENDING, HELD, RUNNING, SUSPENDED -> false;
      default -> true;
    };
  }
}
