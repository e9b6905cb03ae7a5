package dev.berth.internal.runs;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.RefusedException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Run directories whose {@code spec.json} a purge has taken. Only the queue can tell whether one is
 * still in use, by the id with which its jobs' names end.
 */
public record LostRuns(ClusterContext cluster) {
  /** Returns those of the runs that no queue lists; none if a queue does not answer. */
  List<String> notQueued(List<String> ids) {
    if (ids.isEmpty()) {
      return ids;
    }
    Set<String> queued = new HashSet<>();
    for (Optional<Host> host : queueHosts()) {
      if (host.isEmpty()) {
        return List.of();
      }
      try {
        cluster.scheduler().live(host.get(), List.of()).stream()
            .filter(job -> !job.state().isFinal())
            .forEach(job -> queued.add(RunIds.inJobName(job.jobName())));
      } catch (ConnectionException | AbortedException e) {
        throw e;
      } catch (ClusterException e) {
        cluster.notice("listing runs", "Runs that have lost spec.json are kept. " + e.getMessage());
        return List.of();
      }
    }
    return ids.stream().filter(id -> !queued.contains(id)).toList();
  }

  private List<Optional<Host>> queueHosts() {
    return cluster.scheduler().queuePerHost()
        ? cluster.hosts().names().stream().map(cluster.hosts()::reach).toList()
        : List.of(Optional.of(cluster.hosts().any()));
  }

  /** Submits, and does so again if the rest of a purged run was in the key's way. */
  public <T> T submit(Optional<String> key, Supplier<T> submission) {
    try {
      return submission.get();
    } catch (ConnectionException | AbortedException | JobException e) {
      throw e;
    } catch (ClusterException e) {
      if (key.isEmpty() || !freeKey(key.get())) {
        throw e;
      }
      return submission.get();
    }
  }

  private boolean freeKey(String key) {
    String id = RunIds.forKey(Optional.of(key));
    if (!cluster.store().list().lost().contains(id)) {
      return false;
    }
    if (notQueued(List.of(id)).isEmpty()) {
      throw new RefusedException(
          ("The key \"%s\" belongs to %s/%s, which has lost its spec.json, as when scratch is purged."
                  + " Its job may still be queued or running: queue() shows it. Submit again once it has ended.")
              .formatted(key, cluster.store().runs(), id));
    }
    // It keeps the form of a key's id, by which prune knows it whatever files it has left.
    String spare = RunIds.forKey(Optional.of(RunIds.random(20)));
    cluster.store().renameLost(id, spare);
    cluster.notice(
        "key " + key,
        "its earlier run has lost its spec.json, so this one starts afresh. What is left of that run is now in %s/%s."
            .formatted(cluster.store().runs(), spare));
    return true;
  }
}
