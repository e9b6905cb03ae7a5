package dev.berth.internal.job;

import dev.berth.JobException;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunSpec.Kind;

/**
 * What never changes about a job.
 *
 * @param folder where its markers are
 */
public record JobFacts(
    String id,
    String name,
    Kind kind,
    JobShape shape,
    String folder,
    String stdout,
    String stderr,
    String outputFolder) {

  /** Returns the facts of a job that runs in Berth's wrapper, which decides where the logs are. */
  public static JobFacts wrapped(
      String id, String name, Kind kind, JobShape shape, String folder, String outputFolder) {
    String logs = shape.logPrefix().map(prefix -> prefix + "." + id + ".").orElse(folder + "/std");
    return new JobFacts(id, name, kind, shape, folder, logs + "out", logs + "err", outputFolder);
  }

  /**
   * Tells whether the job writes markers and its own logs. If not, it is a user's own script, and
   * its state and its logs come from the scheduler alone.
   */
  public boolean hasWrapper() {
    return kind != Kind.SCRIPT;
  }

  public String checkpointFolder() {
    // All jobs of a sweep's point, such as points/17 and points/17.2, share the first one's.
    return (kind == Kind.SWEEP ? folder.replaceFirst("\\.\\d+$", "") : folder) + "/checkpoint";
  }

  public boolean isAllocation() {
    return kind == Kind.ALLOCATION;
  }

  /** Returns an error whose message is the job's title and then these words. */
  public JobException error(String words) {
    return new JobException(id, title() + " " + words, null);
  }

  public String title() {
    return isAllocation() ? "Allocation " + id : "Job \"" + name + "\" (" + id + ")";
  }
}
