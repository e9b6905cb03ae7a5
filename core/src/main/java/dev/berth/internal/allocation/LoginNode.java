package dev.berth.internal.allocation;

import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Result;
import dev.berth.Runner;
import dev.berth.internal.job.Engine;

/** Runs commands on the login node. */
public record LoginNode(Engine engine) implements Runner {
  @Override
  public Result run(Command command) {
    return start(command).await();
  }

  @Override
  public Execution start(Command command) {
    throw new UnsupportedOperationException("Commands on the login node are not built yet.");
  }

  public void close() {}
}
