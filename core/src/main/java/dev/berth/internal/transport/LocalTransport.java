package dev.berth.internal.transport;

import dev.berth.ClusterException;
import java.io.IOException;

/** Runs commands on this machine, with no login. */
public final class LocalTransport implements Transport, Connection {
  @Override
  public Connection connect(boolean mayPrompt) {
    return this;
  }

  @Override
  public String terminalCommand(String command) {
    return command;
  }

  @Override
  public Channel exec(String command) {
    try {
      return new ProcessChannel(new ProcessBuilder(command.split(" ", -1)).start());
    } catch (IOException e) {
      throw new ClusterException(
          "Running work on this machine takes bash, which did not start: "
              + e.getMessage()
              + ". Install bash (on Windows, run under WSL), or use a profile that names a host.",
          e);
    }
  }

  @Override
  public boolean isAlive() {
    return true;
  }

  @Override
  public void close() {}
}
