package dev.berth.internal.simulation;

import dev.berth.internal.rundir.Markers;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** A work directory in memory. What a node writes can show late on the login node, as on NFS. */
final class SharedDisk {
  static final String WORK = "/simulated";
  static final String RUNS = WORK + "/runs";

  private record File(String text, Duration visibleFrom) {}

  Supplier<Duration> lag = () -> Duration.ZERO;
  BooleanSupplier losesAnnouncement = () -> false;

  final StringBuilder events = new StringBuilder();
  private final Map<Map<String, String>, Markers> parsed = new HashMap<>();
  private final TestClock clock;
  private final Map<String, Map<String, File>> folders = new HashMap<>();

  SharedDisk(TestClock clock) {
    this.clock = clock;
  }

  void write(String folder, String name, String text) {
    put(folder, name, text, Duration.ZERO);
  }

  void writeOnNode(String folder, String name, String text) {
    put(folder, name, text, lag.get());
  }

  private void put(String folder, String name, String text, Duration late) {
    folders
        .computeIfAbsent(folder, path -> new HashMap<>())
        .put(name, new File(text, clock.elapsed().plus(late)));
  }

  void announce(String jobId, String marker) {
    if (!losesAnnouncement.getAsBoolean()) {
      events.append(jobId + " " + marker + "\n");
    }
  }

  /** Tells whether the file has been written, even if the login node cannot see it yet. */
  boolean has(String folder, String name) {
    return folders.getOrDefault(folder, Map.of()).containsKey(name);
  }

  /** Returns a file's text as the login node sees it; empty if it sees no such file. */
  String read(String folder, String name) {
    File file = folders.getOrDefault(folder, Map.of()).get(name);
    return file == null || file.visibleFrom.compareTo(clock.elapsed()) > 0 ? "" : file.text;
  }

  Map<String, String> readAll(String folder) {
    Map<String, String> texts = new HashMap<>();
    folders
        .getOrDefault(folder, Map.of())
        .keySet()
        .forEach(name -> texts.put(name, read(folder, name)));
    texts.values().removeIf(String::isEmpty);
    return texts;
  }

  Markers markers(String folder) {
    // Most reads find nothing new, and parsing would be a third of the simulation's time.
    return parsed.computeIfAbsent(readAll(folder), Markers::parse);
  }

  List<String> runIds() {
    return folders.keySet().stream()
        .filter(folder -> has(folder, "spec.json"))
        .map(folder -> folder.substring(RUNS.length() + 1))
        .sorted()
        .toList();
  }

  void remove(String folder) {
    folders.keySet().removeIf(path -> path.equals(folder) || path.startsWith(folder + "/"));
  }
}
