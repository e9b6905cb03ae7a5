package dev.berth.internal.job;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.berth.ClusterException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.spi.QueueRow;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** The queues of all submit hosts as one. Each numbers its jobs by itself, so ids can clash. */
public record Queues(ClusterContext cluster, JobMonitor monitor) {
  /** Lists the jobs of every queue that answers, and tells the user of each that does not. */
  public List<QueueRow> rows(boolean everyone) {
    Map<Host, List<QueueRow>> rows = new LinkedHashMap<>();
    List<String> failures =
        visit(host -> rows.put(host, cluster.scheduler(host).queue(host, everyone)));
    if (rows.isEmpty()) {
      throw new ClusterException(String.join("\n", failures));
    }
    failures.forEach(why -> cluster.notice("queue", "Some jobs may be missing. " + why));
    Map<String, Long> uses =
        rows.values().stream()
            .flatMap(List::stream)
            .collect(groupingBy(QueueRow::schedulerId, counting()));
    List<QueueRow> all = new ArrayList<>();
    rows.forEach(
        (host, own) ->
            own.forEach(
                row ->
                    all.add(uses.getOrDefault(row.schedulerId(), 0L) > 1 ? on(host, row) : row)));
    return all;
  }

  private static QueueRow on(Host host, QueueRow row) {
    return new QueueRow(
        row.schedulerId() + "@" + host.name(),
        row.name(),
        row.user(),
        row.state(),
        row.reason(),
        row.nodes(),
        row.gpus(),
        row.elapsed(),
        row.timeLimit());
  }

  /** Cancels by the scheduler's id, which {@code @HOST} may follow. */
  public void cancel(String id) {
    remove(id);
    // It may be one of the watched jobs.
    monitor.askSoonAbout(monitor.all());
  }

  private void remove(String id) {
    for (String name : cluster.hosts().names()) {
      if (id.endsWith("@" + name)) {
        Host host =
            cluster.hosts().reach(name).orElseThrow(() -> new ClusterException(unreached(name)));
        cluster.scheduler(host).cancel(host, List.of(id.substring(0, id.lastIndexOf("@" + name))));
        return;
      }
    }
    if (!cluster.hasSeveralQueues() || id.contains("@")) {
      Host host = cluster.hosts().any();
      cluster.scheduler(host).cancel(host, List.of(id));
    } else {
      hostsWithJob(id).forEach(host -> cluster.scheduler(host).cancel(host, List.of(id)));
    }
  }

  /** Returns the one host where the user has a job of this id, or none if it has ended. */
  private Set<Host> hostsWithJob(String id) {
    // The id of an array names all of its jobs.
    Pattern named = Pattern.compile(Pattern.quote(id) + "(\\p{Punct}.*)?");
    Map<Host, QueueRow> found = new LinkedHashMap<>();
    List<String> failures =
        visit(
            host ->
                cluster.scheduler(host).queue(host, false).stream()
                    .filter(row -> named.matcher(row.schedulerId()).matches())
                    .forEach(row -> found.putIfAbsent(host, row)));
    if (found.size() > 1) {
      throw new IllegalArgumentException(
          found.entrySet().stream()
              .map(job -> "%s@%s (%s)".formatted(id, job.getKey().name(), job.getValue().name()))
              .collect(joining(" or ", "Several submit hosts have a job " + id + ". Name ", ".")));
    }
    if (found.isEmpty() && !failures.isEmpty()) {
      throw new ClusterException(
          "No queue that answers has a job " + id + ". " + String.join("\n", failures));
    }
    return found.keySet();
  }

  /** Empties every queue that answers, and then throws if one did not. */
  public void cancelAll() {
    List<String> failures = new ArrayList<>();
    new Cancellation(cluster, monitor)
        .cancelAll(() -> failures.addAll(visit(host -> cluster.scheduler(host).cancelAll(host))));
    if (!failures.isEmpty()) {
      throw new ClusterException("Some jobs may go on. " + String.join("\n", failures));
    }
  }

  /** Does something once for each queue, and returns what went wrong. */
  private List<String> visit(Consumer<Host> action) {
    if (!cluster.hasSeveralQueues()) {
      action.accept(cluster.hosts().any());
      return List.of();
    }
    List<String> failures = new ArrayList<>();
    Set<String> visited = new HashSet<>();
    for (String name : cluster.hosts().names()) {
      Host host = cluster.hosts().reach(name).orElse(null);
      if (host == null) {
        failures.add(unreached(name));
      } else {
        try {
          if (visited.add(cluster.queueName(host))) {
            action.accept(host);
          }
        } catch (AbortedException e) {
          throw e;
        } catch (ClusterException e) {
          failures.add("The queue of " + name + " does not answer. " + e.getMessage());
        }
      }
    }
    return failures;
  }

  private String unreached(String name) {
    return "The queue of " + name + " is out of reach. " + cluster.hosts().whyPassedOver(name);
  }
}
