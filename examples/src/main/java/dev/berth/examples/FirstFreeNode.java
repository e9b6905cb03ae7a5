package dev.berth.examples;

import static dev.berth.Berth.gpu;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Resources;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Asks several clusters for a GPU, and takes the first that is granted. Takes profiles' names. */
public final class FirstFreeNode {
  // Requests and releases block, and a cluster that is slow to answer must hold up no other.
  private static final Executor OWN_THREAD = work -> new Thread(work).start();

  private FirstFreeNode() {}

  public static void main(String[] args) {
    List<Cluster> clusters = new ArrayList<>();
    try {
      for (String profile : args) {
        try {
          clusters.add(Cluster.connect(profile));
        } catch (ClusterException e) {
          System.out.println(profile + " is out: " + e.getMessage());
        }
      }
      Allocation node = race(clusters, gpu(1).time("30m"), Duration.ofHours(1), System.out);
      try (node) {
        System.out.print(node.run("hostname; nvidia-smi -L").stdout());
      }
    } finally {
      clusters.forEach(Cluster::close);
    }
  }

  /**
   * Returns the first allocation that is granted, and throws if none is within {@code patience}.
   * Every other request is released.
   */
  static Allocation race(
      List<Cluster> clusters, Resources wanted, Duration patience, PrintStream out) {
    CompletableFuture<Allocation> first = new CompletableFuture<>();
    List<CompletableFuture<?>> entries = new ArrayList<>();
    for (Cluster cluster : clusters) {
      entries.add(
          CompletableFuture.supplyAsync(() -> cluster.request(wanted), OWN_THREAD)
              .thenCompose(request -> releasedUnlessItWins(request, first))
              .thenAccept(first::complete)
              .exceptionally(
                  error -> {
                    if (!first.isDone()) {
                      out.println(cluster + " is out: " + reason(error));
                    }
                    return null;
                  }));
    }
    var unused =
        CompletableFuture.allOf(entries.toArray(CompletableFuture<?>[]::new))
            .thenRun(
                () ->
                    first.completeExceptionally(
                        new ClusterException("No cluster grants " + wanted + ".")));
    return first.orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  /** This also holds for a request that is made or granted after the race has ended. */
  private static CompletableFuture<Allocation> releasedUnlessItWins(
      Allocation request, CompletableFuture<Allocation> first) {
    CompletableFuture<Allocation> ready = request.onReady();
    // A node that is granted and cannot be entered is given back before the race ends.
    CompletableFuture<?> over = CompletableFuture.anyOf(first, ready.thenCompose(node -> first));
    var unused =
        over.whenCompleteAsync(
            (winner, error) -> {
              if (!request.equals(winner)) {
                request.release();
              }
            },
            OWN_THREAD);
    return ready;
  }

  private static String reason(Throwable error) {
    Throwable cause = error.getCause() == null ? error : error.getCause();
    return String.valueOf(cause.getMessage());
  }
}
