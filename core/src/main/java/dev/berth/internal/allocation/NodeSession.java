package dev.berth.internal.allocation;

import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.WaitTimeoutException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.command.Commands;
import dev.berth.internal.command.Spool;
import dev.berth.internal.job.JobCallbacks.Goal;
import dev.berth.internal.job.JobExplainer;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.UnschedulableCheck;
import dev.berth.internal.job.Wait;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.Link;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One client's use of an allocation: its job, and the link to its node once that is granted. */
public final class NodeSession {
  // HTCondor turns a bridge away for the first seconds of a job.
  private static final Duration FIRST_BRIDGE = Duration.ofSeconds(45);
  private static final Duration TIME_TO_END = Duration.ofMinutes(3);

  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final UnschedulableCheck unschedulable;
  private final JobTracker job;
  private final Bridge bridge;
  private final Link link;
  private final IdleKeepAlive activity;
  private final Pipes pipes = new Pipes(this);
  private final CompletableFuture<ClusterException> over = new CompletableFuture<>();
  private volatile @Nullable Commands commands;
  private @Nullable CompletableFuture<Commands> entering;

  NodeSession(
      ClusterContext cluster,
      JobMonitor monitor,
      UnschedulableCheck unschedulable,
      JobTracker job) {
    this.cluster = cluster;
    this.monitor = monitor;
    this.unschedulable = unschedulable;
    this.job = job;
    this.bridge = new Bridge(cluster, job, this::checkStillHeld);
    this.link =
        new Link("allocation " + id(), bridge, false, "", cluster.duration("outageTimeout"));
    this.activity = new IdleKeepAlive(this::touch, cluster.duration("idleTimeout"));
    job.observe(() -> job.ending().ifPresent(ending -> Threads.execute(() -> letGo(ended()))));
  }

  public String id() {
    return job.id();
  }

  public JobTracker job() {
    return job;
  }

  public ClusterContext cluster() {
    return cluster;
  }

  /** Returns the login node that the bridge starts from. */
  public Host login() {
    return bridge.login();
  }

  public String host() {
    if (commands == null) {
      awaitGrant(Deadline.FOREVER);
    }
    return bridge.node();
  }

  /** Returns the link to the node. A stream on it costs a scheduler call; a relay does not. */
  public Link link() {
    commands();
    return link;
  }

  /** Returns the allocation's private folder on its node, which goes when it ends. */
  public String folder() {
    commands();
    return job.markers().holder().orElseThrow();
  }

  public String shellCommand() {
    awaitGrant(Deadline.FOREVER);
    return bridge.shellCommand();
  }

  public Commands commands() {
    return awaitReady(Deadline.FOREVER);
  }

  /** Waits until commands can run. The timeout is for the wait in the queue. */
  public Commands awaitReady(Duration timeout) {
    Commands ready = commands;
    if (ready != null && !over.isDone()) {
      return ready;
    }
    awaitGrant(timeout);
    // A scheduler can take many seconds to let Berth in, and the holder must not count them idle.
    return activity.during(this::enter);
  }

  /**
   * Like {@link #awaitReady}, with no thread until the node is granted. Callers share the future.
   */
  public synchronized CompletableFuture<?> onReady() {
    if (commands != null && !over.isDone() && !job.hasEnded()) {
      return CompletableFuture.completedFuture(commands);
    }
    if (entering == null || entering.isDone()) {
      Goal<Commands> goal =
          new Goal<>(
              job.changes(),
              () -> AllocationWait.isGranted(job) || job.hasEnded() || over.isDone(),
              () -> {
                checkNotOver();
                AllocationWait.throwIfHopeless(job, unschedulable);
              },
              () -> Optional.of(commands()));
      // Getting in can take most of a minute, which must hold up no other future.
      entering = monitor.callbacks().future(goal, Threads::execute);
    }
    return entering;
  }

