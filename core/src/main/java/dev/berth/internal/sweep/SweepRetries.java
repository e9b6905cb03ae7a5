package dev.berth.internal.sweep;

import static java.util.stream.Collectors.groupingBy;

import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.ChangeSpec;
import dev.berth.internal.rundir.RetryStore;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.rundir.StoredJob;
import dev.berth.internal.rundir.StoredJobs;
import dev.berth.internal.rundir.Workers;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.internal.submit.RetryPlanner;
import dev.berth.internal.submit.RetryPlanner.NewJob;
import dev.berth.internal.submit.RetryPlanner.OldJob;
import dev.berth.internal.submit.StoredEnvironments;
import dev.berth.spi.Scheduler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;

/**
 * Runs a sweep's points again with a change. The user's function, a sync and a build all run
 * without the sweep's lock, so another caller may retry a point first. That caller's retry stands.
 */
public final class SweepRetries {
  private final ClusterContext cluster;
  private final SweepFeeder feeder;
  private final SweepState state;

  SweepRetries(ClusterContext cluster, SweepFeeder feeder) {
    this.cluster = cluster;
    this.feeder = feeder;
    this.state = feeder.state();
  }

  static NotFoundException deleted(JobTracker job) {
    return new NotFoundException(job.facts().title() + " was deleted with its sweep.");
  }

  /** Returns what one of the sweep's jobs was submitted with. */
  public Optional<JobSpec> spec(JobTracker job) {
    String name = nameOf(job);
    return Optional.ofNullable(stored(List.of(name)).get(name)).map(StoredJob::spec);
  }

  /** Like {@link #spec}, with the code, and with nothing for a spec that is no longer whole. */
  public Optional<StoredJob> storedIfWhole(JobTracker job) {
    String name = nameOf(job);
    try {
      return Optional.ofNullable(stored(List.of(name)).get(name));
    } catch (NotFoundException purged) {
      return Optional.empty();
    }
  }

  /** Makes the point's next job out of the spec of this one, which has ended. */
  public JobTracker retry(JobTracker job, UnaryOperator<JobSpec> change) {
    String name = nameOf(job);
    PointTry latest = state.latest().get(PointTry.pointOf(name));
    List<JobTracker> made =
        latest.job().hasEnded()
            ? request(List.of(name), List.of(latest.nextName()), change)
            : List.of();
    if (made.isEmpty()) {
      String other = state.latest().get(latest.point()).job().id();
      throw job.facts()
          .error(
              "has been retried as %s, and a point's jobs share one checkpoint. Await or cancel that job first."
                  .formatted(other));
    }
    return made.get(0);
  }

  List<JobTracker> retryFailed(UnaryOperator<JobSpec> change) {
    Objects.requireNonNull(change, "change");
    List<PointTry> failed = feeder.batches().failed();
    if (failed.isEmpty()) {
      feeder.feed(SweepSubmitter.Caller.USER);
      return List.of();
    }
    List<JobTracker> made =
        request(
            failed.stream().map(PointTry::name).toList(),
            failed.stream().map(PointTry::nextName).toList(),
            change);
    if (made.size() < failed.size()) {
      cluster.notice(
          state.subject(),
          "another caller retried %s of the %s points first, and those run without this change."
              .formatted(failed.size() - made.size(), failed.size()));
    }
    return made;
  }

  private String nameOf(JobTracker job) {
    feeder.batches().refresh();
    String name = job.id().substring(state.spec().id().length() + 1);
    if (state.isGone() || state.find(name).filter(job::equals).isEmpty()) {
      throw deleted(job);
    }
    return name;
  }

  /** Returns the jobs that have a stored spec, by their names. */
  private Map<String, StoredJob> stored(List<String> names) {
    Map<String, StoredJob> found = new HashMap<>();
    for (var group : names.stream().collect(groupingBy(state.changes()::source)).entrySet()) {
      Map<Integer, StoredJob> points =
          new StoredJobs(cluster.store(), group.getKey())
              .points(group.getValue().stream().map(PointTry::pointOf).toList());
      for (String name : group.getValue()) {
        Optional.ofNullable(points.get(PointTry.pointOf(name)))
            .ifPresent(job -> found.put(name, job));
      }
    }
    return found;
  }

