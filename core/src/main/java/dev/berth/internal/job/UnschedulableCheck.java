package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.spi.Explanation;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Finds out that a job can never start, where the scheduler would let it wait for ever. Asking is
 * costly, so it is done only for a job that somebody waits for, and once for all like requests.
 */
public final class UnschedulableCheck {
  private static final Duration USUAL_WAIT = Duration.ofSeconds(10);
  private static final Duration HOPE_LASTS = Duration.ofMinutes(10);
  private static final Duration DESPAIR_LASTS = Duration.ofSeconds(30);

  private record Inquiry(CompletableFuture<Explanation> answer, Deadline asked) {
    Optional<String> whyHopeless() {
      return answer.isDone() && !answer.isCompletedExceptionally()
          ? Optional.of(answer.join()).filter(Explanation::hopeless).map(Explanation::text)
          : Optional.empty();
    }

    boolean isStale() {
      boolean hopeful = whyHopeless().isEmpty() && !answer.isCompletedExceptionally();
      return asked.since().compareTo(hopeful ? HOPE_LASTS : DESPAIR_LASTS) > 0;
    }
  }

  private final ClusterContext cluster;
  private final Map<Object, Inquiry> inquiries = new HashMap<>();

  UnschedulableCheck(ClusterContext cluster) {
    this.cluster = cluster;
  }

  /** Returns the cause and the mend, once they are known. It never waits, so call it again. */
  public Optional<String> whyHopeless(JobTracker job) {
    Optional<Batch> batch = job.batch();
    if (!cluster.scheduler().queuesHopelessJobs()
        || batch.isEmpty()
        || job.state() != JobState.PENDING
        || !job.markers().attempts().isEmpty()
        || job.sincePlaced().compareTo(USUAL_WAIT) < 0) {
      return Optional.empty();
    }
    Object request = request(job.facts(), batch.get());
    synchronized (inquiries) {
      inquiries.values().removeIf(Inquiry::isStale);
      Optional<String> shared =
          inquiries.computeIfAbsent(request, unused -> ask(job, batch.get())).whyHopeless();
      // The jobs of one submit file can differ, so bad news of one holds for no other.
      return shared.isPresent() && job.facts().kind() == Kind.SCRIPT
          ? inquiries.computeIfAbsent(job.facts().id(), id -> ask(job, batch.get())).whyHopeless()
          : shared;
    }
  }

  /** Returns something that is equal for jobs whose prospects are. */
  private static Object request(JobFacts job, Batch batch) {
    if (job.kind() == Kind.SCRIPT) {
      return batch.folder();
    }
    return job.shape().after().isEmpty() ? job.shape().resources() : batch.folder();
  }

  private Inquiry ask(JobTracker job, Batch batch) {
    return new Inquiry(
        Threads.supply(
            () ->
                cluster
                    .scheduler(job)
                    .explain(cluster.requireQueueHost(batch.spec()), job.ref().orElseThrow())),
        cluster.clock().now());
  }
}
