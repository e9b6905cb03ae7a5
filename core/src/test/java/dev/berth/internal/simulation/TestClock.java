package dev.berth.internal.simulation;

import static org.assertj.core.api.Assertions.fail;

import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Poller;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/**
 * Time that passes only while somebody waits. The waiting thread itself runs whatever falls due
 * meanwhile, so a test has no races, and an hour takes milliseconds.
 */
final class TestClock {
  /** Unwinds a call of a program that has been killed. */
  static final class Killed extends Error {
    private static final long serialVersionUID = 1;
  }

  private record Event(long at, long order, Runnable action) {}

  // A wait for something that never comes must fail the test, and not spin.
  private static final Duration END_OF_TIME = Duration.ofDays(3);

  /** What background steps have thrown. A real thread would only log it. */
  final List<Throwable> errors = new ArrayList<>();

  final Instant start = Instant.now();

  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
  private final List<Poller> idlePollers = new ArrayList<>();
  private long nanos;
  private long order;

  Duration elapsed() {
    return Duration.ofNanos(nanos);
  }

  void after(Duration time, Runnable action) {
    events.add(new Event(nanos + time.toNanos(), order++, action));
  }

  void pass(Duration time) {
    passUntil(() -> false, time);
  }

  /** Lets time pass until the condition holds or {@code most} is over, and tells which. */
  boolean passUntil(BooleanSupplier condition, Duration most) {
    long end = nanos + most.toNanos();
    while (!condition.getAsBoolean()) {
      if (nanos > END_OF_TIME.toNanos()) {
        fail("Still waiting after " + END_OF_TIME);
      }
      if (!runNextUpTo(end)) {
        nanos = Math.max(nanos, end);
        return false;
      }
    }
    return true;
  }

  private boolean runNextUpTo(long end) {
    Poller poller = null;
    long due = events.isEmpty() ? Long.MAX_VALUE : events.peek().at;
    for (Poller each : idlePollers) {
      if (each.nextStep().nanos() < due) {
        poller = each;
        due = each.nextStep().nanos();
      }
    }
    if (due > end) {
      return false;
    }
    nanos = Math.max(nanos, due);
    if (poller == null) {
      events.remove().action.run();
    } else {
      // A step that waits lets the other pollers run, as their threads would.
      idlePollers.remove(poller);
      try {
        poller.step();
      } catch (Killed expected) {
        // The program is gone, and its pollers with it.
      } catch (RuntimeException | Error e) {
        errors.add(e);
      }
      if (!((ProgramClock) poller.nextStep().clock()).killed) {
        idlePollers.add(poller);
      }
    }
    return true;
  }

  /** The clock as one program has it. */
  final class ProgramClock implements Clock {
    private boolean killed;

    /** Stops the program without any clean-up, as kill -9 does. */
    void kill() {
      killed = true;
      idlePollers.removeIf(poller -> poller.nextStep().clock().equals(this));
    }

    boolean isKilled() {
      return killed;
    }

    @Override
    public long nanos() {
      return nanos;
    }

    @Override
    public boolean isDoneWithin(Future<?> future, Duration timeout) {
      passUntil(() -> killed || future.isDone(), timeout);
      if (killed) {
        throw new Killed();
      }
      return future.isDone();
    }

    @Override
    public void start(Poller poller) {
      if (!killed) {
        idlePollers.add(poller);
      }
    }
  }
}
