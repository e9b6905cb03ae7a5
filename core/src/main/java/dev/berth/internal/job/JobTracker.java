package dev.berth.internal.job;

import dev.berth.Attempt;
import dev.berth.JobState;
import dev.berth.internal.job.StateResolver.Placement;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Start;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Signal;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** All that is known of one job. It does no I/O, and a final state in it never changes. */
public final class JobTracker {
  /** How long a reason against a waiting job must last, since some come and go. */
  private static final Duration STUCK_FOR_GOOD = Duration.ofSeconds(5);

  private final Clock clock;
  private final JobFacts facts;
  private final List<Runnable> observers = new ArrayList<>(1);

  private @Nullable Batch batch;
  private @Nullable Runnable locator;
  private final Signal changes = new Signal();
  private Deadline firstAbsence;
  private int index;
  private boolean doubted;
  private String schedulerId = "";
  private Deadline placed;
  private Markers markers = Markers.NONE;
  private Deadline markersRead;
  private Deadline newsSince;
  private SchedulerReport report = SchedulerReport.NONE;
  private Deadline lastAsked;
  private Deadline stuckSince;
  private Optional<String> whyNotSubmitted = Optional.empty();
  private JobSnapshot standing = JobSnapshot.live(JobState.PENDING, "", false, false);
  private Deadline ended;

  public Signal changes() {
    return changes;
  }

  public JobTracker(Clock clock, JobFacts facts) {
    this.clock = clock;
    this.facts = facts;
    this.firstAbsence = clock.now();
    this.placed = clock.now();
    this.markersRead = clock.now();
    this.newsSince = clock.now();
    this.lastAsked = clock.now();
    this.stuckSince = clock.now();
    this.ended = clock.now();
  }

  public JobFacts facts() {
    return facts;
  }

  /** Notes the call to the scheduler that this job is a part of. */
  public synchronized void place(Scheduler scheduler, Batch in, int position) {
    place(in, position, in.schedulerId(scheduler, position).orElse(""));
  }

  /** Like {@link #place}, for a job whose first news can wait for the next regular query. */
  public synchronized void placeQuietly(Scheduler scheduler, Batch in, int position) {
    place(scheduler, in, position);
    placed = new Deadline(clock, placed.nanos() - Duration.ofDays(1).toNanos());
  }

  /** Sets how to find out whether another client or thread has placed this job meanwhile. */
  public synchronized void locateWith(Runnable lookUp) {
    locator = lookUp;
  }

  synchronized Optional<Runnable> locator() {
    return batch == null ? Optional.ofNullable(locator) : Optional.empty();
  }

  public synchronized void place(Batch in, int position, String id) {
    batch = in;
    index = position;
    schedulerId = id;
    placed = clock.now();
    report = SchedulerReport.NONE;
  }

  public synchronized Optional<Batch> batch() {
    return Optional.ofNullable(batch);
  }

  public synchronized Optional<JobRef> ref() {
    return batch()
        .map(
            in ->
                new JobRef(
                    in.spec().jobName(),
                    index,
                    Optional.of(schedulerId()).filter(id -> !id.isEmpty()),
                    in.folder(),
                    facts.folder(),
                    in.spec().created(),
                    facts.shape().resources()));
  }

  /** Returns the scheduler's id. Of twins, the one that ran the command is the job. */
  public synchronized String schedulerId() {
    return markers.lastAttempt().map(Start::schedulerId).orElse(schedulerId);
  }

  public synchronized Markers markers() {
    return markers;
  }

  public synchronized JobState state() {
    return standing.state();
  }

  public synchronized String reason() {
    return standing.reason();
  }

  public synchronized boolean isStuck() {
    return standing.stuck() && !mayBeStuck();
  }

  /** Tells whether the scheduler has given a reason against it that has yet to last. */
  synchronized boolean mayBeStuck() {
    return standing.stuck()
        && standing.state() == JobState.PENDING
        && lastAsked.nanos() - stuckSince.nanos() < STUCK_FOR_GOOD.toNanos();
  }

  /** Notes why waiting will not get this job to the scheduler, or that it may again. */
  public synchronized void cannotBeSubmitted(Optional<String> why) {
    whyNotSubmitted = why;
  }

  synchronized Optional<String> whyNotSubmitted() {
    return batch == null ? whyNotSubmitted : Optional.empty();
  }

  public synchronized Optional<Ending> ending() {
    return standing.ending();
  }

  synchronized boolean isUnsettled() {
    return standing.unsettled();
  }

  /** Tells whether its logs can grow. Only the scheduler knows when a user's own script starts. */
  synchronized boolean mayBeWriting() {
    return !markers.attempts().isEmpty()
        || state() != JobState.PENDING
        || facts.kind() == Kind.SCRIPT;
  }

  synchronized boolean wasHeardOf() {
    return report.status().isPresent();
  }

  synchronized Optional<JobStatus> heardEnding() {
    return report.ending();
  }

  synchronized Duration sincePlaced() {
    return placed.since();
  }

  synchronized Duration sinceEnded() {
    return ended.since();
  }

