package dev.berth.examples.bench;

import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Times Berth beside OpenSSH over a ControlMaster, and holds the medians against the targets. */
public final class Bench {
  private static final List<Duration> DELAYS = List.of(Duration.ZERO, Duration.ofMillis(40));

  private interface Row {
    void measure(Rig rig) throws IOException;
  }

  private Bench() {}

  /** Takes {@code --quick}, which only shows that each row runs, and the names of rows. */
  public static void main(String[] arguments) throws IOException {
    Map<String, Row> rows = rows();
    List<String> chosen = new ArrayList<>(List.of(arguments));
    boolean quick = chosen.removeIf("--quick"::equals);
    if (!rows.keySet().containsAll(chosen)) {
      System.err.println("usage: scripts/bench [--quick] [ROW...]");
      System.err.println("rows: " + String.join(" ", rows.keySet()));
      System.exit(chosen.contains("--help") ? 0 : 2);
    }
    if (!chosen.isEmpty()) {
      rows.keySet().retainAll(chosen);
    }
    TestCluster cluster = TestCluster.shared();
    Report.printHeading(quick);
    for (Row row : rows.values()) {
      for (Duration delay : DELAYS) {
        try (Rig rig = new Rig(cluster, delay, quick)) {
          row.measure(rig);
        }
      }
    }
  }

  private static Map<String, Row> rows() {
    Map<String, Row> rows = new LinkedHashMap<>();
    rows.put("run", CommandRows::run);
    rows.put("rerun", CommandRows::editAndRun);
    rows.put("output", CommandRows::output);
    rows.put("submit", JobRows::submit);
    rows.put("await", JobRows::await);
    rows.put("sweep", JobRows::sweep);
    rows.put("packed", SweepRows::packed);
    rows.put("cancel", SweepRows::cancel);
    rows.put("pool", PoolRows::speed);
    rows.put("tasks", PoolRows::scale);
    rows.put("queries", QueryRow::measure);
    rows.put("idle", IdleRow::measure);
    rows.put("sync", FileRows::firstSync);
    rows.put("upload", FileRows::upload);
    rows.put("cuts", FileRows::uploadWithCuts);
    rows.put("resync", FileRows::unchangedSync);
    rows.put("edit", FileRows::editedProject);
    rows.put("connect", LoginRows::connect);
    rows.put("jvm", LoginRows::newJvm);
    return rows;
  }
}
