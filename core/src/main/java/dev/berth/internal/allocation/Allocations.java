package dev.berth.internal.allocation;

import dev.berth.ClusterException;
import dev.berth.JobException;
import dev.berth.Resources;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.command.Commands;
import dev.berth.internal.job.Cancellation;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.job.UnschedulableCheck;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.RunStore.Note;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.PromptPermit;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The allocations of one cluster, and the duty to release those that were made here. */
public final class Allocations {
  private static final Logger LOG = LoggerFactory.getLogger(Allocations.class);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final Submissions submissions;
  private final UnschedulableCheck unschedulable;
  private final Set<NodeSession> open = ConcurrentHashMap.newKeySet();
  private final Set<JobTracker> owned = ConcurrentHashMap.newKeySet();
  private final Set<String> submitting = new HashSet<>();
  private volatile boolean closed;

  public Allocations(ClusterContext cluster, JobMonitor monitor, Submissions submissions) {
    this.cluster = cluster;
    this.monitor = monitor;
    this.submissions = submissions;
    this.unschedulable = new UnschedulableCheck(cluster);
  }

  /** Waits for the node, and withdraws the request if anything ends the wait. */
  public NodeSession allocate(Resources resources) {
    NodeSession session = request(resources);
    boolean granted = false;
    try {
      session.awaitReady(Deadline.FOREVER);
      granted = true;
      return session;
    } finally {
      if (!granted) {
        Waits.despiteInterrupt(
            () -> Waits.isDoneWithin(Threads.run(() -> withdraw(session)), PATIENCE));
      }
    }
  }

  public NodeSession request(Resources resources) {
    BatchRequest request = Holder.request(cluster.site(), resources);
    PromptPermit permit = new PromptPermit();
    // Were the caller's thread stopped in the middle of a submit, nobody would know of the job.
    CompletableFuture<NodeSession> submitted = Threads.onBehalf(permit, () -> submit(request));
    boolean handedOver = false;
    try (permit) {
      NodeSession session = Waits.get(submitted);
      if (closed) {
        throw Commands.clusterClosed();
      }
      handedOver = true;
      return session;
    } finally {
      if (!handedOver) {
        CompletableFuture<Void> unused =
            submitted.thenAcceptAsync(this::withdraw, Threads::execute);
      }
    }
  }

  private NodeSession submit(BatchRequest request) {
    beginSubmit(request.run().id());
    try {
      JobTracker job = submissions.submit(request);
      owned.add(job);
      job.observe(() -> job.ending().ifPresent(ending -> owned.remove(job)));
      return open(job);
    } catch (JobException outcomeUnknown) {
      Threads.execute(() -> markCancelled(request.run().id()));
      throw outcomeUnknown;
    } finally {
      endSubmit(request.run().id());
    }
  }

  /** Makes a holder that may have been queued leave as soon as it starts. */
  private void markCancelled(String id) {
    Note note =
        new Note(
            id, RunStore.folder(cluster.site(), id), "by Berth, since its request was given up");
    try {
      cluster.store().putMarkers("cancelled", List.of(note));
    } catch (ClusterException e) {
      LOG.warn(
          "Allocation {} may be queued, and then ends at its idle timeout: {}", id, e.getMessage());
    }
  }

  /** Other threads go on while the JVM exits, and nobody would release what they submit. */
  private synchronized void beginSubmit(String id) {
    if (closed) {
      throw Commands.clusterClosed();
    }
    submitting.add(id);
  }

  private synchronized void endSubmit(String id) {
    submitting.remove(id);
    notifyAll();
  }

  public NodeSession attach(JobTracker job) {
    if (!job.facts().isAllocation()) {
      throw job.facts().error("is not an allocation. Attach to it with job(id).");
    }
    return open(job);
  }

  /** Tells whether an allocation is in this work directory, and is neither over nor ending. */
  public boolean isHeld(String id) {
    RunLoader loader = new RunLoader(cluster, monitor);
    List<JobTracker> jobs =
        loader.openAll(List.of(id)).stream().flatMap(run -> loader.jobs(run).stream()).toList();
    loader.catchUp(jobs);
    return jobs.stream().anyMatch(job -> !NodeSession.isEnding(job));
  }

  private NodeSession open(JobTracker job) {
    NodeSession session = new NodeSession(cluster, monitor, unschedulable, job);
    open.add(session);
    session.whenOver(() -> open.remove(session));
    return session;
  }

  public void detach(NodeSession session) {
    JobTracker job = session.job();
    if (job.hasEnded()) {
      throw session.ended();
    }
    Note note = new Note(job.id(), job.facts().folder(), "detached");
    cluster.store().putMarkers("detached", List.of(note));
    owned.remove(job);
  }

  /** Drops the link to an allocation that goes on. */
  public void letGo(NodeSession session) {
    String text = "This handle is closed. Attach again with allocation(\"%s\").";
    session.letGo(new JobException(session.id(), text.formatted(session.id()), null));
  }

  public void release(NodeSession session) {
    Waits.despiteInterrupt(() -> release(List.of(session.job())));
  }

  private void release(List<JobTracker> jobs) {
    // An open bridge can keep the node after the job has gone.
    for (NodeSession session : open) {
      if (jobs.contains(session.job())) {
        session.letGo(session.job().facts().error("was released. Allocate again."));
      }
    }
    if (jobs.stream().anyMatch(job -> !job.hasEnded())) {
      new Cancellation(cluster, monitor).cancel(jobs);
    }
    jobs.forEach(owned::remove);
  }

  private void withdraw(NodeSession session) {
    try {
      release(session);
    } catch (ClusterException e) {
      LOG.warn(
          "Allocation {} could not be withdrawn, and ends at its idle timeout: {}",
          session.id(),
          e.getMessage());
    }
  }

  /** Releases what was made here and not detached, and lets go of the rest. */
  public void close() {
    closed = true;
    List<String> late = awaitSubmits();
    try {
      release(List.copyOf(owned));
      late.forEach(this::markCancelled);
    } finally {
      open.forEach(this::letGo);
    }
  }

  public boolean isClosed() {
    return closed;
  }

  /** Returns the ids of the submits that are still under way. */
  private synchronized List<String> awaitSubmits() {
    Deadline deadline = Deadline.in(PATIENCE);
    while (!submitting.isEmpty() && !deadline.passed()) {
      Waits.on(this, deadline.left());
    }
    return List.copyOf(submitting);
  }
}
