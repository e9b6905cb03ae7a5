package dev.berth.examples.bench;

import static dev.berth.examples.bench.Rig.seconds;
import static java.nio.file.StandardOpenOption.APPEND;

import dev.berth.Project;
import dev.berth.examples.bench.Rig.Medians;
import dev.berth.spi.Sh;
import dev.berth.testkit.FaultyLink.Direction;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Transfers of bytes that do not compress. Each trial writes to a new place. */
final class FileRows {
  private FileRows() {}

  static void firstSync(Rig rig) throws IOException {
    Path project = project(rig);
    Medians medians =
        rig.race(
            15,
            () -> seconds(() -> rig.berth.files().sync(project, fresh())),
            () -> seconds(() -> tarThroughSsh(rig, project)));
    rig.login.exec("rm -rf sent");
    Report.ratio(
        rig,
        "first sync, " + files(rig) + " files of 4 KB",
        medians,
        1.5,
        "within 1.5x of tar through ssh");
  }

  static void upload(Rig rig) throws IOException {
    int megabytes = rig.quick ? 5 : 200;
    Path file = weights(rig, megabytes);
    Medians medians =
        rig.race(
            5,
            () -> timeAndRemove(rig, () -> rig.berth.files().upload(file, fresh())),
            () -> timeAndRemove(rig, () -> tarThroughSsh(rig, rig.folder.resolve("data"))));
    Report.ratio(
        rig, "upload, " + megabytes + " MB", medians, 1.5, "within 1.5x of tar through ssh");
  }

  /** Counts the bytes on the wire, SSH's own and those of each new login included. */
  static void uploadWithCuts(Rig rig) throws IOException {
    int megabytes = rig.quick ? 5 : 1000;
    Path file = weights(rig, megabytes);
    String target = fresh();
    long before = rig.link.bytes(Direction.TO_CLUSTER);
    int connections = rig.link.connections();
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    try {
      Future<?> unused = timer.scheduleAtFixedRate(rig.link::cut, 3, 3, TimeUnit.SECONDS);
      rig.berth.files().upload(file, target);
    } finally {
      timer.shutdownNow();
    }
    double ratio = (rig.link.bytes(Direction.TO_CLUSTER) - before) / (megabytes * 1e6);
    int cuts = rig.link.connections() - connections;
    String there = rig.login.exec("cksum <" + target + " && rm -rf sent").strip();
    if (!there.equals(rig.local("cksum <" + Sh.quote(file.toString())))) {
      throw new IllegalStateException("The upload differs from its source.");
    }
    Report.figure(rig, "bytes sent / " + megabytes + " MB, " + cuts + " cuts", ratio, 1.2);
  }

  static void unchangedSync(Rig rig) throws IOException {
    Path project = project(rig);
    rig.rsync(project);
    rig.berth.files().sync(project);
    Medians medians =
        rig.race(
            21,
            () -> seconds(() -> rig.berth.files().sync(project)),
            () -> seconds(() -> rig.rsync(project)));
    Report.ratio(rig, "sync with nothing changed", medians, 1, "no slower than rsync");
  }

  /** Each trial follows its edit at once, which is the worst case for Berth. */
  static void editedProject(Rig rig) throws IOException {
    Path folder = project(rig);
    Project project = Project.at(folder).keep("results");
    rig.rsync(folder);
    String first = rig.berth.files().sync(project).remotePath();
    Medians medians =
        rig.race(
            31,
            () -> timeAfterEdit(folder, () -> rig.berth.files().sync(project)),
            () -> timeAfterEdit(folder, () -> rig.rsync(folder)));
    Report.ratio(rig, "project with one line edited", medians, 1.5, "within 1.5x of rsync");
    // du counts a file with several links once, for the first folder that has it.
    String last = rig.berth.files().sync(project).remotePath();
    String[] sizes = rig.login.exec(Sh.join("du", "-sk", first, last)).split("\\s+", -1);
    double share = Double.parseDouble(sizes[2]) / Double.parseDouble(sizes[0]);
    Report.figure(rig, "its snapshot's space / the first's", share, 0.1);
  }

  private static double timeAfterEdit(Path project, Runnable sync) {
    try {
      Files.writeString(project.resolve("package0/module0.py"), "x = 1\n", APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return seconds(sync);
  }

  private static Path weights(Rig rig, int megabytes) throws IOException {
    Path file = Files.createDirectory(rig.folder.resolve("data")).resolve("weights");
    Random random = new Random(1);
    byte[] megabyte = new byte[1_000_000];
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int i = 0; i < megabytes; i++) {
        random.nextBytes(megabyte);
        out.write(megabyte);
      }
    }
    return file;
  }

  private static double timeAndRemove(Rig rig, Runnable transfer) {
    double took = seconds(transfer);
    rig.login.exec("rm -rf sent");
    return took;
  }

  private static void tarThroughSsh(Rig rig, Path folder) {
    String unpack = "mkdir -p %s && tar -xf - -C %<s".formatted(fresh());
    rig.local(
        Sh.join("tar", "-cf", "-", "-C", folder.toString(), ".")
            + " | "
            + rig.sshProgram()
            + " cluster "
            + Sh.quote(unpack));
  }

  private static String fresh() {
    return "sent/" + UUID.randomUUID();
  }

  private static int files(Rig rig) {
    return rig.quick ? 300 : 2000;
  }

  static Path project(Rig rig) throws IOException {
    Path project = rig.folder.resolve("project");
    Random random = new Random(1);
    byte[] content = new byte[4096];
    for (int i = 0; i < files(rig); i++) {
      random.nextBytes(content);
      Path folder = Files.createDirectories(project.resolve("package" + i / 50));
      Files.write(folder.resolve("module" + i + ".py"), content);
    }
    return project;
  }
}
