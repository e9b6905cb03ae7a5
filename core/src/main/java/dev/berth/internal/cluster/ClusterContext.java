package dev.berth.internal.cluster;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.internal.environment.Environments;
import dev.berth.internal.files.LinkFiles;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Poller;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * What the parts that serve one cluster share, and which queue each batch is in.
 *
 * @param closed completes, with the error for later calls, when the cluster is closed
 */
public record ClusterContext(
    SubmitHosts hosts,
    Scheduler scheduler,
    RunStore store,
    Environments environments,
    RecentWrites writes,
    LinkFiles files,
    Reporter reporter,
    Clock clock,
    CompletableFuture<ClusterException> closed,
    List<Poller> pollers) {
  /** A host, and the queue to name there. Jobs with equal routes share a call to the scheduler. */
  public record QueueRoute(Host host, Optional<String> queue) {
    public String name() {
      return queue.filter(name -> !name.isEmpty()).orElse(host.name());
    }
  }

  public static ClusterContext of(SubmitHosts hosts, Scheduler scheduler, Reporter reporter) {
    RunStore store = new RunStore(hosts.primary().workDir(), hosts::run);
    return of(hosts, scheduler, reporter, store, Clock.SYSTEM);
  }

  public static ClusterContext of(
      SubmitHosts hosts, Scheduler scheduler, Reporter reporter, RunStore store, Clock clock) {
    // Asking now keeps a submit to one round trip.
    hosts.address(hosts.primary(), scheduler);
    Environments environments = new Environments(hosts::any, reporter);
    RecentWrites writes = new RecentWrites();
    return new ClusterContext(
        hosts,
        scheduler,
        store,
        environments,
        writes,
        new LinkFiles(hosts.primary(), () -> hosts.any().link(), writes, reporter),
        reporter,
        clock,
        new CompletableFuture<>(),
        new ArrayList<>());
  }

  /** Returns the host to ask for what all have in common: the user, paths and the profile. */
  public Host site() {
    return hosts.primary();
  }

  /** Returns what syncs the projects of one call. */
  public Projects projects() {
    return new Projects(files::snapshot);
  }

  public Profile profile() {
    return site().profile();
  }

  public void notice(String subject, String text) {
    reporter.notice(subject, text);
  }

  /** Makes a background step that stops when the cluster is closed. */
  public Poller poller(String name, Supplier<Duration> step) {
    Poller poller = new Poller(clock, name, step);
    pollers.add(poller);
    return poller;
  }

  public void checkOpen() {
    if (closed.isDone()) {
      throw closed.join();
    }
  }

  public boolean isOwnScheduler(BatchSpec batch) {
    return batch.scheduler().equals(scheduler.name());
  }

  public boolean hasSeveralQueues() {
    return scheduler.queuePerHost() && hosts.names().size() > 1;
  }

  /** Returns where a host's new jobs go. */
  public QueueAddress address(Host host) {
    return hosts.address(host, scheduler);
  }

  /** Returns a setting of the profile's that has a default. */
  public Duration duration(String key) {
    return profile().settingDuration(key).orElseThrow();
  }

  /** Returns how long a file may take to show. Where there is no cluster, there is no lag. */
  public Duration fileGrace() {
    Duration grace = duration("fileGrace");
    return scheduler.cheapToQuery() && grace.toSeconds() > 2 ? Duration.ofSeconds(2) : grace;
  }

  /** Returns the scheduler for the queue that a host's new jobs go to. */
  public Scheduler scheduler(Host host) {
    return scheduler(address(host));
  }

  /** Returns the scheduler for the queue that a batch went to. */
  public Scheduler scheduler(BatchSpec batch) {
    return scheduler(QueueAddress.of(batch));
  }

  private Scheduler scheduler(QueueAddress address) {
    return address.queue().map(scheduler::forQueue).orElse(scheduler);
  }

  /** Returns a name that is the same for hosts whose new jobs go to one queue. */
  public String queueName(Host host) {
    return address(host).remoteQueue().orElse(host.machine());
  }

  /** Tells whether the batch is in the queue that a host's new jobs go to. */
  public boolean isInQueueOf(Host host, BatchSpec batch) {
    QueueAddress address = QueueAddress.of(batch);
    return !scheduler.queuePerHost()
        || (address.queue().isEmpty()
            ? batch.machine().equals(host.machine())
            : QueueAddress.queueName(batch).equals(queueName(host)));
  }

  private boolean needsItsHost(BatchSpec batch) {
    return scheduler.queuePerHost() && QueueAddress.of(batch).remoteQueue().isEmpty();
  }

  /** Returns a host whose queue would list the batch, if one can be reached. */
  public Optional<Host> queueHost(BatchSpec batch) {
    if (!isOwnScheduler(batch)) {
      return Optional.empty();
    }
    return needsItsHost(batch)
        ? hosts.named(batch.machine(), QueueAddress.of(batch).host())
        : Optional.of(hosts.any());
  }

  public Optional<QueueRoute> route(BatchSpec batch) {
    return queueHost(batch).map(host -> new QueueRoute(host, QueueAddress.of(batch).queue()));
  }

  /** Like {@link #queueHost}, but waits out an outage, and throws if there is no such host. */
  public Host requireQueueHost(BatchSpec batch) {
    Optional<Host> host =
        needsItsHost(batch) && isOwnScheduler(batch)
            ? hosts.needed(batch.machine(), QueueAddress.of(batch).host())
            : queueHost(batch);
    return host.orElseThrow(() -> new ClusterException(outOfReach(batch)));
  }

  /** Tells whether neither the batch's queue nor its records can be read with this profile. */
  public boolean cannotHearOf(BatchSpec batch) {
    return !isOwnScheduler(batch) || (!scheduler.sharesRecords() && queueHost(batch).isEmpty());
  }

  public String outOfReach(BatchSpec batch) {
    return "The job is in the queue of %s on %s (%s), which this profile does not reach now. Connect with a profile for that scheduler and host."
        .formatted(batch.scheduler(), batch.machine(), QueueAddress.of(batch).host());
  }
}
