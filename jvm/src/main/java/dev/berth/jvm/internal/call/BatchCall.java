package dev.berth.jvm.internal.call;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobFailedException;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.RemoteFile;
import dev.berth.WaitTimeoutException;
import dev.berth.jvm.Call;
import dev.berth.jvm.internal.node.JobMain;
import dev.berth.jvm.internal.wire.Outcome;
import dev.berth.jvm.internal.wire.TemporaryFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A job as a future. It has no thread: whoever calls {@code get} waits, and reads the result. */
final class BatchCall<T extends @Nullable Object> implements Call<T> {
  private final Cluster cluster;
  private final Job job;
  private final Class<?> type;
  private final List<ClassLoader> loaders;
  private final long maxResult;
  private final CompletableFuture<T> outcome = new CompletableFuture<>();
  private volatile boolean cancelled;

  BatchCall(Cluster cluster, Job job, Class<?> type, List<ClassLoader> loaders, long maxResult) {
    this.cluster = cluster;
    this.job = job;
    this.type = type;
    this.loaders = loaders;
    this.maxResult = maxResult;
  }

  @Override
  public String id() {
    return job.id();
  }

  @Override
  public Job job() {
    return job;
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    if (isDone() || (!mayInterruptIfRunning && job.state() == JobState.RUNNING)) {
      return false;
    }
    job.cancel();
    cancelled = true;
    return true;
  }

  @Override
  public boolean isCancelled() {
    return cancelled || job.state() == JobState.CANCELLED;
  }

  @Override
  public boolean isDone() {
    return cancelled || job.state().isFinal();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    return get(job::await);
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      return get(() -> job.await(Duration.ofNanos(Math.max(0, unit.toNanos(timeout)))));
    } catch (WaitTimeoutException e) {
      throw new TimeoutException(e.getMessage());
    }
  }

  private T get(Supplier<JobResult> await) throws InterruptedException, ExecutionException {
    try {
      if (!cancelled && !outcome.isDone()) {
        settle(await.get());
      }
    } catch (ClusterException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException("The job " + id() + " goes on.");
      }
      throw e;
    }
    if (cancelled) {
      throw new CancellationException("The job " + id() + " was cancelled.");
    }
    return outcome.get();
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // The task's own type, or one that is checked here.
  private void settle(JobResult result) {
    if (result.state() == JobState.CANCELLED) {
      throw new CancellationException(
          "The job %s was cancelled %s".formatted(id(), result.reason()).strip());
    }
    try {
      outcome.complete((T) value(result));
    } catch (ExecutionException e) {
      // A CompletableFuture would take a CancellationException from the task for its own.
      outcome.completeExceptionally(new CompletionException(e.getCause()));
    }
  }

  private @Nullable Object value(JobResult result) throws ExecutionException {
    Object value;
    try {
      // Only FAILED can be the task's own doing. After any other ending, what it left is not final.
      Optional<byte[]> stored =
          result.succeeded() || result.state() == JobState.FAILED ? download() : Optional.empty();
      if (!result.succeeded() && stored.filter(Outcome::isFailure).isEmpty()) {
        result.orThrow();
      }
      value = Outcome.read(stored.orElseThrow(BatchCall::noResult), loaders, maxResult);
    } catch (JobFailedException e) {
      throw new ExecutionException(e);
    } catch (IOException e) {
      throw new ExecutionException(
          new JobException(id(), "Job " + id() + ": " + e.getMessage(), e));
    }
    if (value != null && !type.isInstance(value)) {
      throw new ExecutionException(
          new JobException(
              id(),
              "The result of job %s is a %s, and not a %s. Ask for it by that class."
                  .formatted(id(), value.getClass().getName(), type.getName()),
              null));
    }
    return value;
  }

  private static IOException noResult() {
    return new IOException(
        "It ended with exit code 0 and has no result. Its task called System.exit, or its output folder was emptied, or it is not a Java task.");
  }

  private Optional<byte[]> download() throws IOException {
    String folder = job.outputDirectory() + "/" + JobMain.FOLDER;
    String path = folder + "/" + JobMain.RESULT;
    if (!cluster.files().exists(path)) {
      return Optional.empty();
    }
    for (RemoteFile file : cluster.files().list(folder)) {
      if (file.name().equals(JobMain.RESULT) && file.size() > maxResult) {
        throw new IOException(Outcome.tooLarge(maxResult) + " It stays in " + path + ".");
      }
    }
    try (TemporaryFile copy = new TemporaryFile(JobMain.RESULT)) {
      cluster.files().download(path, copy.path());
      return Optional.of(Files.readAllBytes(copy.path()));
    } catch (IOException e) {
      // This machine's trouble is not the task's outcome, so the next get() tries again.
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return "Call of " + job;
  }
}
