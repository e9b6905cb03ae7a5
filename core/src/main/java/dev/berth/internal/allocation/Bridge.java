package dev.berth.internal.allocation;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.Transport;
import dev.berth.spi.Script;

/** The way from the login node into a running job, which the scheduler provides. */
final class Bridge implements Transport, Connection {
  private final ClusterContext cluster;
  private final JobTracker job;
  private final Runnable beforeRedial;
  private volatile boolean dialled;

  Bridge(ClusterContext cluster, JobTracker job, Runnable beforeRedial) {
    this.cluster = cluster;
    this.job = job;
    this.beforeRedial = beforeRedial;
  }

  @Override
  public Connection connect(boolean mayPrompt) {
    if (dialled) {
      beforeRedial.run();
    }
    dialled = true;
    return this;
  }

  @Override
  public boolean isLoggedIn() {
    return login().link().isUp();
  }

  /** Starts bash on the node, which is all that a link asks for. */
  @Override
  public Channel exec(String command) {
    Host host = login();
    return host.link()
        .openStream(Script.line(cluster.scheduler(batch()).bridgeCommand(host, job.ref(), node())));
  }

  /** Says no, so that the job is looked at before each new bridge. */
  @Override
  public boolean isAlive() {
    return false;
  }

  @Override
  public String terminalCommand(String command) {
    return login().transport().terminalCommand(command);
  }

  /** Returns the line that opens an interactive shell in the job from this machine. */
  String shellCommand() {
    Host host = login();
    return terminalCommand(
        Holder.attended(
            host,
            job.facts().folder(),
            cluster.scheduler(batch()).shellCommand(host, job.ref(), node())));
  }

  Host login() {
    return cluster.requireQueueHost(batch());
  }

  String node() {
    return job.markers().lastAttempt().orElseThrow().node();
  }

  private BatchSpec batch() {
    return job.batch().orElseThrow().spec();
  }

  @Override
  public void close() {}
}
