package dev.berth.internal.job;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.SUSPENDED;
import static dev.berth.JobState.TIMED_OUT;

import dev.berth.JobState;
import dev.berth.StateEvent;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Start;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns what is learnt of one job into {@link StateEvent}s. States that came and went between two
 * polls are restored from the markers. It is silent until it is started, so that reading an old run
 * reports nothing. The job's lock guards it.
 */
final class StateChanges {
  private static final Set<JobState> ONLY_AFTER_RUNNING =
      Set.of(SUCCEEDED, TIMED_OUT, OUT_OF_MEMORY, PREEMPTED);

  private record Change(String id, JobState state, Instant time) implements StateEvent {
    @Override
    public String toString() {
      return id + " " + state + " at " + time;
    }
  }

  private final JobTracker job;
  private Consumer<StateEvent> sink = event -> {};

  /** The state as listeners know it, or null before the start. */
  private @Nullable JobState known;

  private @Nullable Instant lastEvent;
  private int knownAttempts;

  /** Whether RUNNING is the scheduler's word, and that attempt's marker has yet to show. */
  private boolean markerIsDue;

  StateChanges(JobTracker job) {
    this.job = job;
  }

  void sendTo(Consumer<StateEvent> newSink) {
    sink = newSink;
  }

  /** Starts with the submission, also if another thread has just attached to the job. */
  void startAtSubmission() {
    if (lastEvent == null) {
      known = null;
      knownAttempts = 0;
      report(PENDING, job.batch().map(batch -> batch.spec().created()).orElseGet(Instant::now));
      update();
    }
  }

  /** Starts with the next change, unless it has started. */
  void startNow() {
    if (known == null) {
      known = job.state();
      knownAttempts = job.markers().attempts().size();
      markerIsDue = runs() && !job.hasStarted();
    }
  }

  void update() {
    if (known == null || known.isFinal()) {
      return;
    }
    reportAttempts();
    job.ending().ifPresentOrElse(this::reportEnding, this::reportLiveState);
  }

  private void reportAttempts() {
    List<Start> attempts = job.markers().attempts();
    for (; knownAttempts < attempts.size(); knownAttempts++) {
      Instant start = attempts.get(knownAttempts).at();
      if (!markerIsDue) {
        Optional<Exit> requeue =
            knownAttempts > 0 && runs() ? attempts.get(knownAttempts - 1).exit() : Optional.empty();
        report(PENDING, requeue.map(Exit::at).orElse(start));
        report(RUNNING, start);
      }
      markerIsDue = false;
    }
  }

  private void reportLiveState() {
    JobState state = job.state();
    if (state == known || !isConfirmed(state)) {
      return;
    }
    Instant now = Instant.now();
    if (state == RUNNING && known == HELD) {
      report(PENDING, now);
    }
    boolean starts = state == RUNNING && !runs();
    report(state, state == PENDING && runs() ? lastExit().orElse(now) : now);
    markerIsDue |= starts;
  }

  /**
   * With no word from the scheduler, as just after a cancel, a job's state falls back to PENDING or
   * RUNNING by its markers. That is no change, unless they show a requeue.
   */
  private boolean isConfirmed(JobState state) {
    // A job with no attempt left does not wait to run again, whatever a stale answer says.
    if (state == PENDING && knownAttempts >= job.facts().shape().maxAttempts()) {
      return false;
    }
    return job.report().status().filter(status -> status.state() == state).isPresent()
        || (state == PENDING && lastExit().isPresent() && !job.snapshot().unsettled());
  }

  private void reportEnding(Ending ending) {
    JobState state = ending.state();
    boolean ran =
        ONLY_AFTER_RUNNING.contains(state) || (state == FAILED && ending.exitCode().isPresent());
    // A user's own script has no markers, so only its ending shows that it ran.
    if (ran && !job.hasStarted() && !runs()) {
      report(PENDING, ending.at());
      report(RUNNING, ending.at());
    }
    List<JobState> causes = ending.causes();
    // The last attempt has a cause of its own if the job was cancelled while it waited for another.
    if (state == CANCELLED && runs() && !causes.isEmpty() && !causes.contains(CANCELLED)) {
      lastExit().ifPresent(time -> report(PENDING, time));
    }
    report(state, ending.at());
  }

  private boolean runs() {
    return known == RUNNING || known == SUSPENDED;
  }

  private Optional<Instant> lastExit() {
    return job.markers().lastExit().map(Exit::at);
  }

  private void report(JobState state, Instant time) {
    if (state != known) {
      known = state;
      markerIsDue &= runs();
      // The times come from two machines, and a marker's has whole seconds.
      lastEvent = lastEvent == null || time.isAfter(lastEvent) ? time : lastEvent;
      sink.accept(new Change(job.id(), state, lastEvent));
    }
  }
}
