package dev.berth.examples.bench;

import static dev.berth.examples.bench.Rig.seconds;

import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.examples.bench.Rig.Medians;
import dev.berth.testkit.Login;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Logging in, beside a new {@code ssh} with no ControlMaster. */
final class LoginRows {
  private static final List<String> STAGES = List.of("the JVM's start", "connect", "the command");

  private LoginRows() {}

  static void connect(Rig rig) {
    Medians medians =
        rig.race(
            15,
            () -> {
              List<Cluster> opened = new ArrayList<>();
              double took = seconds(() -> opened.add(Cluster.connect(rig.login.slurm())));
              opened.forEach(Cluster::close);
              return took;
            },
            () -> newSsh(rig, "bash -lc true"));
    Report.ratio(rig, "connect", medians, 1.5, "within 1.5x of a new ssh login");
  }

  static void newJvm(Rig rig) {
    List<List<Long>> trials = new ArrayList<>();
    Medians medians =
        rig.race(
            9,
            () -> {
              long start = System.currentTimeMillis();
              String times = Rig.java(LoginRows.class, rig.login.sshConfig().toString());
              List<Long> trial =
                  Stream.concat(Stream.of(start), times.lines().map(Long::valueOf)).toList();
              trials.add(trial);
              return (trial.get(STAGES.size()) - start) / 1e3;
            },
            () -> newSsh(rig, "true"));
    Report.ratio(rig, "a new JVM to its first result", medians, "ssh host true");
    for (int i = 0; i < STAGES.size(); i++) {
      int stage = i;
      List<Double> times =
          trials.stream().map(t -> (t.get(stage + 1) - t.get(stage)) / 1e3).toList();
      Report.time(rig, "  " + STAGES.get(stage), Rig.median(times));
    }
  }

  /** Takes an ssh_config, and prints the time at the end of each stage. */
  public static void main(String[] arguments) {
    System.out.println(Instant.now().toEpochMilli());
    try (Cluster cluster =
        Cluster.connect(
            Profile.ssh(Login.ALIAS).sshConfig(Path.of(arguments[0])).scheduler("slurm"))) {
      System.out.println(Instant.now().toEpochMilli());
      cluster.login().run("/bin/true").orThrow();
      System.out.println(Instant.now().toEpochMilli());
    }
  }

  private static double newSsh(Rig rig, String line) {
    return seconds(() -> Rig.run("ssh", "-F", rig.login.sshConfig().toString(), Login.ALIAS, line));
  }
}
