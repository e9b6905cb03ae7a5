package dev.berth.examples.bench;

import static dev.berth.Berth.cpu;
import static dev.berth.examples.bench.Rig.seconds;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Project;
import dev.berth.Resources;
import dev.berth.examples.bench.Rig.Medians;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Commands in a Slurm allocation, beside {@code srun --overlap} in the same one. */
final class CommandRows {
  private static final Resources SMALL = cpu(1).time("20m");

  private CommandRows() {}

  static void run(Rig rig) {
    try (Allocation node = rig.berth.allocate(SMALL)) {
      String srun = srun(rig) + "/bin/true";
      Runnable ours = () -> node.run("/bin/true").orThrow();
      Runnable theirs = () -> rig.ssh(srun);
      Medians medians = rig.race(61, () -> afterPause(ours), () -> afterPause(theirs));
      boolean near = rig.delay.isZero();
      double most = near ? 1.0 / 8 : 1.2 * rig.delay.toNanos() / 1e9 / medians.baseline();
      String target = near ? "8x faster than ssh + srun --overlap" : "at most 1.2 round trips";
      Report.ratio(rig, "run(\"/bin/true\") after a pause", medians, most, target);
      Medians looped = rig.race(5, () -> inLoop(ours), () -> inLoop(theirs));
      Report.ratio(rig, "  in a loop", looped, 1, "faster than ssh + srun --overlap");
      long before = controllerCalls(rig);
      inLoop(ours);
      Report.figure(
          rig, "  controller calls in 20 runs", (double) (controllerCalls(rig) - before), 0);
    }
  }

  /** Each side must print the line that was just written. */
  static void editAndRun(Rig rig) throws IOException {
    Path folder = FileRows.project(rig);
    Command show = Command.of("cat", "edited.py").from(Project.at(folder));
    try (Allocation node = rig.berth.allocate(SMALL)) {
      String srun = "cd rsynced && " + srun(rig) + "cat edited.py";
      Medians medians =
          rig.race(
              31,
              () -> afterEdit(folder, () -> node.run(show).stdout().strip()),
              () ->
                  afterEdit(
                      folder,
                      () -> {
                        rig.rsync(folder);
                        return rig.ssh(srun);
                      }));
      Report.ratio(rig, "one line edited, synced and run", medians, 1, "faster than rsync + srun");
    }
  }

  static void output(Rig rig) {
    long size = rig.quick ? 5_000_000 : 100_000_000;
    rig.login.exec("head -c " + size + " /dev/urandom >output");
    try (Allocation node = rig.berth.allocate(SMALL)) {
      String srun = rig.sshProgram() + " cluster " + srun(rig) + "cat output | wc -c";
      Medians medians =
          rig.race(
              3,
              () ->
                  seconds(() -> expect(size, count(node.start("cat output").stdoutLog().open(0)))),
              () -> seconds(() -> expect(size, Long.parseLong(rig.local(srun)))));
      Report.ratio(
          rig, size / 1_000_000 + " MB of output", medians, 1.5, "within 1.5x of srun cat");
    }
    rig.login.exec("rm output");
  }

  private static String srun(Rig rig) {
    String id = rig.login.exec("squeue --me --noheader --format=%i").strip();
    return "srun --overlap --jobid=" + id + " ";
  }

  private static double afterPause(Runnable command) {
    Rig.pause(Duration.ofMillis(100));
    return seconds(command);
  }

  private static double inLoop(Runnable command) {
    return seconds(() -> IntStream.range(0, 20).forEach(i -> command.run())) / 20;
  }

  private static double afterEdit(Path folder, Supplier<String> syncAndShow) {
    // rsync knows a change by the file's size and its time in seconds, so each line is longer.
    Path file = folder.resolve("edited.py");
    try {
      String line = (Files.exists(file) ? Files.readString(file) : "x = ") + "1";
      Files.writeString(file, line);
      return seconds(() -> expect(line, syncAndShow.get()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long count(InputStream stream) {
    try (stream) {
      return stream.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void expect(Object wanted, Object got) {
    if (!wanted.equals(got)) {
      throw new IllegalStateException("The command gave " + got + ", and not " + wanted);
    }
  }

  private static long controllerCalls(Rig rig) {
    Matcher line =
        Pattern.compile("(?m)^\\s*" + rig.login.user() + "\\s*\\(\\s*\\d+\\)\\s*count:(\\d+)")
            .matcher(rig.cluster.exec("login", "sdiag"));
    if (!line.find()) {
      throw new IllegalStateException("sdiag has no count for " + rig.login.user());
    }
    return Long.parseLong(line.group(1));
  }
}
