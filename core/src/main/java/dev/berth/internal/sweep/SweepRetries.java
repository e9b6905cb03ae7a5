package dev.berth.internal.sweep;

import dev.berth.JobSpec;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobTracker;
import java.util.List;
import java.util.function.UnaryOperator;

/** Runs a sweep's points again with a change. */
record SweepRetries(ClusterContext cluster, SweepFeeder feeder) {
  List<JobTracker> retryFailed(UnaryOperator<JobSpec> change) {
    throw new UnsupportedOperationException();
  }
}
