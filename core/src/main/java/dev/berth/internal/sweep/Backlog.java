package dev.berth.internal.sweep;

import dev.berth.JobState;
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
  private final List<PointTry> waiting = new ArrayList<>();
  private final Map<String, List<JobTracker>> liveByBatch = new HashMap<>();

  Backlog(List<PointTry> latest) {
    for (PointTry point : latest) {
      JobTracker job = point.job();
      if (point.waits()) {
        waiting.add(point);
      } else if (!job.hasEnded()) {
        liveByBatch
            .computeIfAbsent(job.batch().orElseThrow().folder(), key -> new ArrayList<>())
            .add(job);
      }
    }
  }

  /** Returns the jobs that the scheduler does not have, in grid order. */
  List<PointTry> waiting() {
    return waiting;
  }

  /** Returns how many jobs are in any queue. For packed points, those are their workers. */
  int live() {
    return live(batch -> true);
  }

  /** Returns how many jobs are in the batches that pass a test. */
  int live(Predicate<BatchSpec> counted) {
    return liveByBatch.values().stream()
        .filter(jobs -> counted.test(spec(jobs)))
        .mapToInt(jobs -> Math.min(jobs.size(), spec(jobs).jobs()))
        .sum();
  }

  /** Returns how many queued jobs are ready to take the next free node. */
  int pending() {
    return (int)
        liveByBatch.values().stream().flatMap(List::stream).filter(Backlog::isReady).count();
  }

  /** Returns how many of the queued jobs could run at once. */
  int parallelism() {
    return liveByBatch.values().stream().mapToInt(Backlog::parallelism).sum();
  }

  private static int parallelism(List<JobTracker> batch) {
    return Math.min(batch.size(), spec(batch).maxParallel().orElse(Integer.MAX_VALUE));
  }

  /** Says why a job cannot start, if such jobs are all there is or use up maxParallel. */
  Optional<String> whyBlocked(UnschedulableCheck unschedulable) {
    if (liveByBatch.values().stream()
        .flatMap(List::stream)
        .anyMatch(job -> job.state() == JobState.RUNNING)) {
      return Optional.empty();
    }
    Optional<String> why = Optional.empty();
    for (List<JobTracker> batch : liveByBatch.values()) {
      List<JobTracker> stuck = batch.stream().filter(JobTracker::isStuck).toList();
      why =
          stuck.size() >= parallelism(batch)
              ? Optional.of(cannotStart(stuck.get(0), stuck.get(0).reason() + "."))
              : batch.stream()
                  .filter(Backlog::isReady)
                  .findFirst()
                  .flatMap(
                      job -> unschedulable.whyHopeless(job).map(text -> cannotStart(job, text)));
      if (why.isEmpty()) {
        break;
      }
    }
    return why;
  }

  private static boolean isReady(JobTracker job) {
    return job.state() == JobState.PENDING && !job.isStuck();
  }

  private static BatchSpec spec(List<JobTracker> batch) {
    return batch.get(0).batch().orElseThrow().spec();
  }

  private static String cannotStart(JobTracker job, String why) {
    return "Its point " + job.facts().name() + " cannot start: " + why;
  }
}
