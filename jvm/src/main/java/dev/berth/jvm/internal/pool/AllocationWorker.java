package dev.berth.jvm.internal.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectionException;
import dev.berth.Execution;
import dev.berth.JobException;
import dev.berth.Log;
import dev.berth.Pipe;
import dev.berth.Resources;
import dev.berth.jvm.internal.launch.RemoteCode;
import dev.berth.jvm.internal.node.JobMain;
import dev.berth.jvm.internal.node.RelayMain;
import dev.berth.jvm.internal.node.SavedResults;
import dev.berth.jvm.internal.node.WorkerMain;
import dev.berth.jvm.internal.wire.Mailbox;
import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import dev.berth.jvm.internal.wire.TemporaryFile;
import dev.berth.spi.Background;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One allocation of a pool, from the request to the release, on a thread of its own. */
final class AllocationWorker implements Worker {
  private static final long PAUSE_MILLIS = 1000;
  private static final long LAST_OUTPUT_MILLIS = 5000;
  private static final int MOST_UNANSWERED = 5;
  private static final int TAIL = 1500;

  /** The client gives an idle worker back. The worker leaves by itself only if that is overdue. */
  private static final Duration CLIENTS_LEAD = Duration.ofSeconds(15);

  /** What all workers of a pool share. */
  record Plan(Cluster cluster, Resources resources, Duration idle, long maxResult) {}

  private final Plan plan;
  private final Dispatcher dispatcher;
  private final RemoteCode code;
  private final Mailbox mailbox = new Mailbox();
  private final List<Thread> echoes = new ArrayList<>();
  private volatile @Nullable Pipe pipe;
  private volatile boolean stopped;
  private volatile boolean hasExited;

  /** The worker's thread, for as long as it may be interrupted. Guarded by this. */
  private @Nullable Thread thread;

  private @Nullable Allocation node;
  private @Nullable Execution execution;

  AllocationWorker(Plan plan, Dispatcher dispatcher, RemoteCode code) {
    this.plan = plan;
    this.dispatcher = dispatcher;
    this.code = code;
  }

  @Override
  public synchronized void start() {
    thread = Background.start("pool-worker", this::run);
  }

  @Override
  public void send(Message message) {
    mailbox.send(message);
  }

  @Override
  public synchronized void stop() {
    stopped = true;
    if (thread != null) {
      thread.interrupt();
      Background.start("pool-stop", this::disconnect);
    }
  }

  private void disconnect() {
    Pipe open = pipe;
    if (open != null) {
      open.close();
    }
  }

  private void run() {
    ClusterException why = new ClusterException("The worker was stopped.");
    try {
      why = work();
    } catch (ClusterException e) {
      why = e;
    } catch (RuntimeException | Error e) {
      why = new ClusterException(e.toString(), e);
    } finally {
      try {
        leave(why);
      } finally {
        dispatcher.gone(this, why);
      }
    }
  }

  /** Returns why the worker has ended. */
  private ClusterException work() {
    Allocation held = despiteOutages(() -> plan.cluster().request(plan.resources()));
    node = held;
    despiteOutages(held::awaitReady);
    Execution worker = despiteOutages(() -> launch(held));
    echoes.add(
        Background.start("pool-out", new OutputEcho(worker.stdoutLog(), () -> System.out)::run));
    echoes.add(
        Background.start(
            "pool-err",
            () -> {
              new OutputEcho(worker.stderrLog(), () -> System.err).run();
              // A relay would wait for long for a worker that has failed to start.
              hasExited = mailbox.connections() == 0;
              if (hasExited) {
                disconnect();
              }
            }));

    int unanswered = 0;
    do {
      long before = mailbox.connections();
      String complaint =
          serve(despiteOutages(() -> held.pipe(code.forHelper(RelayMain.class, folder(held)))));
      unanswered = mailbox.connections() > before ? 0 : unanswered + 1;
      if (unanswered == MOST_UNANSWERED) {
        return new ClusterException("The worker in " + held + " does not answer. " + complaint);
      }
      pause(unanswered * PAUSE_MILLIS);
    } while (despiteOutages(worker::isRunning));
    // This throws with the scheduler's reason, if the allocation has ended.
    int exitCode = despiteOutages(worker::await).exitCode();
    return new ClusterException(
        "The worker in %s exited with %d. %s".formatted(held, exitCode, tail(worker.stderrLog())));
  }

  private Execution launch(Allocation held) {
    Command command =
        code.forHelper(
            WorkerMain.class,
            folder(held),
            Integer.toString(plan.resources().cpus().orElse(0)),
            Integer.toString(plan.resources().gpus()),
            Long.toString(plan.idle().plus(CLIENTS_LEAD).toSeconds()));
    Execution started;
    try {
      started = held.start(command.stdin("").env("BERTH_OUTPUT_DIR", held.job().outputDirectory()));
    } catch (ClusterException e) {
      started = e.execution().orElseThrow(() -> e);
      // Asking about it starts it, if the request was lost.
      despiteOutages(started::isRunning);
    }
    execution = started;
    return started;
  }

