package dev.berth.jvm.internal.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.berth.jvm.internal.node.Slot.Work;
import dev.berth.jvm.internal.wire.Mailbox;
import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import dev.berth.jvm.internal.wire.Outcome;
import dev.berth.jvm.internal.wire.SlotSetup;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/** Runs a worker's tasks in its slots. It answers each task once. */
final class TaskRunner {
  /** A task that has waited this long for a slot might start sooner on another worker. */
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(1);

  private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

  /**
   * When an allocation ends, its processes get their signals in any order. A task that fails of
   * that must run again, so a failure is held back until the worker has seen that it lives on.
   */
  private static final Duration AFTER_EXCEPTION = Duration.ofMillis(250);

  private static final Duration AFTER_CRASH = Duration.ofSeconds(2);

  private final Mailbox mailbox;
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final Map<Long, SlotSetup> codes = new HashMap<>();
  private final Map<Long, Work> waiting = new LinkedHashMap<>();
  private final Map<Long, Slot> running = new HashMap<>();
  private long code;
  private long lastBusy = System.nanoTime();
  private volatile boolean ending;

  TaskRunner(List<Slot> slots, Mailbox mailbox) {
    this.mailbox = mailbox;
    slots.forEach(slot -> new Thread(() -> work(slot)).start());
  }

  /** Takes a message from the client. */
  void take(Message message) {
    long id = message.id();
    switch (message.kind()) {
      case CODE -> codes.put(id, SlotSetup.of(message.body()));
      case USE -> code = id;
      case TASK ->
          add(new Work(message, code, Objects.requireNonNull(codes.get(code)), System.nanoTime()));
      default -> cancel(id, message.kind() == Kind.INTERRUPT);
    }
  }

  private synchronized void add(Work work) {
    waiting.put(work.task().id(), work);
    notifyAll();
  }

  private void cancel(long id, boolean interrupt) {
    Slot slot;
    synchronized (this) {
      if (waiting.remove(id) != null) {
        report(new Message(Kind.RETURNED, id));
      }
      slot = running.get(id);
    }
    if (slot != null && interrupt) {
      slot.interrupt(id);
      later(TIME_TO_STOP, () -> slot.killIfRunning(id));
    }
  }

  private void work(Slot slot) {
    try {
      while (true) {
        Message answer = slot.run(next(slot));
        finished(answer.id());
        if (answer.kind() == Kind.CRASHED) {
          later(AFTER_CRASH, () -> report(answer));
        } else if (answer.kind() == Kind.RESULT && Outcome.isFailure(answer.body())) {
          later(AFTER_EXCEPTION, () -> report(answer));
        } else {
          report(answer);
        }
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private synchronized Work next(Slot slot) throws InterruptedException {
    while (waiting.isEmpty() || ending) {
      wait();
    }
    Iterator<Work> oldest = waiting.values().iterator();
    Work work = oldest.next();
    oldest.remove();
    running.put(work.task().id(), slot);
    return work;
  }

  private synchronized void finished(long id) {
    running.remove(id);
    lastBusy = System.nanoTime();
  }

  private void later(Duration delay, Runnable action) {
    Future<?> unused = timer.schedule(action, delay.toMillis(), MILLISECONDS);
  }

  private void report(Message message) {
    if (!ending) {
      mailbox.send(message);
    }
  }

  /** Notes that the worker is being stopped, after which no ending of a task is its own. */
  void stopReporting() {
    ending = true;
  }

  synchronized void returnOverdue() {
    long now = System.nanoTime();
    for (Work work : List.copyOf(waiting.values())) {
      if (now - work.arrivedNanos() > LONGEST_WAIT.toNanos()) {
        waiting.remove(work.task().id());
        report(new Message(Kind.RETURNED, work.task().id()));
      }
    }
  }

  synchronized boolean hasBeenIdleFor(Duration time) {
    return running.isEmpty() && waiting.isEmpty() && System.nanoTime() - lastBusy > time.toNanos();
  }
}
