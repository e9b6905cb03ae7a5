package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Estimates how many more jobs fit under the profile's {@code limits.jobs}. It counts from the
 * monitor's queries, and makes one of its own only when these are too old.
 */
public final class ConfiguredJobLimit {
  private static final Logger LOG = LoggerFactory.getLogger(ConfiguredJobLimit.class);
  private static final Duration RECOUNT = Duration.ofSeconds(2);

  /** The jobs of one name, known to be queued at some moment. */
  private record Count(int jobs, Deadline at) {}

  private final ClusterContext cluster;
  private final OptionalInt limit;
  private final Map<String, Map<String, Count>> countsByHost = new HashMap<>();
  private final Map<String, Deadline> countedAt = new HashMap<>();

  public ConfiguredJobLimit(ClusterContext cluster) {
    this.cluster = cluster;
    this.limit = cluster.profile().settingInt("limits.jobs");
  }

  /** Returns how many of {@code wanted} jobs fit. If the count fails, all are tried. */
  public int room(Host host, int wanted) {
    return room(host, wanted, name -> false, 0, false);
  }

  /**
   * Like {@link #room(Host, int)}, for a caller that knows better how its own jobs stand.
   *
   * @param own tells the names of the caller's jobs
   * @param ownLive how many of these are in the queue now
   * @param inBackground whether to trust the monitor's last count, even if it shows no room
   */
  public int room(Host host, int wanted, Predicate<String> own, int ownLive, boolean inBackground) {
    if (limit.isEmpty()) {
      return wanted;
    }
    int most = limit.getAsInt() - ownLive;
    // The margin lets the monitor's own query come first.
    Duration usual = cluster.duration("queryInterval").multipliedBy(3).dividedBy(2);
    boolean fits = wanted <= most - others(host, own);
    boolean mayBeOld = fits || (inBackground && !cluster.scheduler().cheapToQuery());
    if (most > 0 && isOlder(host, mayBeOld ? usual : RECOUNT)) {
      Deadline asked = cluster.clock().now();
      try {
        saw(host, cluster.scheduler(host).live(host, List.of()), asked);
      } catch (AbortedException e) {
        throw e;
      } catch (ClusterException e) {
        LOG.debug("Cannot count the jobs on {}: {}", host.name(), e.getMessage());
        return Math.min(wanted, most);
      }
    }
    return Math.max(0, Math.min(wanted, most - others(host, own)));
  }

  public synchronized void took(Host host, String jobName, int jobs) {
    if (limit.isPresent()) {
      counts(host).put(jobName, new Count(jobs, cluster.clock().now()));
    }
  }

  /** Takes the answer to a query that began at {@code asked}. */
  synchronized void saw(Host host, List<JobStatus> queue, Deadline asked) {
    if (limit.isEmpty()) {
      return;
    }
    Map<String, Integer> seen = new HashMap<>();
    queue.stream()
        .filter(job -> !job.state().isFinal())
        .forEach(job -> seen.merge(job.jobName(), 1, Integer::sum));
    Map<String, Count> counts = counts(host);
    counts.values().removeIf(count -> count.at.isBefore(asked));
    seen.forEach((name, jobs) -> counts.putIfAbsent(name, new Count(jobs, asked)));
    countedAt.put(host.name(), cluster.clock().now());
  }

  private synchronized int others(Host host, Predicate<String> own) {
    return counts(host).entrySet().stream()
        .filter(entry -> !own.test(entry.getKey()))
        .mapToInt(entry -> entry.getValue().jobs)
        .sum();
  }

  private synchronized boolean isOlder(Host host, Duration age) {
    Deadline at = countedAt.get(host.name());
    return at == null || at.since().compareTo(age) > 0;
  }

  private Map<String, Count> counts(Host host) {
    return countsByHost.computeIfAbsent(host.name(), name -> new HashMap<>());
  }
}
