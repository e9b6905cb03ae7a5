package dev.berth.internal.job;

import static java.util.stream.Collectors.groupingBy;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.ClusterContext.QueueRoute;
import dev.berth.internal.job.JobEvent.InQueue;
import dev.berth.internal.job.JobEvent.NotInQueue;
import dev.berth.internal.job.JobEvent.Update;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.RepeatedFailures;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Asks the scheduler what files cannot show, in one query for all the jobs of each queue. */
final class QueueQuery {
  private record Key(String jobName, int index) {}

  /** The scheduler's answer. A job has several entries if it was queued twice, or requeued. */
  private record Answer(Map<Key, List<JobStatus>> statuses) {
    static Answer of(List<JobStatus> statuses) {
      return new Answer(
          statuses.stream().collect(groupingBy(it -> new Key(it.jobName(), it.index()))));
    }

    List<JobStatus> about(JobTracker job) {
      JobRef ref = job.ref();
      return statuses.getOrDefault(new Key(ref.jobName(), ref.index()), List.of());
    }

    /** Returns the entries of all jobs of a batch. */
    List<JobStatus> about(Batch batch) {
      return IntStream.range(0, batch.spec().jobs())
          .mapToObj(
              index -> statuses.getOrDefault(new Key(batch.spec().jobName(), index), List.of()))
          .flatMap(List::stream)
          .toList();
    }

    List<JobStatus> withIdOf(JobTracker job) {
      String id = job.schedulerId();
      return about(job).stream().filter(it -> id.isEmpty() || it.schedulerId().equals(id)).toList();
    }
  }

  private final ClusterContext cluster;
  private final TrackedJobs jobs;
  private final Runnable onFailure;
  private final ConfiguredJobLimit limit;
  private final RepeatedFailures failures;
  private volatile List<String> subjects = List.of();

  QueueQuery(
      ClusterContext cluster, TrackedJobs jobs, Runnable onFailure, ConfiguredJobLimit limit) {
    this.cluster = cluster;
    this.jobs = jobs;
    this.onFailure = onFailure;
    this.limit = limit;
    this.failures = new RepeatedFailures(cluster.reporter());
  }

  Optional<String> whyNoNews() {
    return subjects.stream().flatMap(subject -> failures.lasting(subject).stream()).findFirst();
  }

  void run() {
    Map<String, Optional<QueueRoute>> routeOfBatch = new HashMap<>();
    Map<Optional<QueueRoute>, List<JobTracker>> routes = new LinkedHashMap<>();
    for (JobTracker job : jobs.all()) {
      job.batch()
          .map(in -> routeOfBatch.computeIfAbsent(in.folder(), folder -> cluster.route(in.spec())))
          .ifPresent(route -> routes.computeIfAbsent(route, key -> new ArrayList<>()).add(job));
    }
    subjects = routes.keySet().stream().flatMap(Optional::stream).map(QueueQuery::subject).toList();
    routes.forEach(
        (route, some) ->
            route.ifPresentOrElse(it -> tryToAsk(it, some), () -> readRecordsAlone(some)));
  }

  private static String subject(QueueRoute route) {
    return "the queue of " + route.name();
  }

  private void tryToAsk(QueueRoute route, List<JobTracker> some) {
    try {
      ask(route.host(), some);
      failures.worked(subject(route));
    } catch (RuntimeException e) {
      failures.failed(
          subject(route),
          "Berth gets no news of its jobs from the scheduler, and keeps asking.",
          e);
      // The files may show an ending whose announcement was lost.
      onFailure.run();
    }
  }

  /** Asks about jobs that are in one queue. */
  private void ask(Host host, List<JobTracker> all) {
    BatchSpec anyBatch = all.get(0).batch().orElseThrow().spec();
    Scheduler scheduler = cluster.scheduler(anyBatch);
    Deadline asked = cluster.clock().now();
    List<JobStatus> live = scheduler.live(host, WorkerJobs.refs(cluster, all));
    if (cluster.isInQueueOf(host, anyBatch)) {
      limit.saw(host, live, asked);
    }
    Answer queue = Answer.of(live);
    askAboutOwnJobs(
        host, scheduler, all.stream().filter(job -> !job.isPacked()).toList(), queue, asked);
    for (List<JobTracker> points :
        Batch.group(all.stream().filter(JobTracker::isPacked)).values()) {
      askAboutPoints(host, points, queue, asked);
    }
  }

  /** Gives the points of one packed batch the news of its workers. */
  private void askAboutPoints(Host host, List<JobTracker> points, Answer queue, Deadline asked) {
    Batch batch = points.get(0).batch().orElseThrow();
    List<JobStatus> listed = queue.about(batch);
    List<JobStatus> live = listed.stream().filter(worker -> !worker.state().isFinal()).toList();
    if (!live.isEmpty()) {
      jobs.apply(
          points.stream()
              .map(point -> new Update(point, new InQueue(WorkerStatuses.of(point, live), asked)))
              .toList());
      return;
    }
    jobs.refresh(points);
    List<JobTracker> left = points.stream().filter(point -> !point.hasEnded()).toList();
    Optional<Answer> records = history(host, left);
    List<JobStatus> known = new ArrayList<>(records.map(it -> it.about(batch)).orElse(List.of()));
    known.addAll(listed);
    jobs.apply(
        left, new NotInQueue(WorkerStatuses.ending(known), records.map(it -> List.of()), asked));
  }

