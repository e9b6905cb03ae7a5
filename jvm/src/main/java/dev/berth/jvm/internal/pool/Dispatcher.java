package dev.berth.jvm.internal.pool;

import dev.berth.ClusterException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which worker gets which task, and when workers come and go. It does no I/O, and completes
 * no future under its lock. Thread-safe.
 */
final class Dispatcher {
  static final int MOST_RUNS = 5;
  static final int MOST_FAILED_STARTS = 3;

  /** A burst that the present workers clear in this time is not worth another job. */
  private static final Duration BEFORE_GROWING = Duration.ofSeconds(1);

  private static final Duration AFTER_A_FAILED_START = Duration.ofSeconds(1);
  private static final Duration AFTER_MANY_FAILED_STARTS = Duration.ofMinutes(2);

  /**
   * @param slots how many tasks a worker is expected to run at once
   * @param idle how long a worker with nothing to do is kept
   */
  record Size(int workers, int slots, Duration idle) {}

  private final Size size;
  private final BiFunction<Dispatcher, PoolCode, Worker> newWorker;
  private final PendingLogin login;
  private final LongSupplier clock;
  private final TreeSet<PoolTask<?>> waiting = new TreeSet<>(Comparator.comparingLong(it -> it.id));
  private final Map<Worker, Assignment> workers = new LinkedHashMap<>();
  private int slots;
  private long waitingSince;
  private long nextStart;
  private int failedStarts;
  private int fruitlessWorkers;
  private int completing;
  private boolean isShutdown;
  private boolean isAborted;

  Dispatcher(
      Size size,
      BiFunction<Dispatcher, PoolCode, Worker> newWorker,
      PendingLogin login,
      LongSupplier clock) {
    this.size = size;
    this.newWorker = newWorker;
    this.login = login;
    this.clock = clock;
    this.slots = size.slots();
    this.nextStart = clock.getAsLong();
  }

  PendingLogin login() {
    return login;
  }

  synchronized void add(PoolTask<?> task) {
    checkOpen();
    enqueue(task);
    balance();
  }

  synchronized void checkOpen() {
    if (isShutdown) {
      throw new RejectedExecutionException("The pool is shut down. Make another with jvm.pool.");
    }
  }

  private void enqueue(PoolTask<?> task) {
    if (!task.isDone() && !isAborted) {
      waitingSince = waiting.isEmpty() ? clock.getAsLong() : waitingSince;
      waiting.add(task);
    }
  }

  synchronized void cancel(PoolTask<?> task, boolean interrupt) {
    waiting.remove(task);
    workers.values().forEach(assignment -> assignment.cancel(task, interrupt));
    resize();
  }

  synchronized void ready(Worker worker, int count) {
    assignment(worker).slots = count;
    slots = count;
    failedStarts = 0;
    nextStart = clock.getAsLong();
    balance();
  }

  /** Returns a task that the worker has. Complete it, and then call {@link #answered}. */
  synchronized @Nullable PoolTask<?> task(Worker worker, long id) {
    return assignment(worker).get(id);
  }

  /** Frees a task's slot. A task that is not done waits again. */
  synchronized void answered(Worker worker, PoolTask<?> task, boolean hasRun) {
    Assignment assignment = assignment(worker);
    assignment.remove(task, hasRun, clock.getAsLong());
    fruitlessWorkers = hasRun ? 0 : fruitlessWorkers;
    enqueue(task);
    balance();
    assignment.resetIfEmpty();
  }

  /** Sends a worker no more tasks, and tells whether it has any. */
  synchronized boolean retire(Worker worker) {
    assignment(worker).isLeaving = true;
    return !assignment(worker).isEmpty();
  }

  /** Takes the last word of a worker, which has given its allocation back. */
  void gone(Worker worker, ClusterException why) {
    List<Runnable> failures = new ArrayList<>();
    synchronized (this) {
      Assignment assignment = assignment(worker);
      workers.remove(worker);
      takeBack(assignment, why, failures);
      if (!assignment.isStopping) {
        countLoss(assignment, why, failures);
      }
      completing++;
      balance();
    }
    complete(() -> failures.forEach(Runnable::run));
  }

  /** Completes futures outside the lock, and counts down what the caller has counted under it. */
  private void complete(Runnable futures) {
    try {
      futures.run();
    } finally {
      synchronized (this) {
        completing--;
        notifyAll();
      }
    }
  }

  private void takeBack(Assignment assignment, ClusterException why, List<Runnable> failures) {
    int place = 0;
    for (PoolTask<?> task : assignment.tasks()) {
      // The others were in the backlog, and had not started.
      if (place++ < assignment.slots && ++task.lostRuns == MOST_RUNS) {
        String text =
            "The task's worker was lost %d times, so it is not run again. A task that needs more time or memory than the pool's resources give ends so. The last time: %s"
                .formatted(MOST_RUNS, why.getMessage());
        failures.add(() -> task.fail(new ClusterException(text, why)));
      } else {
        enqueue(task);
      }
    }
  }

