package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.berth.ClusterException;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads and writes the run directories under a work directory. Every call is safe to repeat. The
 * engine's tests have a subclass that keeps them in memory.
 */
public class RunStore {
  private static final Script MARKERS = Scripts.load("rundir/markers.sh");
  private static final Script PUT_MARKERS = Scripts.load("rundir/put-markers.sh");
  private static final Script PUT_FILE = Scripts.load("rundir/put-file.sh");
  private static final Script DESCRIBE = Scripts.load("rundir/oversized.sh", "rundir/describe.sh");
  private static final Script LIST = Scripts.load("rundir/runs.sh", "rundir/list-runs.sh");
  private static final Script RENAME_LOST = Scripts.load("rundir/rename-lost.sh");
  private static final Script RANGES = Scripts.load("rundir/range.sh", "rundir/ranges.sh");
  private static final Script REMOVE = Scripts.load("rundir/runs.sh", "rundir/remove.sh");
  private static final Script SCHEDULER_LOG = Scripts.load("rundir/scheduler-log.sh");
  private static final Script SIZES = Scripts.load("rundir/sizes.sh");
  private static final Script SUBMIT =
      Scripts.load("rundir/unpack.sh", "rundir/inherit-checkpoint.sh", "rundir/submit.sh");
  private static final Script CREATE_SWEEP =
      Scripts.load("rundir/unpack.sh", "rundir/create-sweep.sh");
  private static final Script READ_SWEEP =
      Scripts.load("rundir/read-sweep.sh", "rundir/describe.sh");
  private static final Script RETRY = Scripts.load("rundir/retry.sh");
  private static final String FREE_SPACE =
      ", so nothing was submitted. Free some space there, or set the profile's workDir to a writable folder that the nodes share";
  private static final int CANNOT_WRITE = 70;
  private static final int NO_LOG_FOLDER = 71;
  private static final int FIELDS_OF_A_TRY = 7;
  private static final int JOBS_PER_REQUEST = 500;
  private static final int OVERSIZED = 3;
  private static final Duration FOR_ALL_RUNS = Duration.ofMinutes(30);

  /**
   * What a submission's folder says of it. Each part but the description may be empty.
   *
   * @param description the text of {@code spec.json} or {@code batch.json}
   * @param accepted the output of a submit command that exited with 0
   * @param adoptedId the scheduler's id, if it was found by name
   * @param withdrawn why the submission will not be made
   */
  public record Stored(
      String folder,
      String description,
      String accepted,
      String adoptedId,
      String withdrawn,
      String scriptJobs) {}

  /**
   * The ids of the run directories that have their {@code spec.json}, and of those that lost it.
   */
  public record Listing(List<String> described, List<String> lost) {}

  /** The text of a marker for one job. */
  public record Note(String jobId, String folder, String text) {}

  /** A part of a file. */
  public record FileRange(String path, Range range) {}

  /**
   * The latest run of a folder's submit command, by whichever client.
   *
   * @param reply empty if the command was cut short, or did not run
   * @param adopted whether the job has been found by name
   */
  public record SubmitTry(
      String description, int number, Optional<Reply> reply, boolean adopted, String withdrawn) {}

  /**
   * What has been added to a sweep's run directory, which {@code origin} tells from a later one.
   */
  public record StoredSweep(String origin, List<String> retries, List<Stored> batches) {}

  /** A try that certainly did not reach the scheduler, since its files could not be written. */
  public static final class CannotWriteException extends ClusterException {
    private static final long serialVersionUID = 1;

    CannotWriteException(String message) {
      super(message);
    }
  }

  private final Function<Script, Reply> shell;
  private final String workDir;

  public RunStore(String workDir, Function<Script, Reply> shell) {
    this.workDir = workDir;
    this.shell = shell;
  }

  public static String folder(Site site, String id) {
    return site.workDir() + "/runs/" + id;
  }

  /** Returns the folder that holds the run directories. */
  public String runs() {
    return workDir + "/runs";
  }

  /** Returns the file to which a line {@code JOB_ID MARKER} is added for each new marker. */
  public String events() {
    return workDir + "/events";
  }

  public Listing list() {
    Listing listing = new Listing(new ArrayList<>(), new ArrayList<>());
    Reply reply = run(LIST.with(runs()).timeout(FOR_ALL_RUNS));
    for (String line : reply.orThrow("Cannot read " + runs()).stdout().lines().toList()) {
      String[] words = line.split(" ", -1);
      (words.length == 1 ? listing.described() : listing.lost()).add(words[0]);
    }
    return listing;
  }

