package dev.berth.examples.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Cluster;
import dev.berth.spi.Sh;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;

/** A fresh account, which Berth and OpenSSH both reach through one delaying proxy. */
final class Rig implements AutoCloseable {
  /** The median seconds of each side. */
  record Medians(double berth, double baseline) {}

  final TestCluster cluster;
  final Duration delay;
  final boolean quick;
  final Login login;
  final Path folder = Files.createTempDirectory("berth-bench");
  final Cluster berth;

  final FaultyLink link;

  Rig(TestCluster cluster, Duration delay, boolean quick) throws IOException {
    this.cluster = cluster;
    this.delay = delay;
    this.quick = quick;
    link = cluster.newUser().link();
    link.delay(delay);
    login = link.login();
    berth = Cluster.connect(login.slurm());
    local(sshProgram() + " -o ControlMaster=yes -o ControlPersist=yes -fN cluster >/dev/null 2>&1");
  }

  /** Returns the start of a line that runs ssh over the ControlMaster. */
  String sshProgram() {
    return Sh.join("ssh", "-F", login.sshConfig().toString(), "-S", folder + "/master");
  }

  /** Runs a line on the login node, over the ControlMaster. */
  String ssh(String line) {
    return run(
        "ssh", "-F", login.sshConfig().toString(), "-S", folder + "/master", Login.ALIAS, line);
  }

  /** Copies a folder to {@code ~/rsynced}, over the ControlMaster. */
  void rsync(Path source) {
    run("rsync", "-a", "-e", sshProgram(), source + "/", "cluster:rsynced");
  }

  /** Runs a bash line on this machine. */
  String local(String line) {
    return run("bash", "-o", "pipefail", "-c", line);
  }

  /** Takes turns between two trials, each of which returns its seconds, after some to warm up. */
  Medians race(int rounds, DoubleSupplier ours, DoubleSupplier theirs) {
    List<Double> our = new ArrayList<>();
    List<Double> their = new ArrayList<>();
    int warmUp = quick ? 0 : Math.max(1, rounds / 3);
    for (int round = -warmUp; round < (quick ? 1 : rounds); round++) {
      boolean oursFirst = round % 2 == 0;
      double first = (oursFirst ? ours : theirs).getAsDouble();
      double second = (oursFirst ? theirs : ours).getAsDouble();
      if (round >= 0) {
        our.add(oursFirst ? first : second);
        their.add(oursFirst ? second : first);
      }
    }
    return new Medians(median(our), median(their));
  }

  /** Empties the account's queue, outside the timed link. */
  void cancelAll() {
    login.exec("scancel --user " + login.user());
  }

  @Override
  public void close() {
    try (link) {
      berth.close();
      cancelAll();
      local(
          sshProgram()
              + " -O exit cluster 2>/dev/null; "
              + Sh.join("rm", "-rf", folder.toString()));
    }
  }

  static double seconds(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }

  static void pause(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("The benchmark was interrupted.", e);
    }
  }

  static String run(String... command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(Sh.join(command) + " failed: " + output);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a class's {@code main} in a new JVM with a small heap, and returns what it prints. */
  static String java(Class<?> main, String... arguments) {
    Stream<String> start =
        Stream.of(
            System.getProperty("java.home") + "/bin/java",
            "-Xmx128m",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
            "-cp",
            System.getProperty("java.class.path"),
            main.getName());
    return run(Stream.concat(start, Stream.of(arguments)).toArray(String[]::new));
  }

  static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }
}
