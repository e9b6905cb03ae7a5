package dev.berth.internal.runs;

import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.job.RunLoader.Run;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.submit.Dependencies;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the jobs behind the ids that a spec waits for, which may be those of sweeps. */
public record DependencyLookup(Runs runs) {
  public Dependencies find(After after) {
    return Dependencies.of(
        runs.cluster(),
        runs.monitor(),
        after.succeeded().stream().flatMap(id -> latest(jobs(id)).stream()).toList(),
        after.ended().stream().flatMap(id -> jobs(id).stream()).toList());
  }

  private List<JobTracker> jobs(String given) {
    String id = RunIds.checked(given);
    if (!id.contains(".") && runs.monitor().find(id).isEmpty()) {
      Run run = new RunLoader(runs.cluster(), runs.monitor()).open(id);
      if (run.isSweep()) {
        return runs.sweeps().jobs(run.spec());
      }
    }
    return List.of(runs.job(id));
  }

  /** A point that has been retried counts by its last retry. */
  private static List<JobTracker> latest(List<JobTracker> jobs) {
    Map<Integer, JobTracker> byPoint = new LinkedHashMap<>();
    for (JobTracker job : jobs) {
      byPoint.merge(part(job, 1), job, (one, other) -> part(one, 2) > part(other, 2) ? one : other);
    }
    return List.copyOf(byPoint.values());
  }

  /** Reads a number of an id {@code SWEEP.POINT.RETRY}. */
  private static int part(JobTracker job, int index) {
    String[] parts = job.id().split("\\.", -1);
    return index < parts.length ? Integer.parseInt(parts[index]) : 0;
  }
}
