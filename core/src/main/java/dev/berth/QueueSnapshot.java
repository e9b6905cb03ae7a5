package dev.berth;

import java.util.List;

/** The scheduler's queue at one moment. It prints as a table. Immutable. */
public interface QueueSnapshot extends Iterable<QueueEntry> {
  /** Returns the jobs, in the scheduler's order. */
  List<QueueEntry> entries();

  /** Returns the jobs that run on one node, which shows who holds it. */
  QueueSnapshot onNode(String node);
}
