package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.JobSpec;
import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.internal.ranks.Ranks;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunSpec;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Messages about a submission that is probably not what the user meant. */
public final class SubmitWarnings {
  private static final Pattern DIRECTIVE = Pattern.compile("(?m)^\\h*#SBATCH\\h+-");

  private SubmitWarnings() {}

  public static List<String> about(JobSpec job) {
    return Stream.of(Ranks.idleNodes(job.resources().nodes(), job.command()), directives(job))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<String> directives(JobSpec job) {
    return job.command().argv().stream().anyMatch(status -> DIRECTIVE.matcher(status).find())
        ? Optional.of(
            "the #SBATCH lines in its command are only comments there, and ask for nothing. Pass them to Slurm.resources(...), or the whole script to submitScript(...).")
        : Optional.empty();
  }

  public static ClusterException keyTaken(RunSpec stored) {
    return new RefusedException(
        "The key \"%s\" belongs to %s, which is a %s. Choose another key."
            .formatted(
                stored.key().orElse(""),
                stored.id(),
                stored.kind() == RunSpec.Kind.SWEEP ? "sweep" : "job"));
  }

  /** Says so if the run that a key names differs from the one that was asked for. */
  public static Optional<String> aboutKey(RunSpec stored, RunSpec given) {
    String command = stored.command().replaceFirst("(?s)^(.{300}).+", "$1...");
    if (!stored.command().equals(given.command()) || !stored.points().equals(given.points())) {
      return Optional.of(
          stored.points().isEmpty()
              ? "its key names an earlier job, which runs another command: " + command
              : "its key names an earlier sweep, with other points or commands. The first of its %s points runs: %s"
                  .formatted(stored.points().size(), command));
    }
    if (stored.shapes().equals(given.shapes())
        && stored.workers().equals(given.workers())
        && stored.maxParallel().equals(given.maxParallel())) {
      return Optional.empty();
    }
    String difference =
        resources(stored).equals(resources(given))
            ? "other settings, such as its attempts, workers, mail, logs or dependencies"
            : "other resources: " + resources(stored).get(0);
    return Optional.of(
        "its key names an earlier run, which has %s. That one stands. To submit anew, delete() it or use another key."
            .formatted(difference));
  }

  private static List<Resources> resources(RunSpec run) {
    return run.shapes().stream().map(JobShape::resources).toList();
  }
}
