package dev.berth.jvm.internal.pool;

import static java.util.Objects.requireNonNull;

import dev.berth.Cluster;
import dev.berth.Resources;
import dev.berth.jvm.Pool;
import dev.berth.jvm.Task;
import dev.berth.jvm.internal.code.LocalCode;
import dev.berth.jvm.internal.code.PackedTask;
import dev.berth.jvm.internal.launch.Launcher;
import dev.berth.jvm.internal.launch.RemoteCode;
import dev.berth.jvm.internal.node.SlotMain;
import dev.berth.jvm.internal.wire.SlotSetup;
import dev.berth.spi.Background;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The user's side of a pool. It packs tasks on the caller's thread, and hands them on. */
public final class ClusterPool extends AbstractExecutorService implements Pool {
  private static final long TICK_MILLIS = 250;
  private static final long SLICE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Launcher launcher;
  private final Resources resources;
  private final Dispatcher dispatcher;
  private final Map<LocalCode, PoolCode> codes = new ConcurrentHashMap<>();
  private final AtomicLong taskIds = new AtomicLong();
  private final AtomicLong codeIds = new AtomicLong();
  private final AtomicBoolean isTicking = new AtomicBoolean();

  /** A completion service asks for a future, and then passes {@link #execute} a wrapper of it. */
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<PoolTask<?>> lastMade = new ThreadLocal<>();

  private volatile SharedBytes lastBytes = SharedBytes.of(new byte[0]);

  public ClusterPool(Cluster cluster, Launcher launcher, Resources resources, int allocations) {
    if (allocations < 1) {
      throw new IllegalArgumentException(
          "A pool needs 1 allocation or more, not " + allocations + ".");
    }
    if (resources.nodes() > 1) {
      throw new IllegalArgumentException(
          "A pool's resources are those of one node. Leave out nodes(...), and allow more allocations.");
    }
    this.launcher = launcher;
    this.resources = resources;
    Duration idle =
        Collections.min(
            List.of(
                cluster.profile().settingDuration("pool.idleTimeout").orElseThrow(),
                cluster.profile().idleTimeout()));
    int slots = resources.gpus() > 0 ? resources.gpus() : resources.cpus().orElse(1);
    AllocationWorker.Plan plan =
        new AllocationWorker.Plan(cluster, resources, idle, launcher.maxResult());
    this.dispatcher =
        new Dispatcher(
            new Dispatcher.Size(allocations, slots, idle),
            (owner, code) -> new AllocationWorker(plan, owner, code.remote()),
            new PendingLogin(cluster),
            System::nanoTime);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Task<T> task) {
    Callable<T> callable = task;
    return submit(callable);
  }

