package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.internal.transport.Deadline;
import dev.berth.internal.transport.Host;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Estimates how many more jobs fit under the profile's {@code limits.jobs}, with few queries. */
public final class QueueRoom {
  private static final Logger LOG = LoggerFactory.getLogger(QueueRoom.class);
  private static final Duration RECOUNT = Duration.ofSeconds(2);

  private record Count(int jobs, Deadline taken) {}

  private final Engine engine;
  private final OptionalInt limit;
  private final Map<String, Count> counts = new ConcurrentHashMap<>();

  QueueRoom(Engine engine) {
    this.engine = engine;
    this.limit = engine.profile().settingInt("limits.jobs");
  }

  /** Returns how many of {@code wanted} jobs fit. Without an answer, the scheduler is to say. */
  public int room(Host host, int wanted) {
    if (limit.isEmpty()) {
      return wanted;
    }
    Count count = counts.get(host.name());
    boolean fits = count != null && count.jobs + wanted <= limit.getAsInt();
    if (count == null
        || count.taken.since().compareTo(fits ? engine.duration("queryInterval") : RECOUNT) > 0) {
      try {
        long live =
            engine.scheduler().live(host, List.of()).stream()
                .filter(job -> !job.state().isFinal())
                .count();
        count = new Count((int) live, Deadline.now());
        counts.put(host.name(), count);
      } catch (ClusterException e) {
        LOG.debug("Cannot count the jobs on {}: {}", host.name(), e.getMessage());
        return Math.min(wanted, limit.getAsInt());
      }
    }
    return Math.max(0, Math.min(wanted, limit.getAsInt() - count.jobs));
  }

  public void took(Host host, int jobs) {
    counts.computeIfPresent(host.name(), (name, old) -> new Count(old.jobs + jobs, old.taken));
  }
}