  private static String folder(Allocation held) {
    return held.job().outputDirectory() + "/" + JobMain.FOLDER;
  }

  /** Passes messages until the connection ends, and returns what is known of why it did. */
  private String serve(Pipe opened) {
    pipe = opened;
    try (opened) {
      if (!stopped && !hasExited) {
        mailbox.serve(
            opened.stdout(),
            opened.stdin(),
            opened::close,
            writer -> Background.start("pool-writer", writer),
            this::take);
      }
      return "";
    } catch (IOException e) {
      return e + " " + opened.stderrTail();
    }
  }

  private void take(Message message) {
    if (message.kind() == Kind.READY) {
      dispatcher.ready(this, (int) message.id());
      return;
    }
    PoolTask<?> task = dispatcher.task(this, message.id());
    if (task == null) {
      return;
    }
    if (message.kind() == Kind.RESULT) {
      task.complete(message.body(), plan.maxResult());
    } else if (message.kind() == Kind.CRASHED && !task.isDone()) {
      task.fail(crash(new String(message.body(), UTF_8)));
    }
    dispatcher.answered(this, task, message.kind() != Kind.RETURNED);
  }

  private ClusterException crash(String ending) {
    Allocation held = node;
    Execution worker = execution;
    String hint = ending.equals("137") ? " It was killed, most often for lack of memory." : "";
    return new JobException(
        held == null ? "" : held.id(),
        "The task's JVM ended under it, with exit code %s.%s %s"
            .formatted(ending, hint, worker == null ? "" : tail(worker.stderrLog()))
            .strip(),
        null);
  }

  private static String tail(Log log) {
    try {
      String text = new String(log.read(Math.max(0, log.size() - TAIL), TAIL), UTF_8).strip();
      return text.isEmpty() ? "" : "The worker's standard error ends with:\n" + text;
    } catch (ClusterException e) {
      return "";
    }
  }

  private void leave(ClusterException why) {
    boolean hasTasks = dispatcher.retire(this);
    Allocation held = node;
    try {
      if (held != null && !stopped && hasTasks) {
        recover(held, why);
      }
    } finally {
      synchronized (this) {
        thread = null;
        boolean unused = Thread.interrupted();
      }
      if (held != null) {
        collectLastOutput();
        release(held);
      }
    }
  }

  /** Takes the answers that the worker saved when it could not reach this client. */
  private void recover(Allocation held, ClusterException why) {
    String path = folder(held) + "/" + SavedResults.FILE;
    try (TemporaryFile copy = new TemporaryFile(SavedResults.FILE)) {
      if (despiteOutages(() -> download(path, copy))) {
        SavedResults.read(copy.path(), this::take);
      }
      if (dispatcher.retire(this)) {
        notice("A worker is lost, and its unfinished tasks run again. " + why.getMessage());
      }
    } catch (IOException | ClusterException e) {
      notice("A worker is lost, and what it may have saved cannot be read. " + e.getMessage());
    }
  }

  private boolean download(String path, TemporaryFile copy) {
    boolean exists = plan.cluster().files().exists(path);
    if (exists) {
      plan.cluster().files().download(path, copy.path());
    }
    return exists;
  }

  private void collectLastOutput() {
    try {
      if (execution != null) {
        execution.kill();
      }
      for (Thread echo : echoes) {
        echo.join(LAST_OUTPUT_MILLIS);
      }
    } catch (ClusterException | InterruptedException e) {
      // The output is worth no further wait.
    } finally {
      echoes.forEach(Thread::interrupt);
    }
  }

  /** During an outage it goes on trying in the background, so that the pool's close() returns. */
  private void release(Allocation held) {
    if (!tryToRelease(held)) {
      Background.start(
          "pool-release",
          () -> {
            do {
              LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
            } while (!tryToRelease(held));
          });
    }
  }

  /** Returns false if it is worth another try. */
  private boolean tryToRelease(Allocation held) {
    try {
      held.release();
    } catch (ConnectionException e) {
      return false;
    } catch (ClusterException e) {
      notice("Allocation %s was not released by its pool. %s".formatted(held.id(), e.getMessage()));
    }
    return true;
  }

  private void notice(String message) {
    plan.cluster().notice("pool", message);
  }

  /** A pool outlasts any outage, as a batch job does. */
  private <T> T despiteOutages(Supplier<T> call) {
    while (true) {
      pause(0);
      try {
        return call.get();
      } catch (ConnectionException e) {
        dispatcher.login().note(e);
        pause(PAUSE_MILLIS);
      }
    }
  }

  private void pause(long millis) {
    try {
      if (!stopped) {
        Thread.sleep(millis);
        return;
      }
    } catch (InterruptedException e) {
      // Only stop() interrupts.
    }
    throw new ClusterException("The worker was stopped.");
  }
}