  private Commands enter() {
    openBridge();
    synchronized (this) {
      if (commands == null) {
        Spool spool =
            new Spool(
                link,
                job.markers().holder().orElseThrow(),
                true,
                this::awaitEnding,
                () -> monitor.idleGpus().check(job));
        int nodes = job.facts().shape().resources().nodes();
        commands = new Commands(cluster, spool, bridge.node(), nodes, this::stage);
      }
      return commands;
    }
  }

  /** A project's sync and an environment's first use, on the login node, may take long. */
  public Command stage(Command command) {
    if (command.project().isEmpty() && command.environment().isEmpty()) {
      return command;
    }
    return activity.during(
        () -> {
          Command placed = cluster.projects().place(command);
          cluster.environments().stage(placed);
          return placed;
        });
  }

  public Pipes pipes() {
    return pipes;
  }

  public IdleKeepAlive activity() {
    return activity;
  }

  private void touch() {
    Commands ready = commands;
    if (ready == null) {
      login().run(Holder.signOfLife(job.facts().folder()));
    } else {
      ready.noteActivity();
    }
  }

  private void awaitGrant(Duration timeout) {
    checkNotOver();
    new AllocationWait(cluster, job, timeout).await();
    checkNotOver();
  }

  private void checkNotOver() {
    if (over.isDone()) {
      throw over.join();
    }
    if (job.hasEnded()) {
      throw ended();
    }
  }

  private void openBridge() {
    Deadline deadline = Deadline.in(FIRST_BRIDGE);
    while (true) {
      try {
        link.connect();
        return;
      } catch (ConnectionException e) {
        checkNotOver();
        if (e.kind() != ConnectionException.Kind.LOST
            || (deadline.passed() && !login().link().isUp())) {
          throw e;
        }
        if (deadline.passed()) {
          String text =
              "%s is granted on %s, but %s does not let Berth into it. If the site forbids entering a running job, use submit(...), which needs no way in. "
                  .formatted(job.facts().title(), bridge.node(), cluster.scheduler().name());
          throw new JobException(id(), text + e.getMessage(), e);
        }
      }
    }
  }

  /** A bridge most often breaks because the job is ending, and then another is of no use. */
  private void checkStillHeld() {
    if (job.hasEnded()) {
      throw ended();
    }
    monitor.refresh(List.of(job));
    if (isEnding(job)) {
      throw awaitEnding();
    }
    if (commands != null) {
      // A node that has died leaves no marker.
      monitor.askSoonAbout(List.of(job));
    }
  }

  static boolean isEnding(JobTracker job) {
    Markers markers = job.markers();
    return job.hasEnded() || markers.lastExit().isPresent() || markers.cancelledBy().isPresent();
  }

  private ClusterException awaitEnding() {
    monitor.watch(List.of(job));
    try {
      new Wait(cluster, job.changes(), "", TIME_TO_END)
          .until(() -> job.hasEnded() || over.isDone(), () -> {}, () -> "");
    } catch (WaitTimeoutException e) {
      return new JobException(
          id(),
          job.facts().title()
              + " has stopped its commands, and the scheduler has not said why. Close it, and allocate again.",
          e);
    }
    return over.isDone() ? over.join() : ended();
  }

  JobException ended() {
    return new JobException(
        id(), JobExplainer.ending(job.facts(), job.ending().orElseThrow()), null);
  }

  /** Runs {@code action} once this client has let go or the job has ended. */
  public void whenOver(Runnable action) {
    CompletableFuture<Void> unused = over.thenRun(action);
  }

  /**
   * Drops the link and leaves the job as it is. Calls in flight and later ones throw {@code why}.
   */
  void letGo(ClusterException why) {
    over.complete(why);
    Commands ready = commands;
    if (ready != null) {
      ready.failFutures(over.join());
    }
    pipes.closeAll();
    link.close(over.join());
  }

  @Override
  public String toString() {
    JobState state = job.state();
    String node = job.markers().lastAttempt().map(start -> " on " + start.node()).orElse("");
    String where = state == JobState.RUNNING ? node : "";
    String reason = job.reason().isEmpty() ? "" : " (" + job.reason() + ")";
    return "%s (%s): %s"
        .formatted(job.facts().title(), job.facts().shape().resources(), state + where + reason);
  }
}
