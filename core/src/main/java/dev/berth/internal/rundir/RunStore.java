package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.berth.ClusterException;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads and writes the run directories under a work directory. */
public final class RunStore {
  private static final Script MARKERS = Scripts.load("rundir/markers.sh");
  private static final Script PUT_MARKERS = Scripts.load("rundir/put-markers.sh");
  private static final Script PUT_FILE = Scripts.load("rundir/put-file.sh");
  private static final Script DESCRIBE = Scripts.load("rundir/oversized.sh", "rundir/describe.sh");
  private static final Script LIST = Scripts.load("rundir/runs.sh", "rundir/list-runs.sh");
  private static final Script RENAME_LOST = Scripts.load("rundir/rename-lost.sh");
  private static final Script RANGES = Scripts.load("rundir/range.sh", "rundir/ranges.sh");
  private static final Script REMOVE = Scripts.load("rundir/runs.sh", "rundir/remove.sh");
  private static final Script SCHEDULER_LOG = Scripts.load("rundir/scheduler-log.sh");
  private static final int JOBS_PER_REQUEST = 500;
  private static final int OVERSIZED = 3;
  private static final Duration FOR_ALL_RUNS = Duration.ofMinutes(30);

  /**
   * What a submission's folder says of it. Each part but the description may be empty.
   *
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

  private final Supplier<? extends Shell> shell;
  private final String workDir;

  public RunStore(String workDir, Supplier<? extends Shell> shell) {
    this.workDir = workDir;
    this.shell = shell;
  }

  public static String folder(Site site, String id) {
    return site.workDir() + "/runs/" + id;
  }

  public String runs() {
    return workDir + "/runs";
  }

  /** Returns the file to which a line {@code JOB_ID MARKER} is added for each new marker. */
  public String events() {
    return workDir + "/events";
  }

  public Listing list() {
    Listing listing = new Listing(new ArrayList<>(), new ArrayList<>());
    Reply reply = shell.get().run(LIST.with(runs()).timeout(FOR_ALL_RUNS));
    for (String line : reply.orThrow("Cannot read " + runs()).stdout().lines().toList()) {
      String[] words = line.split(" ", -1);
      (words.length == 1 ? listing.described : listing.lost).add(words[0]);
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
      Reply reply = shell.get().run(DESCRIBE.with(arguments));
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

  /** Reads what {@code describe.sh} printed. */
  public static List<Stored> described(String parent, Iterator<String> fields) {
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

  /** Returns the markers of each job folder. */
  public List<Markers> markers(List<String> folders) {
    List<Markers> all = new ArrayList<>();
    for (List<String> some : parts(folders)) {
      Iterator<String> fields =
          Scripts.fields(shell.get().run(MARKERS.with(some)).orThrow("Cannot read " + runs()))
              .iterator();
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
      some.forEach(note -> arguments.addAll(List.of(note.jobId, note.folder, note.text)));
      shell.get().run(PUT_MARKERS.with(arguments)).orThrow("Cannot write under " + runs());
    }
  }

  /** Returns the last lines that the scheduler logged in a submission's folder. */
  public String schedulerLog(String folder) {
    return shell.get().run(SCHEDULER_LOG.with(folder)).stdout().strip();
  }

  public void putFile(String path, String text) {
    shell
        .get()
        .run(PUT_FILE.with(path).input(text.getBytes(UTF_8)))
        .orThrow("Cannot write " + path);
  }

  public List<FileChunk> read(List<FileRange> ranges) {
    List<String> arguments = new ArrayList<>();
    for (FileRange file : ranges) {
      arguments.addAll(
          List.of(
              file.path, Long.toString(file.range.from()), Integer.toString(file.range.limit())));
    }
    return FileChunk.parse(
        ByteBuffer.wrap(
            shell.get().run(RANGES.with(arguments)).orThrow("Cannot read a log").bytes()));
  }

  public void remove(List<String> ids) {
    runRemoval(ids.stream());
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
    byte[] input = lines.map(line -> line + "\n").collect(joining()).getBytes(UTF_8);
    return shell
        .get()
        .run(REMOVE.with(workDir).input(input).timeout(FOR_ALL_RUNS))
        .orThrow("Cannot remove run directories under " + runs())
        .stdout()
        .lines()
        .collect(toSet());
  }

  /** Gives another id to a run that has lost its {@code spec.json}. */
  public void renameLost(String id, String newId) {
    shell
        .get()
        .run(RENAME_LOST.with(runs() + "/" + id, runs() + "/" + newId))
        .orThrow("Cannot rename " + runs() + "/" + id);
  }

  private static <T> List<List<T>> parts(List<T> items) {
    List<List<T>> parts = new ArrayList<>();
    for (int from = 0; from < items.size(); from += JOBS_PER_REQUEST) {
      parts.add(items.subList(from, Math.min(items.size(), from + JOBS_PER_REQUEST)));
    }
    return parts;
  }
}
