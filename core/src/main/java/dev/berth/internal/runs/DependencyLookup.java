package dev.berth.internal.runs;

import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.job.RunLoader.Run;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.submit.Dependencies;
import java.util.List;
import java.util.function.Function;

/** Finds the jobs behind the ids that a spec waits for, which may be those of sweeps. */
public record DependencyLookup(Runs runs) {
  public Dependencies find(After after) {
    return Dependencies.of(
        runs.cluster(),
        runs.monitor(),
        // A point whose retry succeeds counts as a success.
        after.succeeded().stream()
            .flatMap(id -> jobs(id, runs.sweeps()::latestJobs).stream())
            .toList(),
        after.ended().stream().flatMap(id -> jobs(id, runs.sweeps()::jobs).stream()).toList());
  }

  private List<JobTracker> jobs(String given, Function<RunSpec, List<JobTracker>> ofSweep) {
    String id = RunIds.checked(given);
    if (!id.contains(".") && runs.monitor().find(id).isEmpty()) {
      Run run = new RunLoader(runs.cluster(), runs.monitor()).open(id);
      if (run.isSweep()) {
        return ofSweep.apply(run.spec());
      }
    }
    return List.of(runs.job(id));
  }
}
