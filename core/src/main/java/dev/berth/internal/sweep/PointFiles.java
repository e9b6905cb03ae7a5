package dev.berth.internal.sweep;

import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.Point;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.SubmittedFiles;
import dev.berth.internal.rundir.SyncedCode;
import dev.berth.internal.submit.SubmitWarnings;
import dev.berth.spi.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers the shapes, commands, inputs and specs of points, for a new sweep or for a change. */
final class PointFiles {
  private final Site site;
  private final String sweepName;
  private final boolean isPacked;
  private final CommandFiles commands;
  private final SubmittedFiles submitted = new SubmittedFiles();
  private final Map<List<Object>, Integer> shapeByRequest = new HashMap<>();
  private final Map<JobShape, Integer> indexByShape = new HashMap<>();
  private final List<JobShape> shapes = new ArrayList<>();
  private final Map<Environment, Command> environments = new LinkedHashMap<>();
  private final Set<String> notices = new LinkedHashSet<>();

  /** {@code destination} is where the files go: the {@code runFolder}, or a change in it. */
  PointFiles(Site site, String sweepName, boolean isPacked, String runFolder, String destination) {
    this.isPacked = isPacked;
    this.site = site;
    this.sweepName = sweepName;
    this.commands = new CommandFiles(site, runFolder, destination);
  }

  static void refuseKey(Point point, JobSpec job) {
    if (job.key().isPresent()) {
      throw new IllegalArgumentException(
          "The job of " + point + " has a key, which a point cannot. Use SweepSpec.key instead.");
    }
  }

  /** Adds a point that comes after all so far, and returns the index of its shape. */
  int add(int position, JobSpec job, SyncedCode code, String output) {
    int shape =
        shapeByRequest.computeIfAbsent(
            request(job),
            key ->
                indexOf(
                    isPacked
                        ? JobShape.packed(site, job, sweepName)
                        : JobShape.of(site, job, sweepName)));
    Command placed = code.applyTo(job.command());
    commands.add(position, job.command(placed), output);
    submitted.add(position, job, code);
    notices.addAll(SubmitWarnings.about(job));
    placed.environment().ifPresent(environment -> environments.putIfAbsent(environment, placed));
    return shape;
  }

  private int indexOf(JobShape shape) {
    if (indexByShape.putIfAbsent(shape, shapes.size()) == null) {
      shapes.add(shape);
    }
    return indexByShape.getOrDefault(shape, 0);
  }

  /** Returns all that decides a job's shape, so that the site's rules run once for like jobs. */
  private static List<Object> request(JobSpec job) {
    return List.of(
        job.resources(),
        job.maxAttempts(),
        job.warningSignal(),
        job.warningTime(),
        job.mailOnEnd(),
        job.mailOnFailure(),
        job.logDirectory(),
        job.after(),
        job.afterEnd());
  }

  List<JobShape> shapes() {
    return Collections.unmodifiableList(shapes);
  }

  /** Returns a command in each environment, as it runs on the cluster. */
  Map<Environment, Command> environments() {
    return environments;
  }

  Set<String> notices() {
    return notices;
  }

  SubmittedFiles submitted() {
    return submitted;
  }

  /** Returns the files that the points need to run. */
  RunFiles finish() {
    return commands.finish().addWrapper(shapes);
  }
}
