package dev.berth.examples.bench;

import static dev.berth.Berth.cpu;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Execution;
import dev.berth.testkit.Login;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The CPU that the cluster spends on an idle allocation, and on following a silent command. */
final class IdleRow {
  /** Prints the hundredths of a second that a user's processes and their ended children took. */
  private static final String CPU_TICKS =
      """
      for pid in $(pgrep -u %s); do cat /proc/$pid/stat || true; done 2>/dev/null |
        sed 's/.*) //' | awk '{ ticks += $12 + $13 + $14 + $15 } END { print ticks }'
      """;

  private record Place(String activity, Login user, String host) {
    long cpuTicks(Rig rig) {
      return Long.parseLong(rig.cluster.exec(host, CPU_TICKS.formatted(user.user())).strip());
    }
  }

  private IdleRow() {}

  static void measure(Rig rig) {
    if (!rig.delay.isZero()) {
      return;
    }
    Login idler = rig.cluster.newUser();
    Login follower = rig.cluster.newUser();
    try (Cluster first = Cluster.connect(idler.slurm());
        Cluster second = Cluster.connect(follower.slurm());
        Allocation idle = first.request(cpu(1).time("1h"));
        Allocation busy = second.allocate(cpu(1).time("1h"))) {
      idle.awaitReady();
      Execution silent = busy.start("echo out; echo err >&2; sleep 3000");
      CompletableFuture<Void> following = silent.followAsync(line -> {});
      // Polling has reached its slowest rate by then.
      Rig.pause(Duration.ofSeconds(rig.quick ? 1 : 40));
      report(
          rig,
          List.of(
              new Place("idle", idler, "login"),
              new Place("idle", idler, idle.host()),
              new Place("following", follower, "login"),
              new Place("following", follower, busy.host())));
      silent.kill();
      following.join();
    }
  }

  private static void report(Rig rig, List<Place> places) {
    List<Long> before = places.stream().map(place -> place.cpuTicks(rig)).toList();
    double seconds = Rig.seconds(() -> Rig.pause(Duration.ofSeconds(rig.quick ? 2 : 120)));
    for (int i = 0; i < places.size(); i++) {
      Place place = places.get(i);
      double percent = (double) (place.cpuTicks(rig) - before.get(i)) / seconds;
      Report.figure(rig, "% of a core, " + place.activity + ", " + place.host, percent, 1);
    }
  }
}
