package dev.berth.jvm.internal.pool;

import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that one worker has, and how many more it can take. The dispatcher's lock guards it.
 *
 * <p>While tasks come back quickly, more are sent than there are slots, so that no slot waits for
 * the network. That backlog shrinks as soon as they are slow, or it would keep them from other
 * workers.
 */
final class Assignment {
  private static final Duration QUICK = Duration.ofMillis(500);
  private static final int BACKLOG_STEP = 3;
  private static final int MOST_BACKLOG = 4096;
  private static final long MOST_BACKLOG_BYTES = 4 << 20;

  private final Consumer<Message> worker;
  private final Map<Long, PoolTask<?>> tasks = new LinkedHashMap<>();
  private final Set<Long> codes = new HashSet<>();
  private long code = -1;
  private long bytes;
  private int backlog;

  /** 0 until the worker is ready. */
  int slots;

  long lastUsedNanos;
  boolean hasAnswered;

  /** The dispatcher has told the worker to stop. */
  boolean isStopping;

  /** The worker has ended, and is giving its allocation back. */
  boolean isLeaving;

  Assignment(Consumer<Message> worker, long now) {
    this.worker = worker;
    this.lastUsedNanos = now;
  }

  boolean hasFreeSlot() {
    return !isStopping && !isLeaving && tasks.size() < slots;
  }

  boolean hasRoomInBacklog() {
    return !isStopping
        && !isLeaving
        && tasks.size() < slots + backlog
        && bytes < MOST_BACKLOG_BYTES;
  }

  void send(PoolTask<?> task, long now) {
    byte[] body = task.bytes();
    if (body == null) {
      return;
    }
    if (codes.add(task.code.id())) {
      worker.accept(new Message(Kind.CODE, task.code.id(), task.code.setup()));
    }
    if (code != task.code.id()) {
      code = task.code.id();
      worker.accept(new Message(Kind.USE, code));
    }
    worker.accept(new Message(Kind.TASK, task.id, body));
    tasks.put(task.id, task);
    bytes += task.size;
    task.sentNanos = now;
  }

  /** Tells the worker, if it has the task. Its slot is free only once the worker has answered. */
  void cancel(PoolTask<?> task, boolean interrupt) {
    if (tasks.containsKey(task.id)) {
      worker.accept(new Message(interrupt ? Kind.INTERRUPT : Kind.CANCEL, task.id));
    }
  }

  @Nullable PoolTask<?> get(long id) {
    return tasks.get(id);
  }

  /** Takes a task back, whether it has run or not. */
  void remove(PoolTask<?> task, boolean hasRun, long now) {
    tasks.remove(task.id);
    bytes -= task.size;
    lastUsedNanos = now;
    hasAnswered |= hasRun;
    boolean isQuick = now - task.sentNanos < QUICK.toNanos();
    backlog = !hasRun ? 0 : isQuick ? Math.min(MOST_BACKLOG, backlog + BACKLOG_STEP) : backlog / 2;
  }

  /** Forgets how quick the tasks were, once all are back: the next may be of another kind. */
  void resetIfEmpty() {
    backlog = tasks.isEmpty() ? 0 : backlog;
  }

  boolean isEmpty() {
    return tasks.isEmpty();
  }

  /** Returns the tasks in the order in which the worker starts them. */
  List<PoolTask<?>> tasks() {
    return List.copyOf(tasks.values());
  }
}
