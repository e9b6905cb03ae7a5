package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.ConfiguredJobLimit;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.RunStore.CannotWriteException;
import dev.berth.internal.rundir.RunStore.SubmitTry;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import dev.berth.spi.SubmitOutcome;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands a batch to the scheduler exactly once. Every job, allocation, script and sweep goes this
 * way. Each try leaves its reply in the batch's folder, so a lost reply is read again and not asked
 * for again. After an unclear reply the job is looked for by name, and there is another try only if
 * it is absent twice.
 */
public final class Submitter {
  private static final Logger LOG = LoggerFactory.getLogger(Submitter.class);
  private static final int MOST_TRIES = 6;
  private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);

  /** What became of a batch. */
  public enum Result {
    QUEUED,
    /** Its folder says that it will not be submitted. */
    WITHDRAWN,
    /** It is not queued, and a later or smaller batch may pass. */
    FULL,
    REFUSED
  }

  /**
   * How a call went.
   *
   * @param run as the folder records it
   * @param own false if another client's batch was in the folder first
   * @param words the scheduler's, if the result is {@code FULL} or {@code REFUSED}
   */
  public record Receipt(RunSpec run, Batch batch, boolean own, Result result, String words) {
    public String refusal(Host host) {
      String what =
          switch (run.kind()) {
            case ALLOCATION -> "the allocation";
            case SWEEP -> "sweep \"" + run.name() + "\"";
            default -> "job \"" + run.name() + "\"";
          };
      return "%s refused %s on %s: %s"
          .formatted(batch.spec().scheduler(), what, host.name(), words.strip());
    }
  }

  private final ClusterContext cluster;
  private final ConfiguredJobLimit limit;
  private final Function<After, Dependencies> dependencies;
  private final Duration spacing;
  private final Map<String, Integer> maxArraySizes = new ConcurrentHashMap<>();
  private Deadline nextTurn;

  /** {@code dependencies} finds the jobs with these ids, of whatever kind. */
  public Submitter(
      ClusterContext cluster,
      ConfiguredJobLimit limit,
      Function<After, Dependencies> dependencies) {
    this.dependencies = dependencies;
    this.cluster = cluster;
    this.limit = limit;
    this.spacing = cluster.profile().settingDuration("limits.submitInterval").orElse(Duration.ZERO);
    this.nextTurn = cluster.clock().now();
  }

  public ConfiguredJobLimit limit() {
    return limit;
  }

  public Dependencies dependencies(After ids) {
    return dependencies.apply(ids);
  }

  public int maxArraySize(Host host) {
    return maxArraySizes.computeIfAbsent(
        host.name(), name -> Math.max(1, cluster.scheduler().maxArraySize(host)));
  }

  /**
   * Submits, or finishes what an earlier client began in the same folder.
   *
   * @throws JobException if the outcome is still unknown when an outage has lasted too long
   */
  public Receipt submit(Host host, BatchRequest request, Dependencies after) {
    Scheduler scheduler = cluster.scheduler(host);
    BatchSpec batch = request.newBatch(scheduler, host, cluster.address(host).text());
    RunFiles files =
        request.allFiles(scheduler, ScriptSubmissions.site(host, request.run()), batch, after);
    if (after.failure().isPresent()) {
      Markers.Ending ending = after.failure().get();
      files.add("result", ending.text() + "\n").add("withdrawn", ending.reason() + "\n");
    }
    return submit(host, request, batch, files);
  }

  /** Finds out the fate of a batch whose folder exists, and submits it if nobody has. */
  public Receipt finish(Host host, BatchRequest request, BatchSpec batch) {
    return submit(host, request, batch, new RunFiles());
  }

  private Receipt submit(Host host, BatchRequest request, BatchSpec own, RunFiles files) {
    SubmitTry first;
    try {
      first = send(host, request, files, 1);
    } catch (CannotWriteException e) {
      throw e;
    } catch (ClusterException e) {
      throw unknown(request, e);
    }
    RunSpec run = request.read(first.description());
    BatchSpec spec = run.batch().orElseThrow(() -> SubmitWarnings.keyTaken(run));
    try {
      Receipt receipt =
          settle(cluster.queueHost(spec).orElse(host), request, run, spec.equals(own), first);
      if (receipt.result == Result.QUEUED) {
        limit.took(host, spec.jobName(), spec.jobs());
      }
      return receipt;
    } catch (ClusterException e) {
      throw unknown(request, e);
    }
  }

  private Receipt settle(
      Host host, BatchRequest request, RunSpec run, boolean own, SubmitTry first) {
    BatchSpec spec = run.batch().orElseThrow();
    Batch unconfirmed = new Batch(spec, request.folder(), false, Optional.empty());
    Function<Optional<String>, Receipt> queued =
        id -> new Receipt(run, new Batch(spec, request.folder(), true, id), own, Result.QUEUED, "");
    Deadline deadline = cluster.clock().in(cluster.duration("outageTimeout"));
    for (SubmitTry last = first; ; last = send(host, request, new RunFiles(), last.number() + 1)) {
      if (!last.withdrawn().isEmpty()) {
        return new Receipt(run, unconfirmed, own, Result.WITHDRAWN, "");
      }
      if (last.adopted() || !cluster.isOwnScheduler(spec)) {
        return queued.apply(Optional.empty());
      }
      boolean noMoreTries = last.number() - first.number() + 1 >= MOST_TRIES;
      SubmitOutcome outcome = outcome(host, last, noMoreTries);
      if (outcome instanceof SubmitOutcome.Accepted accepted) {
        accepted.notices().forEach(line -> cluster.notice(host.name(), line));
        return queued.apply(Optional.of(accepted.schedulerId()));
      }
      // An earlier try that was taken late may be the very job that fills the queue.
      if ((outcome instanceof SubmitOutcome.Unclear || last.number() > 1)
          && isQueued(cluster.requireQueueHost(spec), unconfirmed, deadline)) {
        return queued.apply(Optional.empty());
      }
      if (outcome instanceof SubmitOutcome.Full full) {
        return new Receipt(run, unconfirmed, own, Result.FULL, full.message());
      }
      if (outcome instanceof SubmitOutcome.Refused refused) {
        return new Receipt(run, unconfirmed, own, Result.REFUSED, refused.message());
      }
      String words = ((SubmitOutcome.Unclear) outcome).message();
      if (noMoreTries) {
        throw new ClusterException(words);
      }
      LOG.info("Submitting {} again after: {}", run.id(), words);
    }
  }

  /** A queue that is down is passed over like a full one, and waited for if there is no other. */
  private SubmitOutcome outcome(Host host, SubmitTry last, boolean noMoreTries) {
    SubmitOutcome outcome =
        last.reply()
            .map(reply -> cluster.scheduler().readSubmitReply(host, reply))
            .orElse(new SubmitOutcome.Unclear("the submit command was cut short"));
    if (outcome instanceof SubmitOutcome.Down down) {
      return noMoreTries || cluster.hosts().names().size() > 1
          ? new SubmitOutcome.Full(down.message())
          : new SubmitOutcome.Unclear(down.message());
    }
    return outcome;
  }

  private SubmitTry send(Host host, BatchRequest request, RunFiles files, int number) {
    cluster.clock().sleep(takeTurn());
    RunStore store = cluster.store();
    Optional<String> logs = request.shape().logPrefix();
    return store.submit(host, request.folder(), files, request.description(), number, logs);
  }

  private synchronized Duration takeTurn() {
    Duration wait = nextTurn.left();
    nextTurn = cluster.clock().in(wait.plus(spacing));
    return wait;
  }

  /** Looks twice, since a stalled controller may answer a query before the submit ahead of it. */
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
        } catch (ConnectionException | AbortedException e) {
          throw e;
        } catch (ClusterException e) {
          if (deadline.passed()) {
            throw e;
          }
          absences = 0;
        }
      }
    } finally {
      cluster.reporter().done(subject, "the look-up is over");
    }
  }

  /** Looks in the queue, then for a start marker, and then in the accounting records. */
  private Optional<String> lookUp(Host host, Batch batch) {
    Scheduler scheduler = cluster.scheduler(batch.spec());
    List<JobRef> refs = List.of(batch.ref());
    Supplier<Markers> markers = () -> cluster.store().markers(List.of(batch.folder())).get(0);
    return idIn(scheduler.live(host, refs), batch)
        .or(() -> markers.get().lastAttempt().map(Markers.Start::schedulerId))
        .or(() -> idIn(scheduler.history(host, refs), batch));
  }

  private static Optional<String> idIn(List<JobStatus> statuses, Batch batch) {
    return statuses.stream()
        .filter(job -> job.jobName().equals(batch.spec().jobName()))
        .map(JobStatus::schedulerId)
        .findFirst();
  }

  private static JobException unknown(BatchRequest request, ClusterException cause) {
    return cutShort(
        request.run(),
        "It is not known whether %s was submitted. Attach to it by that id to find out; with a key, submitting again is safe.",
        cause);
  }

  /** Returns the error for a submit that may have been made. {@code %s} stands for the run's id. */
  public static JobException cutShort(RunSpec run, String words, ClusterException cause) {
    return new JobException(
        run.id(),
        words.formatted(run.id()) + " " + cause.getMessage(),
        cause.getCause() instanceof InterruptedException ? cause.getCause() : cause);
  }
}
