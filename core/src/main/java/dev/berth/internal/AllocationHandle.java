package dev.berth.internal;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Job;
import dev.berth.JupyterSpec;
import dev.berth.Notebook;
import dev.berth.RemoteFiles;
import dev.berth.Result;
import dev.berth.Tunnel;
import dev.berth.internal.allocation.Allocations;
import dev.berth.internal.allocation.NodeFiles;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.files.LinkFiles;
import dev.berth.internal.notebook.NodeServers;
import dev.berth.internal.transport.Link;
import dev.berth.internal.util.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;

/** The user's side of an allocation. It hands each call to the part that serves it. */
final class AllocationHandle implements Allocation {
  private final Allocations allocations;
  private final NodeSession lease;
  private final Job job;
  private final RemoteFiles files;
  private final NodeServers servers;
  private volatile boolean detached;
  private volatile boolean released;

  AllocationHandle(Allocations allocations, NodeSession lease, Job job) {
    this.allocations = allocations;
    this.lease = lease;
    this.job = job;
    this.files =
        new NodeFiles(
            new LinkFiles(
                "the node of allocation " + lease.id(),
                lease.engine().hosts().primary(),
                () -> linkInUse(lease),
                lease.engine().writes(),
                lease.engine().reporter()),
            lease.activity());
    this.servers = new NodeServers(lease);
  }

  private static Link linkInUse(NodeSession lease) {
    Link link = lease.link();
    lease.activity().note();
    return link;
  }

  @Override
  public String id() {
    return lease.id();
  }

  @Override
  public String host() {
    return lease.host();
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
    lease.awaitReady(timeout);
    return this;
  }

  @Override
  public Result run(Command command) {
    return lease.commands().run(command);
  }

  @Override
  public Execution start(Command command) {
    return lease.commands().start(command);
  }

  @Override
  public RemoteFiles files() {
    return files;
  }

  @Override
  public String shellCommand() {
    return lease.shellCommand();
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
    allocations.detach(lease);
    detached = true;
  }

  @Override
  public void release() {
    if (!released) {
      allocations.release(lease);
      released = true;
    }
  }

  @Override
  public void close() {
    if (detached || allocations.isClosed()) {
      allocations.letGo(lease);
    } else {
      release();
    }
  }

  @Override
  public String toString() {
    return lease + (detached ? ", detached" : "");
  }
}
