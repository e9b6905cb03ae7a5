package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.spi.Explanation;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Finds out that waiting for a job cannot help. */
public final class UnschedulableCheck {
  private static final Duration USUAL_WAIT = Duration.ofSeconds(10);
  private static final Duration GOOD_ANSWER_LASTS = Duration.ofMinutes(10);
  private static final Duration BAD_ANSWER_LASTS = Duration.ofSeconds(30);

  private record Query(CompletableFuture<Explanation> answer, Deadline asked) {
    Optional<String> whyHopeless() {
      return answer.isDone() && !answer.isCompletedExceptionally()
          ? Optional.of(answer.join()).filter(Explanation::hopeless).map(Explanation::text)
          : Optional.empty();
    }

    boolean isStale() {
      boolean good = whyHopeless().isEmpty() && !answer.isCompletedExceptionally();
      return asked.since().compareTo(good ? GOOD_ANSWER_LASTS : BAD_ANSWER_LASTS) > 0;
    }
  }

  private final ClusterContext cluster;
  private final Map<Object, Query> queries = new HashMap<>();

  public UnschedulableCheck(ClusterContext cluster) {
    this.cluster = cluster;
  }

  void throwIfStuck(JobTracker job) {
    Optional<String> why = job.hasEnded() ? Optional.empty() : whyStuck(job);
    if (why.isPresent()) {
      throw job.facts().error(why.get());
    }
  }

  private Optional<String> whyStuck(JobTracker job) {
    Optional<BatchSpec> batch = job.batch().map(Batch::spec);
    if (batch.isEmpty() || job.awaitsSubmission()) {
      return job.owner()
          .flatMap(JobTracker.Owner::whyNotSubmitted)
          .map(why -> "cannot be submitted. " + why);
    }
    if (job.snapshot().unsettled() && cluster.cannotHearOf(batch.get())) {
      return Optional.of(
          "was stopped, and only its scheduler knows why. " + cluster.outOfReach(batch.get()));
    }
    Optional<String> hopeless = whyHopeless(job);
    if (hopeless.isPresent() || !job.isStuck()) {
      return hopeless.map(
          "cannot start. %s It stays in the queue until you cancel() it."::formatted);
    }
    return Optional.of(
        "cannot start: "
            + job.reason()
            + (job.state() == JobState.HELD
                ? ". It stays in the queue: mend that and call releaseHold(), or cancel() it."
                : ". It stays in the queue until you cancel() it; explain() says more."));
  }

  /**
   * Says why no node can ever run the job, where the scheduler would let it wait for ever. That is
   * a costly query, so it is made once for all like requests. This never waits, so call it again.
   */
  public Optional<String> whyHopeless(JobTracker job) {
    Optional<Batch> batch = job.batch();
    if (!cluster.scheduler().queuesHopelessJobs()
        || batch.isEmpty()
        || job.state() != JobState.PENDING
        || job.hasStarted()
        || job.wasActedOnWithin(USUAL_WAIT)) {
      return Optional.empty();
    }
    JobFacts facts = job.facts();
    boolean onlyResourcesCount =
        facts.hasWrapper() && !job.isPacked() && facts.shape().after().isEmpty();
    Object request = onlyResourcesCount ? facts.shape().resources() : batch.get().folder();
    synchronized (queries) {
      queries.values().removeIf(Query::isStale);
      Optional<String> shared = queries.computeIfAbsent(request, unused -> ask(job)).whyHopeless();
      // The jobs of one submit file can differ, so bad news of one holds for no other.
      return shared.isPresent() && !facts.hasWrapper()
          ? queries.computeIfAbsent(job.id(), id -> ask(job)).whyHopeless()
          : shared;
    }
  }

  private Query ask(JobTracker job) {
    return new Query(
        Threads.supply(() -> JobExplainer.askScheduler(cluster, job)), cluster.clock().now());
  }
}
