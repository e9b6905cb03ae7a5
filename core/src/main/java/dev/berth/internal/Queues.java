package dev.berth.internal;

import dev.berth.ClusterException;
import dev.berth.QueueSnapshot;
import dev.berth.internal.job.Cancellation;
import dev.berth.internal.job.Engine;
import dev.berth.internal.job.Monitor;
import dev.berth.internal.transport.Host;
import dev.berth.internal.view.QueueTable;
import dev.berth.spi.QueueRow;
import java.util.ArrayList;
import java.util.List;

/**
 * The scheduler's queue as the user sees it. Where each of a profile's hosts has its own, they
 * count their ids alike, so an id there is written {@code ID@HOST}.
 */
final class Queues {
  private final Monitor monitor;
  private final Engine engine;

  Queues(Monitor monitor) {
    this.monitor = monitor;
    this.engine = monitor.engine();
  }

  QueueSnapshot list(boolean everyone) {
    List<Host> hosts = engine.queueHosts();
    List<QueueRow> rows = new ArrayList<>();
    for (Host host : hosts) {
      for (QueueRow row : engine.scheduler().queue(host, everyone)) {
        rows.add(areSeveral() ? on(host, row) : row);
      }
    }
    List<String> silent = silent(hosts);
    if (hosts.isEmpty()) {
      throw new ClusterException("No queue can be listed. " + cannotReach(silent));
    }
    if (!silent.isEmpty()) {
      engine.reporter().notice("queue", "Some jobs may be missing. " + cannotReach(silent));
    }
    return QueueTable.of(rows);
  }

  void cancel(String id) {
    String[] idAndHost = areSeveral() ? id.split("@", 2) : new String[] {id};
    Host host = areSeveral() ? hostOf(idAndHost) : engine.hosts().any();
    engine.scheduler().cancel(host, List.of(idAndHost[0]));
    monitor.doubtAll();
  }

  void cancelAll() {
    List<Host> hosts = engine.queueHosts();
    Cancellation.cancelAll(monitor, hosts);
    List<String> silent = silent(hosts);
    if (!silent.isEmpty()) {
      throw new ClusterException("Some jobs may not be cancelled. " + cannotReach(silent));
    }
  }

  private Host hostOf(String[] idAndHost) {
    List<String> names = engine.hosts().names();
    if (idAndHost.length < 2 || !names.contains(idAndHost[1])) {
      throw new IllegalArgumentException(
          "Each of %s has its own queue, so an id needs its host, as in \"%s@%s\". queue() shows the ids."
              .formatted(String.join(", ", names), idAndHost[0], names.get(0)));
    }
    return engine
        .hosts()
        .reach(idAndHost[1])
        .orElseThrow(() -> new ClusterException(cannotReach(List.of(idAndHost[1]))));
  }

  private boolean areSeveral() {
    return engine.scheduler().queuePerHost() && engine.hosts().names().size() > 1;
  }

  private List<String> silent(List<Host> reached) {
    List<String> names = new ArrayList<>(areSeveral() ? engine.hosts().names() : List.of());
    reached.forEach(host -> names.remove(host.name()));
    return names;
  }

  private static String cannotReach(List<String> names) {
    return "The queue on %s cannot be reached. Try again later, or take it out of the profile's \"hosts\"."
        .formatted(String.join(" and ", names));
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
        row.limit());
  }
}
