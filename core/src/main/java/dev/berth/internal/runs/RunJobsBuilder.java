package dev.berth.internal.runs;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.DetachedJobs;
import dev.berth.internal.job.JobEvent.Submitted;
import dev.berth.internal.job.JobFacts;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.ChangeSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFolder;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.rundir.ScriptListing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes a run's jobs out of files that have been read, with no I/O. */
record RunJobsBuilder(ClusterContext cluster, DetachedJobs jobs, RunSpec spec, RunFolder folder) {
  private static final Pattern RETRY =
      Pattern.compile(
          "(?:\\.\\./changes/(?<change>\\w+)/)?(?<name>(?<point>\\d{1,6})\\.(?<retry>\\d{1,6}))");

  RunJobs build() {
    if (spec.kind() == RunSpec.Kind.SWEEP) {
      return sweep();
    }
    Batch batch = Batch.stored(cluster, spec.batch().orElseThrow(), folder.stored());
    Submitted single = batch.event(cluster.scheduler(), 0, true);
    List<JobTracker> all =
        spec.kind() == RunSpec.Kind.SCRIPT
            ? scriptJobs(batch)
            : List.of(job(spec.id(), "", spec.shapes().get(0), Optional.of(single)));
    return new RunJobs(spec, all, all);
  }

  private List<JobTracker> scriptJobs(Batch batch) {
    List<JobTracker> all = new ArrayList<>();
    for (ScriptListing.Entry entry : ScriptListing.read(spec.id(), folder.stored().scriptJobs())) {
      Submitted event = new Submitted(batch, entry.job().index(), entry.job().schedulerId(), true);
      all.add(job(entry.id(), entry.place(), spec.shapes().get(0), Optional.of(event)));
    }
    return all;
  }

  private RunJobs sweep() {
    if (spec.points().isEmpty()) {
      throw new IllegalArgumentException("Its spec.json has no points.");
    }
    Map<String, Submitted> submitted = submittedPoints();
    Map<Integer, Integer> lastRetries = new HashMap<>();
    Map<String, Optional<ChangeSpec>> changes = new HashMap<>();
    Map<String, JobShape> changedShapes = new HashMap<>();
    Stream<String> named = Stream.concat(folder.retries().stream(), submitted.keySet().stream());
    for (Matcher retry : named.map(RETRY::matcher).filter(Matcher::matches).toList()) {
      int point = Integer.parseInt(retry.group("point"));
      lastRetries.merge(point, Integer.valueOf(retry.group("retry")), Math::max);
      Optional.ofNullable(retry.group("change"))
          .flatMap(name -> changes.computeIfAbsent(name, folder::change))
          .flatMap(in -> Optional.ofNullable(in.shapeByPoint().get(point)).map(in.shapes()::get))
          .ifPresent(shape -> changedShapes.put(retry.group("name"), shape));
    }
    List<JobTracker> all = new ArrayList<>();
    List<JobTracker> latest = new ArrayList<>();
    for (int point = 0; point < spec.points().size(); point++) {
      JobShape shape = spec.shapes().get(spec.points().get(point).shape());
      for (int retry = 0; retry <= lastRetries.getOrDefault(point, 0); retry++) {
        String name = retry == 0 ? Integer.toString(point) : point + "." + retry;
        // A retry with no change of its own runs what the job before it did.
        shape = changedShapes.getOrDefault(name, shape);
        Optional<Submitted> event = Optional.ofNullable(submitted.get(name));
        all.add(job(spec.id() + "." + name, "/points/" + name, shape, event));
      }
      latest.add(all.get(all.size() - 1));
    }
    return new RunJobs(spec, all, latest);
  }

  /** Points of a batch whose fate is not recorded count as waiting, until a client settles it. */
  private Map<String, Submitted> submittedPoints() {
    Map<String, Submitted> events = new HashMap<>();
    for (Stored stored : folder.batches()) {
      Batch batch = Batch.ofSweep(cluster, stored);
      if (stored.withdrawn().isEmpty() && batch.queued()) {
        List<String> points = batch.spec().points();
        for (int i = 0; i < points.size(); i++) {
          events.merge(
              points.get(i),
              batch.event(cluster.scheduler(), i, true),
              (first, later) -> batch.takesOverFrom(first.batch()) ? later : first);
        }
      }
    }
    return events;
  }

  private JobTracker job(String id, String place, JobShape shape, Optional<Submitted> event) {
    String path = folder.path() + place;
    JobFacts facts = JobFacts.wrapped(id, spec.name(), spec.kind(), shape, path, path);
    return jobs.add(facts, event, folder.markers(place));
  }
}
