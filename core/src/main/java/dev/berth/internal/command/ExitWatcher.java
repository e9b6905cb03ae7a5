package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Result;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.transport.BackgroundCalls;
import dev.berth.internal.util.Futures;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.Threads;
import dev.berth.spi.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Completes the futures of one machine's commands. One thread and one request wait for all of them.
 * When a command is added, that request is interrupted and sent anew.
 */
final class ExitWatcher {
  private static final Logger LOG = LoggerFactory.getLogger(ExitWatcher.class);
  static final Script WATCH =
      Scripts.load("rundir/range.sh", "command/request.sh", "command/watch.sh");

  private record Exit(RemoteExecution command, CompletableFuture<Result> future) {}

  private final Spool spool;
  private final Duration outageTimeout;
  private final String key = "watch-" + RunIds.random(8);
  private final Executor requests = Threads.limited("commands", 4);

  // One thread, so that the numbers arrive in order.
  private final Executor interrupts = Threads.limited("commands", 1);

  private final Set<Exit> pending = new LinkedHashSet<>();

  /** Those of {@link #pending} whose input has been dealt with, and which still run. */
  private final Set<Exit> watched = new LinkedHashSet<>();

  private boolean watching;
  private long lastWatch;
  private long lastInterrupted;
  private @Nullable ClusterException closed;

  ExitWatcher(Spool spool, Duration outageTimeout) {
    this.spool = spool;
    this.outageTimeout = outageTimeout;
  }

  CompletableFuture<Result> add(RemoteExecution command) {
    Exit exit = new Exit(command, new CompletableFuture<>());
    synchronized (this) {
      if (closed != null) {
        return CompletableFuture.failedFuture(closed);
      }
      pending.add(exit);
    }
    CompletableFuture<?> unused = exit.future.whenComplete((result, error) -> remove(exit));
    request(
        exit,
        () -> {
          command.beforeFollowing();
          watch(exit);
        });
    return exit.future;
  }

  private synchronized void remove(Exit exit) {
    pending.remove(exit);
    watched.remove(exit);
  }

  private void request(Exit exit, Runnable step) {
    requests.execute(
        () -> {
          try {
            BackgroundCalls.awaitingLogin(
                outageTimeout,
                () -> {
                  if (!exit.future.isDone()) {
                    step.run();
                  }
                  return true;
                });
          } catch (ConnectionException e) {
            // The link is shared, and the other steps must not each wait out the outage in turn.
            fail(any -> true, e);
          } catch (RuntimeException | Error e) {
            Futures.fail(exit.future, e);
          }
        });
  }

  private synchronized void watch(Exit exit) {
    if (!pending.contains(exit)) {
      return;
    }
    watched.add(exit);
    if (!watching) {
      Threads.execute(this::loop);
      watching = true;
    } else if (lastInterrupted < lastWatch) {
      lastInterrupted = lastWatch;
      Script interrupt = script("interrupt", List.of());
      interrupts.execute(() -> send(interrupt));
    }
  }

  private void send(Script interrupt) {
    try {
      spool.call(interrupt);
    } catch (ClusterException e) {
      LOG.debug("A command is watched only from the next request on: {}", e.getMessage());
    }
  }

  private void loop() {
    for (Script next = nextWatch(); next != null; next = nextWatch()) {
      Script watch = next;
      try {
        String ended =
            BackgroundCalls.awaitingLogin(outageTimeout, () -> spool.call(watch).stdout());
        readResults(ended.lines().collect(Collectors.toSet()));
      } catch (RuntimeException | Error e) {
        fail(watched::contains, e);
      }
    }
  }

  /** Returns the request that waits for the commands, or null, which ends the loop. */
  private synchronized @Nullable Script nextWatch() {
    watched.removeIf(exit -> exit.future.isDone());
    watching = !watched.isEmpty();
    lastWatch++;
    return watching
        ? script("watch", watched.stream().map(exit -> exit.command.key()).distinct().toList())
        : null;
  }

  private Script script(String action, List<String> keys) {
    List<String> arguments =
        new ArrayList<>(List.of(action, spool.folder(), key, Long.toString(lastWatch)));
    arguments.addAll(keys);
    return WATCH.with(arguments);
  }

  private synchronized void readResults(Set<String> keys) {
    for (Exit exit : List.copyOf(watched)) {
      if (keys.contains(exit.command.key())) {
        watched.remove(exit);
        request(exit, () -> Futures.complete(exit.future, exit.command.await()));
      }
    }
  }

  private void fail(Predicate<Exit> which, Throwable why) {
    List<Exit> failed;
    synchronized (this) {
      failed = pending.stream().filter(which).toList();
    }
    failed.forEach(exit -> Futures.fail(exit.future, why));
  }

  /** Fails the futures that are left, and all later ones. */
  void close(ClusterException why) {
    synchronized (this) {
      closed = why;
    }
    fail(any -> true, why);
  }
}
