package dev.berth.internal.cluster;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.internal.environment.Environments;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.ShellRunStore;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Scheduler;
import java.time.Duration;
import java.util.Optional;

/** What the parts that serve one cluster share. */
public record ClusterContext(
    SubmitHosts hosts,
    Scheduler scheduler,
    RunStore store,
    Environments environments,
    RecentWrites writes,
    Reporter reporter,
    Clock clock) {
  public static ClusterContext of(SubmitHosts hosts, Scheduler scheduler, Reporter reporter) {
    RunStore store = new ShellRunStore(hosts.primary().workDir(), hosts::roaming);
    return of(hosts, scheduler, reporter, store, Clock.SYSTEM);
  }

  public static ClusterContext of(
      SubmitHosts hosts, Scheduler scheduler, Reporter reporter, RunStore store, Clock clock) {
    // Asking now keeps a submit to one round trip.
    hosts.address(hosts.primary(), scheduler);
    return new ClusterContext(
        hosts,
        scheduler,
        store,
        new Environments(hosts::any, reporter),
        new RecentWrites(),
        reporter,
        clock);
  }

  public Profile profile() {
    return hosts.primary().profile();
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
    return scheduler(hosts.address(host, scheduler));
  }

  /** Returns the scheduler for the queue that a batch went to. */
  public Scheduler scheduler(BatchSpec batch) {
    return scheduler(QueueAddress.of(batch));
  }

  /** Returns the scheduler for the queue of a job that has been submitted. */
  public Scheduler scheduler(JobTracker job) {
    return scheduler(job.batch().orElseThrow().spec());
  }

  private Scheduler scheduler(QueueAddress address) {
    return address.queue().map(scheduler::forQueue).orElse(scheduler);
  }

  /** Returns a name that is the same for hosts whose new jobs go to one queue. */
  public String queueName(Host host) {
    return hosts.address(host, scheduler).remoteQueue().orElse(host.machine());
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
    if (!batch.scheduler().equals(scheduler.name())) {
      return Optional.empty();
    }
    return needsItsHost(batch)
        ? hosts.named(batch.machine(), QueueAddress.of(batch).host())
        : Optional.of(hosts.any());
  }

  /** Like {@link #queueHost}, for work that cannot do without, and so rides out an outage. */
  public Host requireQueueHost(BatchSpec batch) {
    boolean ownQueue = needsItsHost(batch) && batch.scheduler().equals(scheduler.name());
    return (ownQueue
            ? hosts.needed(batch.machine(), QueueAddress.of(batch).host())
            : queueHost(batch))
        .orElseThrow(() -> new ClusterException(outOfReach(batch)));
  }

  /** Tells whether neither the batch's queue nor its records can be read with this profile. */
  public boolean cannotHearOf(BatchSpec batch) {
    return !batch.scheduler().equals(scheduler.name())
        || (!scheduler.sharesRecords() && queueHost(batch).isEmpty());
  }

  public String outOfReach(BatchSpec batch) {
    return "The job is in the queue of %s on %s (%s), which this profile does not reach now. Connect with a profile for that scheduler and host."
        .formatted(batch.scheduler(), batch.machine(), QueueAddress.of(batch).host());
  }
}