  @Override
  protected <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task) {
    return pack(task, task, null);
  }

  @Override
  protected <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Runnable task, T result) {
    // The node calls what is Callable, and the caller has asked for run().
    Task<?> runOnly = () -> Executors.callable(task).call();
    return pack(
        task instanceof Callable ? runOnly : task, Executors.callable(task, result), () -> result);
  }

  private <T extends @Nullable Object> PoolTask<T> pack(
      Object task, Callable<T> here, @Nullable Callable<T> fixedResult) {
    lastMade.remove();
    dispatcher.checkOpen();
    PackedTask packed = launcher.pack(requireNonNull(task, "task"));
    SharedBytes bytes = lastBytes.share(packed.bytes());
    lastBytes = bytes;
    PoolTask<T> made =
        new PoolTask<>(
            taskIds.incrementAndGet(),
            dispatcher,
            push(packed.code()),
            bytes,
            packed.loaders(),
            here,
            fixedResult);
    lastMade.set(made);
    return made;
  }

  private PoolCode push(LocalCode code) {
    PoolCode known = codes.get(code);
    if (known != null) {
      return known;
    }
    RemoteCode remote = launcher.push(code);
    List<String> argv = remote.forTasks(SlotMain.class, Long.toString(launcher.maxResult())).argv();
    byte[] setup = new SlotSetup(argv, code.loose().toBytes()).toBytes();
    return codes.computeIfAbsent(
        code, key -> new PoolCode(codeIds.incrementAndGet(), remote, setup));
  }

  @Override
  public void execute(Runnable command) {
    PoolTask<?> made = lastMade.get();
    PoolTask<?> task;
    if (command instanceof PoolTask<?> own && own.belongsTo(dispatcher)) {
      task = own;
    } else if (made != null && !made.isDone() && command instanceof FutureTask) {
      // Running the wrapper of a future that is done only puts that in the service's queue.
      task = made;
      task.whenDone(command);
    } else {
      task = (PoolTask<?>) newTaskFor(requireNonNull(command, "command"), true);
      task.whenDone(() -> reportFailure(task));
    }
    lastMade.remove();
    dispatcher.add(task);
    if (!isTicking.getAndSet(true)) {
      Background.start("pool", this::tick);
    }
  }

  /** Nobody holds this future, so its failure goes where that of a thread would. */
  private static void reportFailure(Future<?> done) {
    try {
      done.get();
    } catch (ExecutionException e) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, e.getCause());
    } catch (InterruptedException | CancellationException e) {
      // Only shutdownNow cancels it, and a future that is done does not wait.
    }
  }

  /** Runs while there are tasks or workers, so that a pool that is forgotten leaves no thread. */
  private void tick() {
    do {
      try {
        while (!dispatcher.isEmpty()) {
          Thread.sleep(TICK_MILLIS);
          dispatcher.resize();
        }
      } catch (InterruptedException e) {
        return;
      } finally {
        // With no allocation to keep it, reclaim() may remove the code.
        codes.clear();
        isTicking.set(false);
      }
    } while (!dispatcher.isEmpty() && !isTicking.getAndSet(true));
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    try {
      return invokeAny(tasks, Long.MAX_VALUE, TimeUnit.NANOSECONDS);
    } catch (TimeoutException afterCenturies) {
      throw new IllegalStateException(afterCenturies);
    }
  }

  /** The inherited method waits on a queue, and so would never ask for a login. */
  @Override
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (tasks.isEmpty()) {
      throw new IllegalArgumentException("invokeAny needs a task.");
    }
    long start = System.nanoTime();
    CompletionService<T> service = new ExecutorCompletionService<>(this);
    List<Future<T>> all = new ArrayList<>();
    try {
      tasks.forEach(task -> all.add(service.submit(task)));
      for (int failed = 0; ; ) {
        long left = Math.max(0, unit.toNanos(timeout)) - (System.nanoTime() - start);
        Future<T> done = service.poll(Math.min(left, SLICE_NANOS), TimeUnit.NANOSECONDS);
        try {
          if (done != null) {
            return done.get();
          } else if (left <= SLICE_NANOS) {
            throw new TimeoutException("No task has succeeded in time.");
          }
          dispatcher.login().promptIfNeeded();
        } catch (ExecutionException | CancellationException e) {
          if (++failed == all.size()) {
            throw e instanceof ExecutionException thrown ? thrown : new ExecutionException(e);
          }
        }
      }
    } finally {
      all.forEach(future -> future.cancel(true));
    }
  }

  @Override
  public void shutdown() {
    dispatcher.shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    return new ArrayList<>(dispatcher.shutdownNow());
  }

  @Override
  public boolean isShutdown() {
    return dispatcher.isShutdown();
  }

  @Override
  public boolean isTerminated() {
    return dispatcher.isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    long start = System.nanoTime();
    while (!isTerminated()) {
      long left = Math.max(0, unit.toNanos(timeout)) - (System.nanoTime() - start);
      if (left <= 0) {
        return false;
      }
      dispatcher.login().promptIfNeeded();
      dispatcher.awaitChange(Math.min(left, SLICE_NANOS));
    }
    return true;
  }

  @Override
  public void close() {
    shutdown();
    boolean interrupted = false;
    while (!isTerminated()) {
      try {
        boolean unused = awaitTermination(1, TimeUnit.DAYS);
      } catch (InterruptedException e) {
        interrupted = true;
        dispatcher.shutdownNow().forEach(task -> task.cancel(false));
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public String toString() {
    return "Pool on " + resources + ": " + dispatcher;
  }
}
