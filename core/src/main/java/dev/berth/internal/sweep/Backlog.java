package dev.berth.internal.sweep;

import dev.berth.JobState;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.UnschedulableCheck;
import dev.berth.internal.rundir.BatchSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** What a sweep has left to do at one moment: the jobs that wait here, and those in a queue. */
final class Backlog {
  private static final class Queued {
    final Batch batch;
    int live;
    int pending;
    int running;
    int stuck;
    Optional<JobTracker> firstStuck = Optional.empty();
    Optional<JobTracker> firstPending = Optional.empty();

    Queued(Batch batch) {
      this.batch = batch;
    }

    int parallelism() {
      return Math.min(live, batch.spec().maxParallel().orElse(live));
    }

    Optional<String> whyBlocked(UnschedulableCheck unschedulable) {
      return stuck >= parallelism()
          ? firstStuck.map(job -> cannotStart(job, job.reason() + "."))
          : firstPending.flatMap(
              job -> unschedulable.whyHopeless(job).map(why -> cannotStart(job, why)));
    }

    private static String cannotStart(JobTracker job, String why) {
      return "Its point " + job.facts().name() + " cannot start: " + why;
    }
  }

  private final List<PointTry> waiting = new ArrayList<>();
  private final Map<String, Queued> batches = new HashMap<>();

  Backlog(List<PointTry> tries) {
    for (PointTry entry : tries) {
      JobTracker job = entry.job();
      JobState state = job.state();
      if (state.isFinal()) {
        continue;
      }
      Optional<Batch> batch = job.batch();
      if (batch.isEmpty()) {
        waiting.add(entry);
        continue;
      }
      Queued in = batches.computeIfAbsent(batch.get().folder(), key -> new Queued(batch.get()));
      in.live++;
      if (job.isStuck()) {
        in.stuck++;
        in.firstStuck = in.firstStuck.or(() -> Optional.of(job));
      } else if (state == JobState.PENDING) {
        in.pending++;
        in.firstPending = in.firstPending.or(() -> Optional.of(job));
      } else if (state == JobState.RUNNING) {
        in.running++;
      }
    }
  }

  /** Returns the jobs that the scheduler does not have, in grid order. */
  List<PointTry> waiting() {
    return waiting;
  }

  /** Returns how many jobs are in any queue. */
  int live() {
    return batches.values().stream().mapToInt(in -> in.live).sum();
  }

  /** Returns how many jobs are in the batches that pass a test. */
  int live(Predicate<BatchSpec> counted) {
    return batches.values().stream()
        .filter(in -> counted.test(in.batch.spec()))
        .mapToInt(in -> in.live)
        .sum();
  }

  /** Returns how many queued jobs are ready to take the next free node. */
  int pending() {
    return batches.values().stream().mapToInt(in -> in.pending).sum();
  }

  /** Returns how many of the queued jobs could run at once. */
  int parallelism() {
    return batches.values().stream().mapToInt(Queued::parallelism).sum();
  }

  /** Says why a job cannot start, if such jobs are all there is or use up maxParallel. */
  Optional<String> whyBlocked(UnschedulableCheck unschedulable) {
    boolean blocked =
        batches.values().stream().allMatch(in -> in.running == 0)
            && batches.values().stream().allMatch(in -> in.whyBlocked(unschedulable).isPresent());
    return batches.values().stream()
        .findFirst()
        .filter(in -> blocked)
        .flatMap(in -> in.whyBlocked(unschedulable));
  }
}
