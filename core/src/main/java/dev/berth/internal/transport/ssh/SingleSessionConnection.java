package dev.berth.internal.transport.ssh;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Refuses every session after the first, like a server with MaxSessions 1. */
final class SingleSessionConnection implements Connection {
  private final Connection connection;
  private final AtomicBoolean used = new AtomicBoolean();

  SingleSessionConnection(Connection connection) {
    this.connection = connection;
  }

  @Override
  public Channel exec(String command) throws IOException {
    if (used.getAndSet(true)) {
      throw new IOException("the profile's singleSession allows no further session");
    }
    return connection.exec(command);
  }

  @Override
  public void probeWith(Runnable request) {
    connection.probeWith(request);
  }

  @Override
  public boolean isAlive() {
    return connection.isAlive();
  }

  @Override
  public void close() {
    connection.close();
  }
}