  /**
   * Returns those of the runs that have a {@code spec.json}.
   *
   * @param unreadable gets an error for each whose {@code spec.json} is too large
   */
  public List<Stored> describe(List<String> ids, Consumer<ClusterException> unreadable) {
    List<Stored> all = new ArrayList<>();
    for (List<String> some : parts(ids)) {
      List<String> arguments =
          new ArrayList<>(List.of(Integer.toString(SpecJson.MOST_BYTES), "spec.json", runs()));
      arguments.addAll(some);
      Reply reply = run(DESCRIBE.with(arguments));
      if (reply.exitCode() == OVERSIZED) {
        List<String> large = reply.stdout().lines().toList();
        large.forEach(id -> unreadable.accept(SpecJson.tooLarge(runs() + "/" + id + "/spec.json")));
        all.addAll(describe(some.stream().filter(id -> !large.contains(id)).toList(), unreadable));
      } else {
        all.addAll(
            described(runs(), Scripts.fields(reply.orThrow("Cannot read " + runs())).iterator()));
      }
    }
    return all;
  }

  private static List<Stored> described(String parent, Iterator<String> fields) {
    List<Stored> found = new ArrayList<>();
    while (fields.hasNext()) {
      found.add(
          new Stored(
              parent + "/" + fields.next(),
              fields.next(),
              fields.next(),
              fields.next().strip(),
              fields.next().strip(),
              fields.next()));
    }
    return found;
  }

  /**
   * Makes a folder of these files unless it exists, and runs its {@code submit.sh} on the host
   * unless the try with this number has been made.
   *
   * @param description the name of the file that describes the submission
   */
  public SubmitTry submit(
      Host host,
      String folder,
      RunFiles files,
      String description,
      int number,
      Optional<String> logPrefix) {
    String logFolder =
        logPrefix.map(path -> path.substring(0, path.lastIndexOf('/') + 1)).orElse("");
    // After the first try the folder exists.
    byte[] archive = number == 1 ? files.archive(folder) : new byte[0];
    Script submit = SUBMIT.with(folder, description, Integer.toString(number), logFolder);
    // Where there are no hard links, the checkpoint is copied.
    Duration patience = files.inheritsCheckpoint() ? Duration.ofHours(2) : submit.timeout();
    Reply reply = host.run(submit.input(archive).timeout(patience));
    if (reply.exitCode() == NO_LOG_FOLDER) {
      throw new CannotWriteException(
          "The log folder of %s is not writable, so nothing was submitted. Give logDirectory(...) a folder of your own on the shared file system: %s"
              .formatted(logPrefix.orElse(""), reply.complaint()));
    }
    if (reply.exitCode() == CANNOT_WRITE) {
      throw new CannotWriteException(
          "Cannot write in the work directory %s on %s%s: %s"
              .formatted(workDir, host.name(), FREE_SPACE, reply.complaint()));
    }
    List<String> fields = Scripts.fields(reply);
    if (!reply.ok() || fields.size() != FIELDS_OF_A_TRY) {
      throw new ClusterException(
          "The script that submits it on %s broke off with exit code %d. %s"
              .formatted(host.name(), reply.exitCode(), reply.stderr())
              .strip());
    }
    return new SubmitTry(
        fields.get(0),
        Integer.parseInt(fields.get(1)),
        Optional.of(fields.get(2).strip())
            .filter(code -> !code.isEmpty())
            .map(code -> Reply.of(Integer.parseInt(code), fields.get(3), fields.get(4))),
        !fields.get(5).isBlank(),
        fields.get(6).strip());
  }

  /** Makes a sweep's run directory, or returns the {@code spec.json} of one with another origin. */
  public Optional<String> createSweep(String folder, String origin, RunFiles files) {
    Reply reply =
        run(CREATE_SWEEP.with(folder, origin).input(files.archive(folder)))
            .orThrow("Cannot write in the work directory " + workDir + FREE_SPACE);
    return Optional.of(reply.stdout()).filter(text -> !text.isEmpty());
  }

