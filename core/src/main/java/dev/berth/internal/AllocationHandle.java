package dev.berth.internal;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Execution;
import dev.berth.Job;
import dev.berth.JobState;
import dev.berth.JupyterSpec;
import dev.berth.Notebook;
import dev.berth.Pipe;
import dev.berth.RemoteFiles;
import dev.berth.Result;
import dev.berth.SshAccess;
import dev.berth.Tunnel;
import dev.berth.internal.access.SshHosts;
import dev.berth.internal.allocation.Allocations;
import dev.berth.internal.allocation.NodeFiles;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.files.LinkFiles;
import dev.berth.internal.notebook.NodeServers;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/** The user's side of an allocation. It hands each call to the part that serves it. */
final class AllocationHandle implements Allocation {
  private final Allocations allocations;
  private final NodeSession session;
  private final Job job;
  private final RemoteFiles files;
  private final NodeServers servers;
  private final SshHosts hosts;
  private volatile boolean detached;
  private volatile boolean released;

  AllocationHandle(Allocations allocations, NodeSession session, Job job) {
    this.allocations = allocations;
    this.session = session;
    this.job = job;
    ClusterContext cluster = session.cluster();
    String place = "the node of allocation " + session.id();
    LinkFiles node =
        new LinkFiles(place, cluster.site(), session::link, cluster.writes(), cluster.reporter());
    this.files = new NodeFiles(node, session.activity());
    this.servers = new NodeServers(session);
    this.hosts = new SshHosts(session, allocations::isHeld);
  }

  @Override
  public String id() {
    return session.id();
  }

  @Override
  public String host() {
    return session.host();
  }

  @Override
  public Job job() {
    return job;
  }

  @Override
  public Allocation awaitReady() {
    return awaitReady(Deadline.FOREVER);
  }

  @Override
  public Allocation awaitReady(Duration timeout) {
    session.awaitReady(timeout);
    return this;
  }

  @Override
  public CompletableFuture<Allocation> onReady() {
    return Futures.withValue(session.onReady(), this);
  }

  @Override
  public Result run(Command command) {
    Command pinned = pinned(command);
    return session.commands().run(pinned);
  }

  @Override
  public Execution start(Command command) {
    Command pinned = pinned(command);
    return session.commands().start(pinned);
  }

  /** A command that must wait for the node gets the code as it is now. */
  private Command pinned(Command command) {
    return job.state() == JobState.PENDING ? session.cluster().projects().place(command) : command;
  }

  @Override
  public Pipe pipe(Command command) {
    return session.pipes().open(command);
  }

  @Override
  public RemoteFiles files() {
    return files;
  }

  @Override
  public String shellCommand() {
    return session.shellCommand();
  }

  @Override
  public SshAccess ssh() {
    return hosts.open(Optional.empty());
  }

  @Override
  public SshAccess ssh(Environment environment) {
    return hosts.open(Optional.of(environment));
  }

  @Override
  public Notebook jupyter(JupyterSpec spec) {
    return servers.jupyter(spec);
  }

  @Override
  public List<Notebook> notebooks() {
    return servers.notebooks();
  }

  @Override
  public Tunnel forward(int port) {
    return servers.forward(port, OptionalInt.empty());
  }

  @Override
  public Tunnel forward(int port, int localPort) {
    return servers.forward(port, OptionalInt.of(localPort));
  }

  @Override
  public void detach() {
    allocations.detach(session);
    detached = true;
  }

  @Override
  public void release() {
    if (!released) {
      allocations.release(session);
      released = true;
    }
  }

  @Override
  public void close() {
    if (detached || allocations.isClosed()) {
      allocations.letGo(session);
    } else {
      release();
    }
  }

  @Override
  public String toString() {
    return session + (detached ? ", detached" : "");
  }
}
