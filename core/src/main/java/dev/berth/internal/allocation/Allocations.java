package dev.berth.internal.allocation;

import dev.berth.Allocation;
import dev.berth.Resources;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.Monitor;
import dev.berth.internal.job.Submissions;

/** The allocations of one cluster. */
public record Allocations(Monitor monitor, Submissions submissions) {
  public Allocation allocate(Resources resources) {
    return request(resources).awaitReady();
  }

  public Allocation request(Resources resources) {
    throw new UnsupportedOperationException("Allocations are not built yet.");
  }

  public Allocation attach(JobTracker job) {
    throw new UnsupportedOperationException("Allocations are not built yet.");
  }

  public void close() {}
}