  private void askAboutOwnJobs(
      Host host, Scheduler scheduler, List<JobTracker> some, Answer queue, Deadline asked) {
    List<Update> updates = new ArrayList<>();
    Map<JobTracker, Optional<JobStatus>> gone = new LinkedHashMap<>();
    List<String> unwanted = new ArrayList<>();
    for (JobTracker job : some) {
      List<JobStatus> statuses = queue.about(job);
      Optional<JobStatus> own = own(job, statuses);
      if (own.isPresent() && !own.get().state().isFinal()) {
        updates.add(new Update(job, new InQueue(own.get(), asked)));
      } else {
        gone.put(job, own);
      }
      statuses.stream()
          .filter(it -> isUnwanted(job, it))
          .forEach(it -> unwanted.add(it.schedulerId()));
    }
    // The markers are read after the queue, so a job that has just ended is not taken for lost.
    updates.addAll(
        jobs.readMarkers(
            some.stream()
                .filter(job -> gone.containsKey(job) || lacksMarker(job, queue))
                .toList()));
    jobs.apply(updates);

    gone.keySet().removeIf(JobTracker::hasEnded);
    Optional<Answer> records =
        history(
            host,
            gone.keySet().stream().filter(job -> job.markers().cancelledBy().isEmpty()).toList());
    updates.clear();
    gone.forEach(
        (job, ending) ->
            updates.add(
                new Update(
                    job, new NotInQueue(ending, records.map(it -> it.withIdOf(job)), asked))));
    jobs.apply(updates);
    if (!unwanted.isEmpty()) {
      scheduler.cancel(host, unwanted);
    }
  }

  /** Follows jobs whose queue is out of reach. Only a record of an ending can end one. */
  private void readRecordsAlone(List<JobTracker> all) {
    if (!cluster.scheduler().sharesRecords()) {
      return;
    }
    // One worker's ending says nothing of a packed point, so that has only its markers.
    List<JobTracker> some = all.stream().filter(job -> !job.isPacked()).toList();
    Deadline asked = cluster.clock().now();
    // A job's own records are in its folder, whichever queue it went to.
    Answer records = history(cluster.hosts().any(), some).orElse(Answer.of(List.of()));
    jobs.apply(jobs.readMarkers(all));
    List<Update> updates = new ArrayList<>();
    for (JobTracker job : some) {
      fromRecords(job, records.withIdOf(job), asked)
          .ifPresent(event -> updates.add(new Update(job, event)));
    }
    jobs.apply(updates);
  }

  private static Optional<JobEvent> fromRecords(
      JobTracker job, List<JobStatus> records, Deadline asked) {
    if (records.isEmpty()) {
      // A user's own script may keep its log elsewhere, and then its ending comes as an event.
      return job.report()
          .ending()
          .map(ending -> new NotInQueue(Optional.of(ending), Optional.empty(), asked));
    }
    JobStatus last = records.get(records.size() - 1);
    if (last.state().isFinal()) {
      return Optional.of(new NotInQueue(Optional.of(last), Optional.of(records), asked));
    }
    // A job that was stopped seems to be pending again until the cause is on record.
    return last.state() == JobState.PENDING && job.markers().done().isPresent()
        ? Optional.empty()
        : Optional.of(new InQueue(last, asked));
  }

  /** Returns the accounting records of jobs that are in one queue, unless asking fails. */
  private Optional<Answer> history(Host host, List<JobTracker> some) {
    if (some.isEmpty()) {
      return Optional.of(Answer.of(List.of()));
    }
    String subject = "the records of " + host.name();
    try {
      List<JobStatus> records =
          cluster
              .scheduler(some.get(0).batch().orElseThrow().spec())
              .history(host, WorkerJobs.refs(cluster, some));
      failures.worked(subject);
      return Optional.of(Answer.of(records));
    } catch (ClusterException e) {
      failures.failed(subject, "Berth cannot read how jobs ended, and keeps asking.", e);
      return Optional.empty();
    }
  }

  /** Tells whether the job runs though no marker says so, as when an announcement was lost. */
  private static boolean lacksMarker(JobTracker job, Answer queue) {
    boolean announced =
        job.markers().lastAttempt().filter(attempt -> attempt.exit().isEmpty()).isPresent()
            && (!job.facts().isAllocation() || job.markers().holder().isPresent());
    return !announced
        && job.facts().hasWrapper()
        && queue.about(job).stream().anyMatch(status -> status.state() == JobState.RUNNING);
  }

  /** Of duplicates, picks the one that ran the command, or else one that still may. */
  private static Optional<JobStatus> own(JobTracker job, List<JobStatus> statuses) {
    return statuses.stream()
        .filter(job::isOwn)
        .min(
            Comparator.comparing((JobStatus status) -> status.state().isFinal())
                .thenComparing(status -> !status.schedulerId().equals(job.schedulerId())));
  }

  /** A duplicate, or a job whose cancel did not reach the scheduler, only wastes resources. */
  private static boolean isUnwanted(JobTracker job, JobStatus status) {
    boolean waits = status.state() == JobState.PENDING || status.state() == JobState.HELD;
    boolean overdue = !status.state().isFinal() && !job.wasActedOnWithin(QueueWatcher.NEW_FOR);
    return (waits && !job.isOwn(status))
        || ((waits || overdue) && job.markers().cancelledBy().isPresent());
  }
}