  private void countLoss(Assignment assignment, ClusterException why, List<Runnable> failures) {
    String text = "";
    if (assignment.slots == 0) {
      boolean isHopeless = ++failedStarts >= MOST_FAILED_STARTS;
      nextStart =
          clock.getAsLong()
              + (isHopeless ? AFTER_MANY_FAILED_STARTS : AFTER_A_FAILED_START).toNanos();
      text = isHopeless && workers.isEmpty() ? "The pool cannot start a worker. " : "";
    } else {
      // Its place may be the only one that the site's limits allow.
      failedStarts = 0;
      nextStart = clock.getAsLong();
      // Without this, many tasks that each end their worker would cost MOST_RUNS jobs each.
      if (!assignment.hasAnswered && ++fruitlessWorkers >= 2L * MOST_RUNS * size.workers()) {
        text = fruitlessWorkers + " workers in a row were lost before they finished a task. ";
      }
    }
    if (!text.isEmpty()) {
      ClusterException error = new ClusterException(text + why.getMessage(), why);
      waiting.forEach(task -> failures.add(() -> task.fail(error)));
      waiting.clear();
      failedStarts = 0;
      fruitlessWorkers = 0;
      nextStart = clock.getAsLong();
    }
  }

  private Assignment assignment(Worker worker) {
    return Objects.requireNonNull(workers.get(worker));
  }

  private void balance() {
    deal(Assignment::hasFreeSlot);
    deal(Assignment::hasRoomInBacklog);
    resize();
  }

  /** Fills one worker before the next, so that one which is not needed falls idle. */
  private void deal(Predicate<Assignment> hasRoom) {
    for (Assignment assignment : workers.values()) {
      while (!waiting.isEmpty() && hasRoom.test(assignment)) {
        assignment.send(Objects.requireNonNull(waiting.pollFirst()), clock.getAsLong());
      }
    }
  }

  /** Starts and stops workers. Time alone changes what is needed, so a timer calls it too. */
  synchronized void resize() {
    long now = clock.getAsLong();
    long coming = 0;
    boolean isAnyReady = false;
    for (Map.Entry<Worker, Assignment> entry : workers.entrySet()) {
      Assignment assignment = entry.getValue();
      if (assignment.isStopping || assignment.isLeaving) {
        continue;
      }
      boolean isAwaited = assignment.slots == 0 && coming < waiting.size();
      if (isAwaited || !assignment.isEmpty()) {
        assignment.lastUsedNanos = now;
      } else if (isShutdown || now - assignment.lastUsedNanos >= size.idle().toNanos()) {
        assignment.isStopping = true;
        entry.getKey().stop();
        continue;
      }
      coming += assignment.slots == 0 ? slots : 0;
      isAnyReady |= assignment.slots > 0;
    }

    boolean mayGrow =
        now - nextStart >= 0 && (!isAnyReady || now - waitingSince >= BEFORE_GROWING.toNanos());
    // The requests that are left decide it. With a long queue, new ones would keep that off for
    // ever.
    mayGrow &= failedStarts < MOST_FAILED_STARTS || isAnyReady || workers.isEmpty();
    for (; mayGrow && coming < waiting.size() && workers.size() < size.workers(); coming += slots) {
      Worker worker = newWorker.apply(this, waiting.first().code);
      workers.put(worker, new Assignment(worker::send, now));
      worker.start();
      // After a failure, one worker at a time finds out whether the cause has gone.
      mayGrow = failedStarts == 0;
      nextStart = mayGrow ? nextStart : now + AFTER_MANY_FAILED_STARTS.toNanos();
    }
    if (isTerminated()) {
      notifyAll();
    }
  }

  synchronized void shutdown() {
    isShutdown = true;
    resize();
  }

  /** Returns the tasks that no worker has got, and cancels the others. */
  List<PoolTask<?>> shutdownNow() {
    List<PoolTask<?>> unsent;
    List<PoolTask<?>> sent = new ArrayList<>();
    synchronized (this) {
      isShutdown = true;
      unsent = List.copyOf(waiting);
      waiting.clear();
      workers.forEach(
          (worker, assignment) -> {
            sent.addAll(assignment.tasks());
            if (!assignment.isStopping) {
              assignment.isStopping = true;
              worker.stop();
            }
          });
      isAborted = true;
      completing++;
    }
    complete(() -> sent.forEach(task -> task.cancel(true)));
    return unsent;
  }

  synchronized boolean isShutdown() {
    return isShutdown;
  }

  /** Tells whether there is no task and no worker. */
  synchronized boolean isEmpty() {
    return waiting.isEmpty() && workers.isEmpty();
  }

  synchronized boolean isTerminated() {
    return isShutdown && isEmpty() && completing == 0;
  }

  /** Waits once, and so may return early. */
  synchronized void awaitChange(long nanos) throws InterruptedException {
    if (!isTerminated()) {
      TimeUnit.NANOSECONDS.timedWait(this, nanos);
    }
  }

  @Override
  public synchronized String toString() {
    long ready = workers.values().stream().filter(it -> it.slots > 0).count();
    long sent = workers.values().stream().mapToLong(it -> it.tasks().size()).sum();
    return "%d of up to %d allocations ready, %d asked for; %d tasks on them, %d waiting%s"
        .formatted(
            ready,
            size.workers(),
            workers.size() - ready,
            sent,
            waiting.size(),
            isShutdown ? "; shut down" : "");
  }
}
