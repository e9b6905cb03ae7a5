package dev.berth.internal.simulation;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;

import dev.berth.JobState;
import dev.berth.internal.simulation.Wrapper.Attempt;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Submission;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Starts, ends and requeues jobs by Slurm's rules, and can say how each stood in the past. */
final class SimulatedQueue {
  private record Change(Duration at, JobStatus status) {}

  private static final Duration TIME_TO_START = Duration.ofSeconds(2);

  int slots = 1000;

  /** How long the queue lists a job after its end, as Slurm's MinJobAge. */
  Duration keepsEndedJobs = Duration.ofSeconds(30);

  /** Gives an attempt of a job, by Berth's id for the job and the attempt's number. */
  BiFunction<String, Integer, Attempt> script =
      (id, number) -> new Attempt(Duration.ofSeconds(30), SUCCEEDED);

  int mostRunning;
  int mostLive;

  private final TestClock clock;
  private final Map<String, List<Task>> byName = new HashMap<>();
  private final Map<String, Task> listed = new LinkedHashMap<>();
  private final Set<Task> pending = new LinkedHashSet<>();
  private int running;

  SimulatedQueue(TestClock clock) {
    this.clock = clock;
  }

  /** A job, or one job of an array. */
  final class Task {
    final String schedulerId;
    private final Submission submission;
    private final int index;
    private final Wrapper wrapper;
    private final List<Change> changes = new ArrayList<>();
    private final List<Change> records = new ArrayList<>();
    private JobState state;

    private Task(Submission submission, int index, String schedulerId, Wrapper wrapper) {
      this.submission = submission;
      this.index = index;
      this.schedulerId = schedulerId;
      this.wrapper = wrapper;
    }

    private Change change(JobState to, String reason, OptionalInt code, boolean stuck) {
      return new Change(
          clock.elapsed(),
          new JobStatus(submission.jobName(), index, schedulerId, to, reason, "", code, stuck));
    }

    /** Sets what the queue says of the job from now on. */
    void become(JobState to, String reason, boolean stuck) {
      enter(change(to, reason, OptionalInt.empty(), stuck));
    }

    private void enter(Change change) {
      running -= state == RUNNING ? 1 : 0;
      state = change.status.state();
      running += state == RUNNING ? 1 : 0;
      changes.add(change);
      if (state == PENDING) {
        pending.add(this);
      } else {
        pending.remove(this);
      }
      mostRunning = Math.max(mostRunning, running);
      mostLive = Math.max(mostLive, live());
      if (state != RUNNING) {
        scheduleSoon();
      }
    }

    private void start() {
      become(RUNNING, "", false);
      if (!wrapper.start(schedulerId)) {
        finish(FAILED, OptionalInt.of(1));
        return;
      }
      Attempt attempt = script.apply(wrapper.id, wrapper.attempts());
      clock.after(
          attempt.time(),
          () -> {
            if (state == RUNNING) {
              end(attempt.ending());
            }
          });
    }

    private void end(JobState ending) {
      boolean resumable = submission.resume().isPresent();
      if (wrapper.end(ending) || (resumable && (ending == PREEMPTED || ending == NODE_FAILED))) {
        // Slurm calls every requeue a preemption, unless the node failed.
        records.add(
            change(ending == NODE_FAILED ? ending : PREEMPTED, "", OptionalInt.empty(), false));
        become(PENDING, "", false);
      } else if (ending == SUCCEEDED || ending == FAILED) {
        finish(ending, OptionalInt.of(ending == FAILED ? Wrapper.FAILURE : 0));
      } else if (ending == TIMED_OUT && resumable) {
        finish(FAILED, OptionalInt.of(143));
      } else {
        finish(ending, OptionalInt.empty());
      }
    }

    void cancel() {
      if (state == RUNNING) {
        end(CANCELLED);
      } else if (!state.isFinal()) {
        finish(CANCELLED, OptionalInt.empty());
      }
    }

    private void finish(JobState ending, OptionalInt code) {
      Change last = change(ending, ending == CANCELLED ? "by ada" : "", code, false);
      records.add(last);
      enter(last);
      clock.after(keepsEndedJobs, () -> listed.remove(schedulerId));
    }

    private Optional<JobStatus> statusAt(Duration moment) {
      return upTo(changes, moment).reduce((earlier, later) -> later);
    }

    /** Returns the records of the attempts that were over, and then that of one that was not. */
    Stream<JobStatus> recordsAt(Duration moment) {
      return Stream.concat(
          upTo(records, moment),
          statusAt(moment).filter(status -> !status.state().isFinal()).stream());
    }

    private static Stream<JobStatus> upTo(List<Change> changes, Duration moment) {
      return changes.stream()
          .filter(change -> change.at.compareTo(moment) <= 0)
          .map(Change::status);
    }
  }

  void add(Submission submission, int index, String schedulerId, Wrapper wrapper) {
    Task task = new Task(submission, index, schedulerId, wrapper);
    byName.computeIfAbsent(submission.jobName(), name -> new ArrayList<>()).add(task);
    listed.put(schedulerId, task);
    task.become(PENDING, "", false);
  }

  private boolean scheduling;

  /** Call it after raising {@link #slots}. */
  void scheduleSoon() {
    if (!scheduling) {
      scheduling = true;
      clock.after(TIME_TO_START, this::schedule);
    }
  }

  private void schedule() {
    scheduling = false;
    for (Task task : List.copyOf(pending)) {
      if (running < slots && isUnderThrottle(task.submission)) {
        task.start();
      }
    }
  }

  private boolean isUnderThrottle(Submission array) {
    return array.maxParallel().isEmpty()
        || named(array.jobName()).stream().filter(task -> task.state == RUNNING).count()
            < array.maxParallel().getAsInt();
  }

  /** Returns how many jobs wait or run. */
  int live() {
    return pending.size() + running;
  }

  List<Task> named(String jobName) {
    return byName.getOrDefault(jobName, List.of());
  }

  Optional<Task> find(String schedulerId) {
    return Optional.ofNullable(listed.get(schedulerId));
  }

  List<JobStatus> listAt(Duration moment) {
    return listed.values().stream().flatMap(task -> task.statusAt(moment).stream()).toList();
  }
}
