package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.StateEvent;
import dev.berth.internal.job.JobEvent.ActedOn;
import dev.berth.internal.job.JobEvent.Doubted;
import dev.berth.internal.job.JobEvent.Ended;
import dev.berth.internal.job.JobEvent.InQueue;
import dev.berth.internal.job.JobEvent.Logged;
import dev.berth.internal.job.JobEvent.MarkersRead;
import dev.berth.internal.job.JobEvent.NotInQueue;
import dev.berth.internal.job.JobEvent.Submitted;
import dev.berth.internal.job.StateResolver.Placement;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Start;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Signal;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one job. Only {@link #apply} changes it, and a final state never changes. It
 * does no I/O, and reading it takes no lock.
 */
public final class JobTracker {
  /** How long a reason against a waiting job must last, since some come and go. */
  private static final Duration STUCK_FOR_GOOD = Duration.ofSeconds(5);

  /** The sweep that submits a job when there is room for it. */
  public interface Owner {
    /** Finds out whether another client or thread has submitted any of its jobs meanwhile. */
    void locateJobs();

    /** Returns why waiting will not get its jobs to the scheduler, if that is known. */
    Optional<String> whyNotSubmitted();
  }

  private enum Stuck {
    NO,
    PERHAPS,
    YES
  }

  private final Clock clock;
  private final JobFacts facts;
  private final Optional<Owner> owner;
  private final Signal changes = new Signal();
  private final Object lock = new Object();
  private final List<Runnable> observers = new ArrayList<>(1);
  private final StateChanges stateChanges = new StateChanges(this);
  private volatile @Nullable Submitted submitted;
  private volatile String schedulerId = "";
  private volatile Markers markers = Markers.NONE;
  private volatile SchedulerReport report = SchedulerReport.NONE;
  private volatile JobSnapshot snapshot = JobSnapshot.live(JobState.PENDING, "", false, false);
  private volatile Stuck stuck = Stuck.NO;
  private volatile boolean doubted;
  private volatile Optional<Deadline> lastAction = Optional.empty();
  private volatile Deadline endedAt;
  private Deadline markersAsked;
  private Deadline reportsValidFrom;
  private Deadline batchTaken;
  private Deadline firstAbsence;
  private Deadline firstStuck;
  private Duration stuckFor = Duration.ZERO;

  public JobTracker(Clock clock, JobFacts facts, Optional<Owner> owner) {
    this.clock = clock;
    this.facts = facts;
    this.owner = owner;
    endedAt =
        markersAsked = reportsValidFrom = batchTaken = firstAbsence = firstStuck = clock.now();
  }

  /**
   * Takes events in order, and then decides the job's state anew.
   *
   * @param grace how long a file may take to show
   * @return an ending that is held back until it has been recorded on the cluster
   */
  Optional<Ending> apply(List<JobEvent> events, Duration grace) {
    synchronized (lock) {
      events.forEach(this::take);
      if (hasEnded()) {
        return Optional.empty();
      }
      StateResolver resolver = new StateResolver(facts, placement(), markers, report, grace);
      JobSnapshot next =
          isPacked()
              ? new PackedResolver(resolver, batch().orElseThrow().spec().round()).snapshot()
              : resolver.snapshot();
      if (next.mustRecord()) {
        return next.ending();
      }
      publish(next);
      return Optional.empty();
    }
  }

  private void take(JobEvent event) {
    if (event instanceof Submitted now) {
      takeBatch(now);
    } else if (event instanceof MarkersRead read) {
      takeMarkers(read.markers(), read.asked());
    } else if (event instanceof InQueue listed) {
      takeStatus(listed.status(), listed.asked());
    } else if (event instanceof Logged logged) {
      if (isPacked()) {
        // The entry is about one worker, and only a query shows how the others stand.
        doubted |= logged.status().state() != JobState.RUNNING;
      } else if (isOwn(logged.status()) && !isOlderThanTheStart(logged.status())) {
        reportsValidFrom = clock.now();
        takeStatus(logged.status(), reportsValidFrom);
      }
    } else if (event instanceof NotInQueue absent && !isAboutEarlierWorkers(absent)) {
      firstAbsence = report.absences() == 0 ? clock.now() : firstAbsence;
      // Time in which nobody asked, as when this machine slept, does not count against a job.
      report =
          report.absent(
              absent.ending().filter(this::isOwn),
              absent.history(),
              firstAbsence.until(absent.asked()));
      report.ending().ifPresent(status -> schedulerId = status.schedulerId());
    } else if (event instanceof ActedOn) {
      report = SchedulerReport.NONE;
      noteAction();
    } else if (event instanceof Doubted && submitted != null) {
      doubted = true;
      noteAction();
    } else if (event instanceof Ended ended && !hasEnded()) {
      publish(JobSnapshot.ended(markers.result().orElse(ended.ending()), false));
    }
  }

  private boolean isAboutEarlierWorkers(NotInQueue absent) {
    return isPacked() && absent.asked().isBefore(batchTaken);
  }

  private void noteAction() {
    reportsValidFrom = clock.now();
    lastAction = Optional.of(reportsValidFrom);
  }

  private void takeBatch(Submitted now) {
    if (submitted == null
        || (now.batch().queued() && !submitted.batch().queued())
        || now.batch().takesOverFrom(submitted.batch())) {
      schedulerId = now.schedulerId();
      batchTaken = clock.now();
      lastAction = now.quiet() ? Optional.empty() : Optional.of(clock.now());
      report = SchedulerReport.NONE;
      submitted = now;
    }
  }

  private void takeMarkers(Markers fresh, Deadline asked) {
    // No attempt is ever taken back, so fewer mean that the folder is out of sight for the moment.
    if (hasEnded()
        || asked.isBefore(markersAsked)
        || fresh.attempts().size() < markers.attempts().size()) {
      return;
    }
    markersAsked = asked;
    boolean progressed = !fresh.attempts().equals(markers.attempts());
    markers = fresh;
    if (progressed) {
      // That a job has ended stays true. Anything else was said before this start or exit.
      reportsValidFrom = clock.now();
      report = report.ending().filter(this::isOwn).isPresent() ? report : SchedulerReport.NONE;
    }
  }

  /** If the job was queued twice, only the one that ran the command is the job. */
  boolean isOwn(JobStatus status) {
    return !hasStarted() || isPacked() || status.schedulerId().equals(schedulerId());
  }

  private void takeStatus(JobStatus status, Deadline asked) {
    schedulerId = status.schedulerId();
    if (status.state().isFinal() || !asked.isBefore(reportsValidFrom)) {
      doubted = false;
      firstStuck = report.status().filter(JobStatus::stuck).isEmpty() ? asked : firstStuck;
      stuckFor = firstStuck.until(asked);
      report = SchedulerReport.of(Optional.of(status));
    }
  }

  /** An entry that says "pending", and comes together with a start marker, is the older one. */
  private boolean isOlderThanTheStart(JobStatus status) {
    return status.state() == JobState.PENDING
        && !markers.attempts().isEmpty()
        && markers.lastExit().isEmpty()
        && state() == JobState.PENDING;
  }

  private Placement placement() {
    return batch()
        .map(in -> in.queued() || !schedulerId.isEmpty() ? Placement.QUEUED : Placement.UNCONFIRMED)
        .orElse(Placement.WAITING_FOR_ROOM);
  }

  private void publish(JobSnapshot next) {
    boolean mayPass = next.state() == JobState.PENDING && stuckFor.compareTo(STUCK_FOR_GOOD) < 0;
    endedAt = clock.now();
    snapshot = next;
    stuck = !next.stuck() ? Stuck.NO : mayPass ? Stuck.PERHAPS : Stuck.YES;
    stateChanges.update();
    observers.forEach(Runnable::run);
    if (hasEnded()) {
      observers.clear();
    }
    changes.fire();
  }

  /** Runs {@code observer} now and after each change, under the lock, so it must return at once. */
  public void observe(Runnable observer) {
    synchronized (lock) {
      if (!hasEnded()) {
        observers.add(observer);
      }
      observer.run();
    }
  }

  void sendEventsTo(Consumer<StateEvent> sink) {
    synchronized (lock) {
      stateChanges.sendTo(sink);
    }
  }

  /** Has the cluster's listeners hear of all states of this job, which has just been submitted. */
  public void reportAsNew() {
    synchronized (lock) {
      stateChanges.startAtSubmission();
    }
  }

  /** Has the cluster's listeners hear of this job's changes from now on, if they do not yet. */
  public void reportChanges() {
    synchronized (lock) {
      stateChanges.startNow();
    }
  }

  public Signal changes() {
    return changes;
  }

  public JobFacts facts() {
    return facts;
  }

  public String id() {
    return facts.id();
  }

  public Optional<Batch> batch() {
    return Optional.ofNullable(submitted).map(Submitted::batch);
  }

  /** Tells whether it is a point that has been handed to the workers of a packed sweep. */
  public boolean isPacked() {
    Submitted in = submitted;
    return in != null && in.batch().spec().isPacked();
  }

  /** Tells whether it will not run until a client hands it to the scheduler. */
  public boolean awaitsSubmission() {
    return !hasEnded() && (submitted == null || snapshot.stranded());
  }

  /** Returns the job's sweep, for as long as the job is not known to have been submitted. */
  Optional<Owner> owner() {
    return owner.filter(sweep -> submitted == null || snapshot.stranded());
  }

  /** Returns the job as its scheduler knows it. It must have been submitted, and not packed. */
  public JobRef ref() {
    Submitted in = Objects.requireNonNull(submitted);
    Optional<String> id = Optional.of(schedulerId()).filter(known -> !known.isEmpty());
    return in.batch().ref(in.index(), id, facts.folder(), facts.shape().resources());
  }

  public String schedulerId() {
    return markers.lastAttempt().map(Start::schedulerId).orElse(schedulerId);
  }

  public Markers markers() {
    return markers;
  }

  SchedulerReport report() {
    return report;
  }

  JobSnapshot snapshot() {
    return snapshot;
  }

  public JobState state() {
    return snapshot.state();
  }

  public String reason() {
    return snapshot.reason();
  }

  public boolean hasStarted() {
    return !markers.attempts().isEmpty();
  }

  public boolean hasEnded() {
    return state().isFinal();
  }

  public Optional<Ending> ending() {
    return snapshot.ending();
  }

  /** Tells whether it cannot start unless somebody steps in. */
  public boolean isStuck() {
    return stuck == Stuck.YES;
  }

  /** Tells whether the scheduler has given a reason against it that has yet to last. */
  boolean mayBeStuck() {
    return stuck == Stuck.PERHAPS;
  }

  boolean isDoubted() {
    return doubted;
  }

  /** Tells whether it was submitted, cancelled or released in the last {@code time}. */
  boolean wasActedOnWithin(Duration time) {
    return lastAction.filter(moment -> moment.since().compareTo(time) < 0).isPresent();
  }

  Duration sinceEnded() {
    return endedAt.since();
  }

  /** Returns how long the latest attempt ran, or has run so far. */
  public Optional<Duration> elapsed() {
    Instant end =
        markers.lastExit().map(Exit::at).or(() -> ending().map(Ending::at)).orElseGet(Instant::now);
    return markers
        .lastAttempt()
        .map(
            start ->
                Duration.ofSeconds(Math.max(0, Duration.between(start.at(), end).toSeconds())));
  }
}
