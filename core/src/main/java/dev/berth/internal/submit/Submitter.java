package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.Resources;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.SubmitOutcome;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands a submission to the scheduler exactly once. Each try leaves its reply in the submission's
 * folder, so a lost reply is read again rather than asked for again. After an unclear one, the job
 * is looked for by name, and only if it is absent twice is there another try.
 */
public final class Submitter {
  private static final Logger LOG = LoggerFactory.getLogger(Submitter.class);
  private static final int MOST_TRIES = 6;
  private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);

  /**
   * What to submit.
   *
   * @param description the name of the file that describes the submission
   * @param reader reads that file, which may be an earlier client's
   */
  public record Request(
      String runId,
      String folder,
      RunFiles files,
      String description,
      Function<String, BatchSpec> reader,
      Optional<String> logPrefix) {}

  /**
   * How it went.
   *
   * @param description the text of the description that is in the folder
   * @param rejection set if nothing was queued
   */
  public record Receipt(String description, Batch batch, Optional<Rejection> rejection) {}

  /**
   * Why nothing was queued.
   *
   * @param forLackOfRoom whether a later or smaller submission may pass
   */
  public record Rejection(String words, boolean forLackOfRoom, boolean withdrawn) {}

  private final ClusterContext cluster;
  private final Duration spacing;
  private Deadline nextTurn;

  public Submitter(ClusterContext cluster) {
    this.cluster = cluster;
    this.spacing = cluster.profile().settingDuration("limits.submitInterval").orElse(Duration.ZERO);
    this.nextTurn = cluster.clock().now();
  }

  /**
   * Submits, or finishes what an earlier client began in the same folder.
   *
   * @throws JobException if the outcome is still unknown when the outage has lasted too long
   */
  public Receipt submit(Host host, Request request) {
    RunStore.SubmitTry attempt;
    try {
      attempt = send(host, request, 1);
    } catch (RunStore.CannotWriteException e) {
      throw e;
    } catch (ClusterException e) {
      throw unknown(request, e);
    }
    BatchSpec spec = request.reader.apply(attempt.description());
    try {
      return settle(cluster.queueHost(spec).orElse(host), request, spec, attempt);
    } catch (ClusterException e) {
      throw unknown(request, e);
    }
  }

  private Receipt settle(Host host, Request request, BatchSpec spec, RunStore.SubmitTry first) {
    Batch unconfirmed = new Batch(spec, request.folder, false, Optional.empty());
    Batch found = new Batch(spec, request.folder, true, Optional.empty());
    Deadline deadline = cluster.clock().in(cluster.duration("outageTimeout"));
    for (RunStore.SubmitTry attempt = first; ; ) {
      if (!attempt.withdrawn().isEmpty()) {
        return new Receipt(
            first.description(),
            unconfirmed,
            Optional.of(new Rejection(attempt.withdrawn(), false, true)));
      }
      if (attempt.adopted() || !spec.scheduler().equals(cluster.scheduler().name())) {
        return new Receipt(first.description(), found, Optional.empty());
      }
      boolean lastTry = attempt.number() - first.number() + 1 >= MOST_TRIES;
      SubmitOutcome outcome =
          attempt
              .reply()
              .map(reply -> cluster.scheduler().readSubmitReply(host, reply))
              .map(read -> withoutDown(read, lastTry))
              .orElse(new SubmitOutcome.Unclear("the submit command was cut short"));
      if (outcome instanceof SubmitOutcome.Accepted accepted) {
        accepted.notices().forEach(line -> cluster.reporter().notice(host.name(), line));
        Batch queued = new Batch(spec, request.folder, true, Optional.of(accepted.schedulerId()));
        return new Receipt(first.description(), queued, Optional.empty());
      }
      // An earlier try that was taken late may be the very job that fills the queue.
      if ((outcome instanceof SubmitOutcome.Unclear || attempt.number() > 1)
          && isQueued(cluster.requireQueueHost(spec), unconfirmed, deadline)) {
        return new Receipt(first.description(), found, Optional.empty());
      }
      if (outcome instanceof SubmitOutcome.Unclear unclear) {
        if (lastTry) {
          throw new ClusterException(unclear.message());
        }
        LOG.info("Submitting {} again after: {}", request.runId, unclear.message());
        attempt = send(host, request, attempt.number() + 1);
      } else {
        Rejection rejection =
            outcome instanceof SubmitOutcome.Full full
                ? new Rejection(full.message(), true, false)
                : new Rejection(((SubmitOutcome.Refused) outcome).message(), false, false);
        return new Receipt(first.description(), unconfirmed, Optional.of(rejection));
      }
    }
  }

  /** A queue that is down is passed over like a full one, and waited for if there is no other. */
  private SubmitOutcome withoutDown(SubmitOutcome outcome, boolean lastTry) {
    if (outcome instanceof SubmitOutcome.Down down) {
      return lastTry || cluster.hosts().names().size() > 1
          ? new SubmitOutcome.Full(down.message())
          : new SubmitOutcome.Unclear(down.message());
    }
    return outcome;
  }

  private RunStore.SubmitTry send(Host host, Request request, int number) {
    cluster.clock().sleep(takeTurn());
    return cluster
        .store()
        .submit(
            host, request.folder, request.files, request.description, number, request.logPrefix);
  }

  private synchronized Duration takeTurn() {
    Duration wait = nextTurn.left();
    nextTurn = cluster.clock().in(wait.plus(spacing));
    return wait;
  }

  /**
   * A controller that wakes from a stall may answer a query before the submit queued ahead of it.
   */
  private boolean isQueued(Host host, Batch batch, Deadline deadline) {
    String subject = "submitting " + batch.spec().jobName();
    cluster.reporter().status(subject, "no clear answer from the scheduler; looking for the job");
    try {
      for (int absences = 0; ; cluster.clock().sleep(BETWEEN_LOOKS)) {
        try {
          Optional<String> id = lookUp(host, batch);
          if (id.isPresent()) {
            cluster.store().putFile(batch.folder() + "/scheduler-id", id.get() + "\n");
            return true;
          }
          if (++absences == 2) {
            return false;
          }
        } catch (ClusterException e) {
          if (deadline.passed() || e instanceof ConnectionException || host.link().isClosed()) {
            throw e;
          }
          absences = 0;
        }
      }
    } finally {
      cluster.reporter().done(subject, "the look-up is over");
    }
  }

  private Optional<String> lookUp(Host host, Batch batch) {
    BatchSpec spec = batch.spec();
    List<JobRef> refs =
        List.of(
            new JobRef(
                spec.jobName(),
                0,
                Optional.empty(),
                batch.folder(),
                batch.folder(),
                spec.created(),
                Resources.none()));
    return named(spec, cluster.scheduler(spec).live(host, refs).stream())
        .or(
            () ->
                cluster
                    .store()
                    .markers(List.of(batch.folder()))
                    .get(0)
                    .lastAttempt()
                    .map(start -> start.schedulerId()))
        .or(() -> named(spec, cluster.scheduler(spec).history(host, refs).stream()));
  }

  private static Optional<String> named(BatchSpec spec, Stream<JobStatus> statuses) {
    return statuses
        .filter(job -> job.jobName().equals(spec.jobName()))
        .map(JobStatus::schedulerId)
        .findFirst();
  }

  private static JobException unknown(Request request, ClusterException cause) {
    return new JobException(
        request.runId,
        "It is not known whether "
            + request.runId
            + " was submitted. Attach to it by that id to find out; with a key, submitting again is safe. "
            + cause.getMessage(),
        cause.getCause() instanceof InterruptedException ? cause.getCause() : cause);
  }
}
