package dev.berth.internal.runs;

import static java.util.stream.Collectors.toSet;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.LeftoverJobs;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Removes the ended runs that are old enough and that no live run names. Every time comes from the
 * cluster: this client's clock may be wrong, and so may that of one that recorded an ending.
 */
record Pruner(ClusterContext cluster, Duration age) {
  private static final Script NAMED =
      Scripts.load("files/common.sh", "rundir/runs.sh", "storage/uses.sh", "runs/named-runs.sh");
  private static final Script AGES = Scripts.load("files/common.sh", "runs/ages.sh");
  private static final Duration PATIENCE = Duration.ofMinutes(30);

  /** The cluster's time, and when some of its files last changed, by their paths under runs/. */
  private record FileTimes(Instant now, Map<String, Instant> changed) {
    /** Returns the latest change, or now if none of the files is there. */
    Instant lastChange(List<String> paths) {
      return paths.stream()
          .flatMap(path -> Stream.ofNullable(changed.get(path)))
          .max(Instant::compareTo)
          .orElse(now);
    }
  }

  Pruner {
    if (age.isNegative()) {
      throw new IllegalArgumentException(
          "An age cannot be negative. Duration.ZERO prunes all that has ended.");
    }
  }

  /**
   * Returns the ids of the runs that it removed.
   *
   * @param ended runs whose jobs have all ended
   * @param lost runs that have lost their spec.json, and are in no queue
   */
  List<String> prune(Map<RunSpec, List<JobTracker>> ended, List<String> lost) {
    List<String> files = new ArrayList<>(lost);
    ended.values().stream()
        .flatMap(List::stream)
        .filter(job -> job.markers().done().isEmpty())
        .forEach(job -> files.addAll(endMarkers(job)));
    FileTimes times = readTimes(age.isZero() ? List.of() : files);

    Map<String, String> old = new LinkedHashMap<>();
    lost.stream()
        .filter(id -> isOld(times.lastChange(List.of(id)), times))
        .forEach(id -> old.put(id, "(lost)"));
    ended.forEach(
        (run, jobs) -> {
          if (jobs.stream().allMatch(job -> isOld(endOf(job, times), times))) {
            old.put(run.id(), run.created().toString());
          }
        });
    if (!old.isEmpty()) {
      Stream<String> over = Stream.concat(lost.stream(), ended.keySet().stream().map(RunSpec::id));
      old.keySet().removeAll(run(NAMED.with(cluster.site().workDir()), over).collect(toSet()));
    }
    old.keySet().removeAll(stillQueued(ended, old.keySet()));
    old.keySet().removeAll(cluster.store().removeUnlessReplaced(old));
    return List.copyOf(old.keySet());
  }

  /**
   * Returns those of the chosen runs that a queue still has a job of. HTCondor would hold such a
   * job for ever if it started without its folder.
   */
  private Set<String> stillQueued(Map<RunSpec, List<JobTracker>> ended, Set<String> chosen) {
    List<JobTracker> jobs =
        ended.entrySet().stream()
            .filter(run -> chosen.contains(run.getKey().id()))
            .flatMap(run -> run.getValue().stream())
            .toList();
    LeftoverJobs leftovers = new LeftoverJobs(cluster);
    if (age.isZero()) {
      // Every job stays in the queue for a moment after its end, and this age must take it.
      leftovers.dismissWorkers(jobs.stream().filter(JobTracker::isPacked).toList());
      return Set.of();
    }
    return leftovers.dismissWorkers(jobs).stream()
        .map(job -> RunIds.inJobName(job.jobName()))
        .collect(toSet());
  }

  private Instant endOf(JobTracker job, FileTimes times) {
    Optional<Instant> byItsNode = job.markers().done().map(Exit::at);
    return byItsNode.orElseGet(() -> times.lastChange(endMarkers(job)));
  }

  private List<String> endMarkers(JobTracker job) {
    String folder = job.facts().folder().substring(cluster.store().runs().length() + 1);
    return List.of(folder + "/result", folder + "/cancelled");
  }

  // A node's clock may be ahead of the login node's, and no job ends in the future.
  private boolean isOld(Instant end, FileTimes times) {
    return age.isZero() || Duration.between(end, times.now).compareTo(age) >= 0;
  }

  private FileTimes readTimes(List<String> files) {
    List<String> lines = run(AGES.with(cluster.store().runs()), files.stream()).toList();
    Map<String, Instant> changed = new HashMap<>();
    for (String line : lines.subList(1, lines.size())) {
      String[] words = line.split(" ", 2);
      changed.put(words[1], Instant.ofEpochSecond(Long.parseLong(words[0])));
    }
    return new FileTimes(Instant.ofEpochSecond(Long.parseLong(lines.get(0))), changed);
  }

  private Stream<String> run(Script script, Stream<String> input) {
    Reply reply = cluster.hosts().run(script.input(Scripts.lines(input)).timeout(PATIENCE));
    return reply.orThrow("Cannot read " + cluster.store().runs()).stdout().lines();
  }
}
