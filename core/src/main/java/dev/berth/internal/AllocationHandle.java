package dev.berth.internal;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Job;
import dev.berth.RemoteFiles;
import dev.berth.Result;
import dev.berth.internal.allocation.Allocations;
import dev.berth.internal.allocation.Lease;
import dev.berth.internal.files.LinkFiles;
import dev.berth.internal.transport.Deadline;
import java.time.Duration;

/** The user's side of an allocation. It hands each call to the part that serves it. */
final class AllocationHandle implements Allocation {
  private final Allocations allocations;
  private final Lease lease;
  private final Job job;
  private final RemoteFiles files;
  private volatile boolean detached;
  private volatile boolean released;

  AllocationHandle(Allocations allocations, Lease lease, Job job) {
    this.allocations = allocations;
    this.lease = lease;
    this.job = job;
    this.files =
        new LinkFiles(lease.engine().hosts().primary(), lease::link, lease.engine().reporter());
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
