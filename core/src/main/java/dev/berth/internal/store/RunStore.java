package dev.berth.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.store.Slice.Range;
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
import java.util.function.Supplier;

/** Reads and writes the run directories under a work directory. */
public final class RunStore {
  private static final Script MARKERS = Scripts.load("store/markers.sh");
  private static final Script PUT_MARKERS = Scripts.load("store/put-markers.sh");
  private static final Script PUT_FILE = Scripts.load("store/put-file.sh");
  private static final Script DESCRIBE = Scripts.load("store/describe.sh");
  private static final Script RANGES = Scripts.load("store/range.sh", "store/ranges.sh");
  private static final Script REMOVE = Scripts.load("store/remove.sh");
  private static final Script SCHEDULER_LOG = Scripts.load("store/scheduler-log.sh");
  private static final int JOBS_PER_REQUEST = 500;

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

  /** Returns the named children of a folder that have the description, or all if none is named. */
  public List<Stored> describe(String parent, String description, String... children) {
    List<String> arguments = new ArrayList<>(List.of(description, parent));
    arguments.addAll(List.of(children));
    return described(
        parent,
        Scripts.fields(shell.get().run(DESCRIBE.with(arguments)).orThrow("Cannot read " + parent))
            .iterator());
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

  public List<Slice> read(List<FileRange> ranges) {
    List<String> arguments = new ArrayList<>();
    for (FileRange file : ranges) {
      arguments.addAll(
          List.of(
              file.path, Long.toString(file.range.from()), Integer.toString(file.range.limit())));
    }
    return Slice.parse(
        ByteBuffer.wrap(
            shell.get().run(RANGES.with(arguments)).orThrow("Cannot read a log").bytes()));
  }

  public void remove(List<String> ids) {
    List<String> arguments = new ArrayList<>(List.of(workDir));
    arguments.addAll(ids);
    shell
        .get()
        .run(REMOVE.with(arguments).timeout(Duration.ofMinutes(30)))
        .orThrow("Cannot remove run directories under " + runs());
  }

  private static <T> List<List<T>> parts(List<T> items) {
    List<List<T>> parts = new ArrayList<>();
    for (int from = 0; from < items.size(); from += JOBS_PER_REQUEST) {
      parts.add(items.subList(from, Math.min(items.size(), from + JOBS_PER_REQUEST)));
    }
    return parts;
  }
}