  /** Asks for the jobs {@code next} in place of {@code old}, and returns those that it got. */
  private List<JobTracker> request(
      List<String> old, List<String> next, UnaryOperator<JobSpec> change) {
    state.checkScheduler();
    List<NewJob> jobs = new RetryPlanner(cluster, feeder.submitter()).plan(oldJobs(old), change);
    String id = RunIds.random(12);
    RunFiles files = files(next, jobs, state.changes().folderOf(id));
    String scheduler = cluster.scheduler().name();
    List<String> origins =
        List.of(
            SweepDraft.origin(scheduler, state.spec()),
            SweepDraft.origin(scheduler + SweepChanges.IN_ORIGIN, state.spec()));
    new RetryStore(cluster.store()).addChange(state.folder(), id, files, origins, next);
    feeder.feed(SweepSubmitter.Caller.USER);
    return next.stream()
        .filter(name -> state.changes().changeOf(name).equals(Optional.of(id)))
        .flatMap(name -> state.find(name).stream())
        .toList();
  }

  private List<OldJob> oldJobs(List<String> names) {
    Map<String, StoredJob> stored = stored(names);
    Map<Object, Boolean> met = new HashMap<>();
    List<OldJob> jobs = new ArrayList<>();
    for (String name : names) {
      String title = state.find(name).orElseThrow().facts().title();
      StoredJob job = stored.get(name);
      if (job == null) {
        throw RetryPlanner.noSpec(title, "The sweep's retryFailed() runs it again with no change.");
      }
      Object variant = state.changes().variant(name);
      jobs.add(
          new OldJob(
              title, job, met.computeIfAbsent(variant, like -> state.unmet(name).isEmpty())));
    }
    return jobs;
  }

  /** Checks the jobs as a submit would, and returns the files of the change's folder. */
  private RunFiles files(List<String> names, List<NewJob> jobs, String folder) {
    Optional<Workers> workers = state.spec().workers();
    PointFiles points =
        new PointFiles(
            cluster.site(), state.spec().name(), workers.isPresent(), state.folder(), folder);
    Scheduler scheduler = cluster.scheduler(cluster.site());
    Map<Integer, Integer> shapeByPoint = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      int point = PointTry.pointOf(names.get(i));
      NewJob job = jobs.get(i);
      PointFiles.refuseKey(state.points().get(point), job.spec());
      if (job.spec().after().contains(state.spec().id())
          || job.spec().afterEnd().contains(state.spec().id())) {
        throw new IllegalArgumentException(
            "A retry cannot wait for its own sweep, of which it is a part. Name the jobs to wait for, or await the sweep first.");
      }
      int known = points.shapes().size();
      String output = state.spec().points().get(point).output();
      shapeByPoint.put(point, points.add(point, job.spec(), job.code(), output));
      if (points.shapes().size() > known && workers.isPresent()) {
        Packing.check(
            workers.get().resources(), state.points().get(point), points.shapes().get(known));
      } else if (points.shapes().size() > known) {
        BatchRequest.array(
                cluster.site(), state.spec(), 0, List.of(names.get(i)), OptionalInt.empty())
            .changed(points.shapes().get(known), folder)
            .preview(scheduler, cluster.site());
      }
    }
    points.notices().forEach(text -> cluster.notice(state.subject(), text));
    points.environments().values().forEach(cluster.environments()::stageForJob);
    points.shapes().stream()
        .map(shape -> shape.after())
        .distinct()
        .forEach(feeder.submitter()::dependencies);
    RunFiles files =
        points
            .finish()
            .add("change.json", SpecJson.write(new ChangeSpec(points.shapes(), shapeByPoint)))
            .addAll(points.submitted().finish(new StoredEnvironments(cluster)::entry));
    cluster.writes().addTo(files);
    return files;
  }
}
