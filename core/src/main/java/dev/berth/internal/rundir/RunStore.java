package dev.berth.internal.rundir;

import dev.berth.ClusterException;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.transport.Host;
import dev.berth.spi.Reply;
import dev.berth.spi.Site;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The run directories under a work directory. Every call is safe to repeat. */
public interface RunStore {
  /**
   * What a submission's folder says of it. Each part but the description may be empty.
   *
   * @param description the text of {@code spec.json} or {@code batch.json}
   * @param accepted the output of a submit command that exited with 0
   * @param adoptedId the scheduler's id, if it was found by name
   * @param withdrawn why the submission will not be made
   */
  record Stored(
      String folder,
      String description,
      String accepted,
      String adoptedId,
      String withdrawn,
      String scriptJobs) {}

  /**
   * The ids of the run directories that have their {@code spec.json}, and of those that lost it.
   */
  record Listing(List<String> described, List<String> lost) {}

  /** The text of a marker for one job. */
  record Note(String jobId, String folder, String text) {}

  /** A part of a file. */
  record FileRange(String path, Range range) {}

  /**
   * The latest run of a folder's submit command, by whichever client.
   *
   * @param reply empty if the command was cut short, or did not run
   * @param adopted whether the job has been found by name
   */
  record SubmitTry(
      String description, int number, Optional<Reply> reply, boolean adopted, String withdrawn) {}

  /**
   * What has been added to a sweep's run directory, which {@code origin} tells from a later one.
   */
  record StoredSweep(String origin, List<String> retries, List<Stored> batches) {}

  /** A try that certainly did not reach the scheduler, since its files could not be written. */
  final class CannotWriteException extends ClusterException {
    private static final long serialVersionUID = 1;

    CannotWriteException(String message) {
      super(message);
    }
  }

  static String folder(Site site, String id) {
    return site.workDir() + "/runs/" + id;
  }

  /** Returns the folder that holds the run directories. */
  String runs();

  /** Returns the file to which a line {@code JOB_ID MARKER} is added for each new marker. */
  String events();

  Listing list();

  /**
   * Returns those of the runs that have a {@code spec.json}.
   *
   * @param unreadable gets an error for each whose {@code spec.json} is too large
   */
  List<Stored> describe(List<String> ids, Consumer<ClusterException> unreadable);

  /**
   * Makes a folder of these files unless it exists, and runs its {@code submit.sh} on the host
   * unless the try with this number has been made.
   *
   * @param description the name of the file that describes the submission
   */
  SubmitTry submit(
      Host host,
      String folder,
      RunFiles files,
      String description,
      int number,
      Optional<String> logPrefix);

  /** Makes a sweep's run directory, or returns the {@code spec.json} of one with another origin. */
  Optional<String> createSweep(String folder, String origin, RunFiles files);

  /** Reads a sweep with its batches from this number on; nothing if the sweep is gone. */
  Optional<StoredSweep> readSweep(String folder, int firstBatch);

  /** Records that a sweep wants the jobs with these names. */
  void requestRetries(String folder, List<String> names);

  /** Returns the markers of each job folder. */
  List<Markers> markers(List<String> folders);

  /** Writes the marker of this name for each job that does not have it yet. */
  void putMarkers(String name, List<Note> notes);

  /** Returns the last lines that the scheduler logged in a submission's folder. */
  String schedulerLog(String folder);

  void putFile(String path, String text);

  List<FileChunk> read(List<FileRange> ranges);

  /** Returns each file's size; 0 if it is missing. */
  List<Long> sizes(List<String> paths);

  /**
   * Removes runs, and returns the ids of those that it kept, since a new run has their key.
   *
   * @param marks by each run's id, text that is in its {@code spec.json} and in that of no later
   *     run with the same key
   */
  Set<String> removeUnlessReplaced(Map<String, String> marks);

  void remove(String id);

  /** Gives another id to a run that has lost its {@code spec.json}. */
  void renameLost(String id, String newId);
}
