package dev.berth.internal.transport;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.internal.util.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** This machine, behind a link that a test can cut, and with a second factor if it wants one. */
public final class FaultyTransport implements Transport {
  private static final List<String> OWN_SHM =
      List.of(
          "unshare", "-Urm", "bash", "-c", "mount -t tmpfs -o size=1m tmpfs /dev/shm && exec bash");

  private final List<String> shell;
  private final List<Channel> channels = new CopyOnWriteArrayList<>();
  private final AtomicInteger logins = new AtomicInteger();
  private final AtomicInteger tries = new AtomicInteger();
  private final AtomicInteger cuts = new AtomicInteger();
  private volatile boolean down;
  private volatile boolean secondFactor;

  public FaultyTransport() {
    this(List.of("bash"));
  }

  private FaultyTransport(List<String> shell) {
    this.shell = shell;
  }

  /** Gives each session a /dev/shm of 1 MB that nobody else sees, or skips the test. */
  public static FaultyTransport withSmallShm() throws InterruptedException {
    boolean works;
    try {
      Process trial = new ProcessBuilder(OWN_SHM).start();
      trial.getOutputStream().close();
      works = trial.waitFor() == 0;
    } catch (IOException noUnshare) {
      works = false;
    }
    assumeTrue(works, "needs unshare and user namespaces");
    return new FaultyTransport(OWN_SHM);
  }

  public void needSecondFactor() {
    secondFactor = true;
  }

  public void cut() {
    cuts.incrementAndGet();
    channels.forEach(Channel::close);
  }

  public void setDown(boolean down) {
    this.down = down;
  }

  public int logins() {
    return logins.get();
  }

  public int tries() {
    return tries.get();
  }

  @Override
  public Connection connect(boolean mayPrompt) {
    tries.incrementAndGet();
    if (down) {
      throw ConnectionException.of(Kind.UNREACHABLE, "No route.", null);
    }
    if (secondFactor && !mayPrompt) {
      throw ConnectionException.of(Kind.AUTHENTICATION, "Nobody waits.", null);
    }
    logins.incrementAndGet();
    int cutsBefore = cuts.get();
    return new Connection() {
      @Override
      public Channel exec(String command) throws IOException {
        Channel channel =
            new Cuttable(new ProcessChannel(new ProcessBuilder(shell).start()), Pipe.open());
        channels.add(channel);
        return channel;
      }

      @Override
      public boolean isAlive() {
        return cuts.get() == cutsBefore;
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public String terminalCommand(String command) {
    return command;
  }

  /** Its input ends when it is closed, as over SSH, even while a request holds the other end. */
  private record Cuttable(Channel process, Pipe pipe) implements Channel {
    Cuttable {
      var unused =
          Threads.supply(
              () -> {
                try (OutputStream sink = Channels.newOutputStream(pipe.sink())) {
                  return process.input().transferTo(sink);
                }
              });
    }

    @Override
    public InputStream input() {
      return Channels.newInputStream(pipe.source());
    }

    @Override
    public OutputStream output() {
      return process.output();
    }

    @Override
    public String errorTail() {
      return process.errorTail();
    }

    @Override
    public void close() {
      process.close();
      try {
        pipe.source().close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
