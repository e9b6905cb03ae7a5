package dev.berth.internal.runs;

import dev.berth.History;
import dev.berth.RunInfo;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.sweep.Sweeps;

/** Reads what was run. */
public record HistoryReader(ClusterContext cluster, JobMonitor monitor, Sweeps sweeps) {
  public History history() {
    throw new UnsupportedOperationException();
  }

  public RunInfo info(JobTracker job) {
    throw new UnsupportedOperationException();
  }
}
