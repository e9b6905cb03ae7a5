package dev.berth.internal.submit;

import static java.util.stream.Collectors.joining;

import dev.berth.Resources;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.Workers;
import dev.berth.internal.text.Quantities;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Sh;
import dev.berth.spi.Submission.Resume;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/** Writes what the workers of a packed sweep run. The head of worker.sh explains the settings. */
public final class WorkerFiles {
  private static final String WORKER = Scripts.load("packed/worker.sh").text();
  private static final String POINT = Scripts.load("packed/point.sh").text();

  /** How long a worker needs to stop its points and requeue itself, at most. */
  private static final Duration MARGIN = Duration.ofSeconds(30);

  // A worker keeps its own time, so the scheduler warns it only of a preemption.
  private static final Resume WARNING = new Resume("USR2", Duration.ZERO);

  /**
   * Points that differ only in their commands.
   *
   * @param changeFolder where these are, if the points are retries with a change
   */
  public record Group(JobShape shape, Optional<String> changeFolder, List<String> points) {}

  private WorkerFiles() {}

  /** Returns the shape of the workers, which wait for what their points wait for. */
  static JobShape shape(Workers workers, JobShape point) {
    return new JobShape(
        workers.resources(),
        Integer.MAX_VALUE,
        Optional.of(WARNING),
        Optional.empty(),
        point.logPrefix(),
        point.after());
  }

  /** Returns the end of a worker's job script. */
  static String start(String batchFolder, String jobName) {
    return """
        berth_batch=%s
        # A worker that waited in the queue may find that its sweep has gone, and a new one has the key.
        grep -qsF -e %s "$berth_batch/batch.json" || { echo "Berth: $berth_batch is not this job's."; exit 1; }
        . "$berth_batch/worker.sh"
        """
        .formatted(Sh.quote(batchFolder), Sh.quote(jobName));
  }

  static RunFiles of(
      String runFolder, Workers workers, List<Group> groups, OptionalInt maxParallel) {
    Resources asked = workers.resources();
    long margin = margin(asked).toSeconds();
    StringBuilder text = new StringBuilder("berth_run=" + Sh.quote(runFolder) + "\n");
    text.append("berth_workers=" + workers.count() + " berth_margin=" + margin);
    text.append(" berth_parallel=" + maxParallel.orElse(Integer.MAX_VALUE) + "\n");
    text.append("berth_asked_cpus=" + asked.cpus().orElse(1) + " berth_asked_gpus=" + asked.gpus());
    text.append(" berth_asked_memory=" + mebibytes(asked));
    text.append(" berth_asked_seconds=" + seconds(asked) + "\n");
    text.append(array("points", groups, group -> WrapperSettings.words(group.points())));
    text.append(array("group_size", groups, group -> group.points().size()));
    text.append(array("group_cpus", groups, group -> group.shape().resources().cpus().orElse(1)));
    text.append(array("group_gpus", groups, group -> group.shape().resources().gpus()));
    text.append(array("group_memory", groups, group -> mebibytes(group.shape().resources())));
    text.append(array("group_seconds", groups, group -> seconds(group.shape().resources())));
    text.append(
        array("group_signal", groups, it -> it.shape().resume().map(Resume::signal).orElse("''")));
    text.append(
        array("group_settings", groups, group -> Sh.quote(settings(runFolder, group, margin))));
    return new RunFiles()
        .add("worker.sh", WORKER)
        .add("point.sh", POINT)
        .add("settings.sh", text.toString());
  }

  /** Returns how much of a worker's time its points cannot use. */
  public static Duration margin(Resources worker) {
    long sixth = worker.time().map(time -> time.toSeconds() / 6).orElse(Long.MAX_VALUE);
    return Duration.ofSeconds(Math.max(1, Math.min(sixth, MARGIN.toSeconds())));
  }

  private static String settings(String runFolder, Group group, long margin) {
    JobShape shape = group.shape();
    return "berth_memory=%s berth_most_attempts=%s berth_margin=%s\n"
            .formatted(mebibytes(shape.resources()), shape.maxAttempts(), margin)
        + WrapperSettings.variables(false, runFolder, shape, List.of(), group.changeFolder());
  }

  private static String array(String name, List<Group> groups, Function<Group, Object> word) {
    return groups.stream()
        .map(group -> word.apply(group).toString())
        .collect(joining(" ", "berth_" + name + "=(", ")\n"));
  }

  private static long mebibytes(Resources resources) {
    return Quantities.mebibytes(resources.memoryBytes().orElse(0));
  }

  private static long seconds(Resources resources) {
    return resources.time().map(WrapperSettings::seconds).orElse(0L);
  }
}