  /** Has {@code observer} run after each change, with this locked: it must return at once. */
  public synchronized void observe(Runnable observer) {
    if (!standing.state().isFinal()) {
      observers.add(observer);
    }
    observer.run();
  }

  /** Takes markers whose reading began at {@code asked}, unless later ones are here. */
  synchronized void read(Markers fresh, Deadline asked) {
    if (asked.nanos() - markersRead.nanos() < 0 || standing.state().isFinal()) {
      return;
    }
    if (fresh.attempts().size() < markers.attempts().size()) {
      // No attempt is ever taken back, so the folder is out of sight for the moment.
      return;
    }
    markersRead = asked;
    if (!fresh.attempts().equals(markers.attempts())) {
      newsSince = clock.now();
      // That a job has ended stays true; anything else was said of an earlier moment.
      report = report.ending().isPresent() ? report : SchedulerReport.NONE;
    }
    markers = fresh;
  }

  /** Takes the word on a job that is in the queue, unless the markers have overtaken it. */
  synchronized void hear(JobStatus status, Deadline asked) {
    schedulerId = status.schedulerId();
    doubted = false;
    if (status.state().isFinal() || asked.nanos() - newsSince.nanos() >= 0) {
      if (report.status().filter(JobStatus::stuck).isEmpty()) {
        stuckSince = asked;
      }
      lastAsked = asked;
      report = SchedulerReport.of(status);
    }
  }

  /** Drops the scheduler's word, also in a query under way, after acting on the job. */
  synchronized void forgetHearsay() {
    report = SchedulerReport.NONE;
    newsSince = clock.now();
    placed = clock.now();
  }

  /** Notes a sign that the job has died without a marker, until the scheduler is next heard. */
  synchronized void doubt() {
    doubted = true;
  }

  synchronized boolean isDoubted() {
    return doubted;
  }

  /** Notes that a query that began at {@code asked} did not find the job in the queue. */
  synchronized void miss(
      Optional<JobStatus> ending, Optional<List<JobStatus>> history, Deadline asked) {
    lastAsked = asked;
    if (report.absences() == 0) {
      firstAbsence = clock.now();
    }
    // Time in which nobody looked, as when this machine slept, does not count against a job.
    report = report.absent(ending, history, firstAbsence.until(asked));
    report.ending().ifPresent(status -> schedulerId = status.schedulerId());
  }

  /**
   * Decides anew where the job stands.
   *
   * @return an ending that is held back until it has been recorded on the cluster
   */
  synchronized Optional<Ending> review(Duration grace) {
    if (standing.state().isFinal()) {
      return Optional.empty();
    }
    Placement placement =
        batch == null
            ? Placement.WAITING_FOR_ROOM
            : batch.queued() || !schedulerId.isEmpty() ? Placement.QUEUED : Placement.UNCONFIRMED;
    JobSnapshot next = new StateResolver(facts, placement, markers, report, grace).standing();
    if (next.mustRecord()) {
      return next.ending();
    }
    publish(next);
    return Optional.empty();
  }

  /** Ends the job as the cluster has it on record, or else as given. */
  synchronized void conclude(Ending own) {
    if (!standing.state().isFinal()) {
      publish(JobSnapshot.ended(markers.result().orElse(own), false));
    }
  }

  private void publish(JobSnapshot next) {
    standing = next;
    observers.forEach(Runnable::run);
    if (next.state().isFinal()) {
      ended = clock.now();
      observers.clear();
    }
    changes.fire();
  }

  /** Returns how long the latest attempt ran, or has run so far. */
  public synchronized Optional<Duration> elapsed() {
    Instant end =
        markers.lastExit().map(Exit::at).or(() -> ending().map(Ending::at)).orElseGet(Instant::now);
    return markers
        .lastAttempt()
        .map(
            start ->
                Duration.ofSeconds(Math.max(0, Duration.between(start.at(), end).toSeconds())));
  }

  public synchronized List<Attempt> attempts() {
    List<JobState> causes = standing.ending().map(Ending::causes).orElse(List.of());
    List<Attempt> attempts = new ArrayList<>();
    for (Start start : markers.attempts()) {
      int position = attempts.size();
      boolean last = position == markers.attempts().size() - 1;
      boolean runs = last && (state() == JobState.RUNNING || state() == JobState.SUSPENDED);
      attempts.add(
          new PastAttempt(
              position + 1,
              start.node(),
              position < causes.size()
                  ? causes.get(position)
                  : runs ? JobState.RUNNING : EndingResolver.cause(facts, start),
              start.exit().map(Exit::code).orElse(OptionalInt.empty()),
              start.at(),
              start.exit().map(Exit::at),
              start.stdoutOffset(),
              start.stderrOffset()));
    }
    return List.copyOf(attempts);
  }

  private record PastAttempt(
      int number,
      String node,
      JobState state,
      OptionalInt exitCode,
      Instant started,
      Optional<Instant> ended,
      long stdoutOffset,
      long stderrOffset)
      implements Attempt {
    @Override
    public String toString() {
      return "attempt " + number + " on " + node + ": " + state;
    }
  }
}
