package dev.berth.internal.rundir;

import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The files of a run directory that say what it is and how it went, read together with those of
 * many others. A folder in it is named by its path from the top, such as {@code /points/3}, and the
 * top by empty text.
 */
public final class RunFolder {
  private static final Script READ =
      Scripts.load("files/common.sh", "rundir/read-runs.sh").timeout(Duration.ofMinutes(30));
  private static final int MOST_BYTES = 16 << 20;

  // No log that a marker quotes names its files in these odd ways.
  private static final Pattern HEADING =
      Pattern.compile("\n?==> (?:/dev/\\./null|\\.//([\\w-]+)(/[\\w./]+)?/([\\w.-]+)) <==\n");

  private final String id;
  private final String path;
  private final Map<String, Map<String, String>> folders = new HashMap<>();

  private RunFolder(String runs, String id) {
    this.id = id;
    this.path = runs + "/" + id;
  }

  /** Reads those of these runs that are there, in one request. */
  public static List<RunFolder> read(RunStore store, List<String> ids) {
    String runs = store.runs();
    Script script = READ.with(runs, Integer.toString(MOST_BYTES));
    Reply reply = store.run(script.input(Scripts.lines(ids.stream())));
    return parse(runs, reply.orThrow("Cannot read " + runs).stdout());
  }

  private static List<RunFolder> parse(String runs, String output) {
    Map<String, RunFolder> found = new LinkedHashMap<>();
    Matcher heading = HEADING.matcher(output);
    for (boolean more = heading.find(); more; ) {
      String id = heading.group(1);
      String folder = heading.group(2) == null ? "" : heading.group(2);
      String name = heading.group(3);
      int start = heading.end();
      more = heading.find();
      if (id != null) {
        String text = output.substring(start, more ? heading.start() : output.length());
        // A crash can leave a file of NUL bytes.
        int end = text.indexOf('\0');
        found
            .computeIfAbsent(id, key -> new RunFolder(runs, key))
            .folders
            .computeIfAbsent(folder, key -> new HashMap<>())
            .put(name, end < 0 ? text : text.substring(0, end));
      }
    }
    return List.copyOf(found.values());
  }

  public String id() {
    return id;
  }

  public String path() {
    return path;
  }

  /** Tells whether every file that is there could be opened. */
  public boolean isReadable() {
    return folders.values().stream().noneMatch(files -> files.containsKey("unreadable"));
  }

  /** Returns the run's own submission. A {@code spec.json} of over 16 MiB is cut short. */
  public Stored stored() {
    return stored("", "spec.json");
  }

  /** Returns a sweep's batches, in order. */
  public List<Stored> batches() {
    List<Stored> batches = new ArrayList<>();
    while (folders.containsKey("/batches/" + batches.size())) {
      batches.add(stored("/batches/" + batches.size(), "batch.json"));
    }
    return batches;
  }

  /** Returns each of a sweep's retries: its name, or for one with a change, its link's target. */
  public List<String> retries() {
    return text("", "retries").lines().toList();
  }

  /** Returns a sweep's change, unless a purge has taken its file. */
  public Optional<ChangeSpec> change(String name) {
    String folder = "/changes/" + name;
    return Optional.of(text(folder, "change.json"))
        .filter(text -> !text.isEmpty())
        .map(text -> SpecJson.readChange(text, path + folder + "/change.json"));
  }

  public Markers markers(String folder) {
    Map<String, String> files = new HashMap<>(files(folder));
    // On a full disk "cancelled" stays empty, and it stops the wrapper all the same.
    files.replace("cancelled", "", "by somebody, through Berth\n");
    files.values().removeIf(String::isEmpty);
    return Markers.parse(files);
  }

  private Stored stored(String folder, String description) {
    Map<String, String> files = files(folder);
    String accepted =
        files.keySet().stream()
            .filter(name -> name.endsWith(".code") && text(folder, name).strip().equals("0"))
            .max(String::compareTo)
            .map(name -> text(folder, name.replace(".code", ".out")))
            .orElse("");
    return new Stored(
        path + folder,
        text(folder, description),
        accepted,
        text(folder, "scheduler-id").strip(),
        text(folder, "withdrawn").strip(),
        text(folder, "script-jobs"));
  }

  private String text(String folder, String name) {
    return files(folder).getOrDefault(name, "");
  }

  private Map<String, String> files(String folder) {
    return folders.getOrDefault(folder, Map.of());
  }
}
