package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.internal.transport.Threads;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Completes users' futures on a few threads, and fails those that are left when it is closed. */
final class Results {
  private final Executor threads = Threads.limited("results", 4);
  private final Set<CompletableFuture<?>> open =
      Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
  private volatile @Nullable ClusterException closed;

  @SuppressWarnings("CollectionUndefinedEquality") // The set goes by identity.
  <T> CompletableFuture<T> afterOrOnClose(CompletableFuture<?> event, Supplier<T> value) {
    CompletableFuture<T> result = event.thenApplyAsync(ignored -> value.get(), threads);
    open.add(result);
    CompletableFuture<?> unused = result.whenComplete((done, error) -> open.remove(result));
    ClusterException why = closed;
    if (why != null) {
      result.completeExceptionally(why);
    }
    return result;
  }

  void close(ClusterException why) {
    closed = why;
    List.copyOf(open).forEach(result -> result.completeExceptionally(why));
  }
}