  /** Reads a sweep with its batches from this number on; nothing if the sweep is gone. */
  public Optional<StoredSweep> readSweep(String folder, int firstBatch) {
    Reply reply = run(READ_SWEEP.with(folder, Integer.toString(firstBatch)));
    Iterator<String> fields = Scripts.fields(reply.orThrow("Cannot read " + folder)).iterator();
    if (!fields.hasNext()) {
      return Optional.empty();
    }
    String origin = fields.next();
    List<String> retries = List.of(fields.next().split("\\s", -1));
    return Optional.of(new StoredSweep(origin, retries, described(folder + "/batches", fields)));
  }

  /** Records that a sweep wants the jobs with these names. */
  public void requestRetries(String folder, List<String> names) {
    run(RETRY.with(folder).input(Scripts.lines(names.stream())))
        .orThrow("Cannot write in " + folder);
  }

  /** Returns the markers of each job folder. */
  public List<Markers> markers(List<String> folders) {
    List<Markers> all = new ArrayList<>();
    for (List<String> some : parts(folders)) {
      Iterator<String> fields =
          Scripts.fields(run(MARKERS.with(some)).orThrow("Cannot read " + runs())).iterator();
      Map<String, String> files = new HashMap<>();
      while (fields.hasNext()) {
        String name = fields.next();
        if (name.isEmpty()) {
          all.add(files.isEmpty() ? Markers.NONE : Markers.parse(files));
          files.clear();
        } else {
          files.put(name, fields.next());
        }
      }
    }
    return all;
  }

  /** Writes the marker of this name for each job that does not have it yet. */
  public void putMarkers(String name, List<Note> notes) {
    for (List<Note> some : parts(notes)) {
      List<String> arguments = new ArrayList<>(List.of(workDir, name));
      some.forEach(note -> arguments.addAll(List.of(note.jobId(), note.folder(), note.text())));
      run(PUT_MARKERS.with(arguments)).orThrow("Cannot write under " + runs());
    }
  }

  /** Returns the last lines that the scheduler logged in a submission's folder. */
  public String schedulerLog(String folder) {
    return run(SCHEDULER_LOG.with(folder)).stdout().strip();
  }

  public void putFile(String path, String text) {
    run(PUT_FILE.with(path).input(text.getBytes(UTF_8))).orThrow("Cannot write " + path);
  }

  public List<FileChunk> read(List<FileRange> ranges) {
    List<String> arguments = new ArrayList<>();
    for (FileRange file : ranges) {
      arguments.addAll(
          List.of(
              file.path(),
              Long.toString(file.range().from()),
              Integer.toString(file.range().limit())));
    }
    return FileChunk.parse(
        ByteBuffer.wrap(run(RANGES.with(arguments)).orThrow("Cannot read a log").bytes()));
  }

  /** Returns each file's size; 0 if it is missing. */
  public List<Long> sizes(List<String> paths) {
    Stream<String> lines = run(SIZES.with(paths)).orThrow("Cannot read a log").stdout().lines();
    return lines
        .limit(paths.size())
        .map(line -> Long.valueOf(line.strip().split(" ", -1)[0]))
        .toList();
  }

  public void remove(String id) {
    runRemoval(Stream.of(id));
  }

  /**
   * Removes runs, and returns the ids of those that it kept, since a new run has their key.
   *
   * @param marks by each run's id, text that is in its {@code spec.json} and in that of no later
   *     run with the same key
   */
  public Set<String> removeUnlessReplaced(Map<String, String> marks) {
    return runRemoval(marks.entrySet().stream().map(run -> run.getKey() + " " + run.getValue()));
  }

  private Set<String> runRemoval(Stream<String> lines) {
    return run(REMOVE.with(workDir).input(Scripts.lines(lines)).timeout(FOR_ALL_RUNS))
        .orThrow("Cannot remove run directories under " + runs())
        .stdout()
        .lines()
        .collect(toSet());
  }

  /** Gives another id to a run that has lost its {@code spec.json}. */
  public void renameLost(String id, String newId) {
    run(RENAME_LOST.with(runs() + "/" + id, runs() + "/" + newId))
        .orThrow("Cannot rename " + runs() + "/" + id);
  }

  Reply run(Script script) {
    return shell.apply(script);
  }

  static <T> List<List<T>> parts(List<T> items) {
    List<List<T>> parts = new ArrayList<>();
    for (int from = 0; from < items.size(); from += JOBS_PER_REQUEST) {
      parts.add(items.subList(from, Math.min(items.size(), from + JOBS_PER_REQUEST)));
    }
    return parts;
  }
}
