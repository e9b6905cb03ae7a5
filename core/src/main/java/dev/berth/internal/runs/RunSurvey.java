package dev.berth.internal.runs;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.DetachedJobs;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.RunFolder;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.PromptPermit;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One look at many runs, in a few requests. It watches no job and feeds no sweep. */
final class RunSurvey {
  private static final int RUNS_PER_REQUEST = 1250;

  /** A shared file system is slow to open each file, and serves several readers as fast as one. */
  private static final int REQUESTS_AT_ONCE = 4;

  private final ClusterContext cluster;
  private final RunLoader loader;
  private final DetachedJobs jobs;

  RunSurvey(ClusterContext cluster, JobMonitor monitor) {
    this.cluster = cluster;
    this.loader = new RunLoader(cluster, monitor);
    this.jobs = new DetachedJobs(cluster);
  }

  /** Returns the runs as their files show them, and passes over those that it cannot read. */
  List<RunJobs> byMarkers(List<String> ids) {
    List<RunJobs> runs = new ArrayList<>();
    for (RunFolder folder : read(ids)) {
      spec(folder).flatMap(spec -> build(spec, folder, why -> {})).ifPresent(runs::add);
    }
    runs.removeIf(run -> run.all().isEmpty());
    return runs;
  }

  /** Returns all runs with the scheduler's news, and gives a notice for each that is left out. */
  List<RunJobs> all() {
    Consumer<String> tell = why -> cluster.notice("listing runs", why);
    List<RunJobs> runs = new ArrayList<>();
    Map<String, RunFolder> unread = new HashMap<>();
    for (RunFolder folder : read(cluster.store().list().described())) {
      Optional<RunSpec> spec = spec(folder);
      if (spec.isPresent()) {
        build(spec.get(), folder, tell).ifPresent(runs::add);
      } else {
        unread.put(folder.id(), folder);
      }
    }
    // The loader reads a larger spec.json, and says what is wrong with the others.
    for (RunLoader.Run run : loader.openAll(List.copyOf(unread.keySet()))) {
      Optional.ofNullable(unread.get(run.spec().id()))
          .flatMap(folder -> build(run.spec(), folder, tell))
          .ifPresent(runs::add);
    }
    loader.endCancelled(runs.stream().flatMap(run -> run.all().stream()).toList());
    jobs.askScheduler();
    return runs;
  }

  boolean isConfirmed(JobTracker job) {
    return jobs.isConfirmed(job);
  }

  private static Optional<RunSpec> spec(RunFolder folder) {
    try {
      return Optional.of(SpecJson.readRun(folder.stored().description(), folder.path()))
          .filter(spec -> spec.id().equals(folder.id()));
    } catch (ClusterException damagedOrNewer) {
      return Optional.empty();
    }
  }

  private Optional<RunJobs> build(RunSpec spec, RunFolder folder, Consumer<String> ifDamaged) {
    if (!folder.isReadable()) {
      ifDamaged.accept(folder.path() + " is left out, since a file in it cannot be read.");
      return Optional.empty();
    }
    try {
      return Optional.of(new RunJobsBuilder(cluster, jobs, spec, folder).build());
    } catch (ConnectionException | AbortedException e) {
      throw e;
    } catch (ClusterException | IllegalArgumentException | IndexOutOfBoundsException e) {
      ifDamaged.accept(folder.path() + " is left out, since it is damaged. " + e.getMessage());
      return Optional.empty();
    }
  }

  private List<RunFolder> read(List<String> ids) {
    List<CompletableFuture<List<RunFolder>>> parts = new ArrayList<>();
    try (PromptPermit permit = new PromptPermit()) {
      for (int from = 0; from < ids.size(); from += RUNS_PER_REQUEST) {
        List<String> some = ids.subList(from, Math.min(ids.size(), from + RUNS_PER_REQUEST));
        if (parts.size() >= REQUESTS_AT_ONCE) {
          Waits.get(parts.get(parts.size() - REQUESTS_AT_ONCE));
        }
        parts.add(Threads.onBehalf(permit, () -> RunFolder.read(cluster.store(), some)));
      }
      return parts.stream().flatMap(part -> Waits.get(part).stream()).toList();
    }
  }
}
