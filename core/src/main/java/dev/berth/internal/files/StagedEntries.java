package dev.berth.internal.files;

import static java.util.stream.Collectors.toMap;

import dev.berth.internal.files.LocalFile.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** What the client knows to have arrived in an upload's staging folder on the cluster. */
final class StagedEntries {
  private static final long WHOLE = Long.MAX_VALUE;

  private final NavigableMap<String, ArchiveEntry> begun = new TreeMap<>();
  private final Map<String, Long> arrived = new HashMap<>();

  /** The names of the archive that was sent since the cluster last answered, in its order. */
  private final List<String> lastArchive = new ArrayList<>();

  /** Notes that some or all of an entry may have reached the cluster. */
  void begin(ArchiveEntry entry) {
    begun.put(entry.name(), entry);
    lastArchive.add(entry.name());
  }

  void complete(ArchiveEntry entry) {
    arrived.put(entry.name(), WHOLE);
  }

  /** Notes that at least so many bytes of an incomplete file are there. */
  void reached(ArchiveEntry entry, long bytes) {
    arrived.merge(entry.name(), bytes, Math::max);
  }

  boolean isComplete(ArchiveEntry entry) {
    return arrived(entry) == WHOLE;
  }

  /** Returns how many bytes of an incomplete file are there. */
  long arrived(ArchiveEntry entry) {
    return arrived.getOrDefault(entry.name(), 0L);
  }

  /** Returns about how many bytes need not be sent again. */
  long bytes() {
    return begun.values().stream()
        .mapToLong(
            entry -> isComplete(entry) ? ArchiveEntry.archiveSize(entry.size()) : arrived(entry))
        .sum();
  }

  /** Returns the names whose local file has changed or gone since their sending began. */
  List<String> outdated(List<ArchiveEntry> wanted) {
    Map<String, Object> versions =
        wanted.stream().collect(toMap(ArchiveEntry::name, ArchiveEntry::version));
    return begun.values().stream()
        .filter(entry -> !entry.version().equals(versions.get(entry.name())))
        .map(ArchiveEntry::name)
        .toList();
  }

  /** Returns the names to ask the cluster about. */
  List<String> incomplete() {
    return begun.values().stream()
        .filter(entry -> !isComplete(entry))
        .map(ArchiveEntry::name)
        .toList();
  }

  /** Notes that the cluster has removed a name, with all below it. */
  void forget(String name) {
    // '0' is the character after '/'.
    List<String> names = new ArrayList<>(begun.subMap(name + "/", name + "0").keySet());
    names.add(name);
    names.forEach(begun::remove);
    names.forEach(arrived::remove);
  }

  void forgetAll() {
    begun.clear();
    arrived.clear();
  }

  /**
   * Reads the cluster's answer about the incomplete names: "MODE SIZE SECONDS NAME//" lines.
   * Returns the files whose size proves nothing: bsdtar fills the file in which its input ends with
   * zeros, and sets its time.
   */
  List<ArchiveEntry> learn(String description) {
    Map<String, String[]> found = new HashMap<>();
    for (String line : description.split("//\n", -1)) {
      String[] fields = line.split(" ", 4);
      if (fields.length == 4) {
        found.put(fields[3], fields);
      }
    }
    Set<String> passed = passed(found.keySet());
    lastArchive.clear();
    List<ArchiveEntry> unverified = new ArrayList<>();
    for (String name : incomplete()) {
      ArchiveEntry entry = begun.get(name);
      String[] fields = found.get(name);
      if (entry == null || fields == null) {
        // Nothing of it is there, so there is no need to ask again.
        begun.remove(name);
        arrived.remove(name);
      } else if (Kind.of(Integer.parseInt(fields[0], 16)) != entry.kind()) {
        arrived.put(name, 0L);
      } else if (entry.kind() != Kind.FILE) {
        complete(entry);
      } else if (Long.parseLong(fields[1]) != entry.size()) {
        long size = Long.parseLong(fields[1]);
        arrived.put(name, size < entry.size() ? size : 0);
      } else if (passed.contains(name)
          && Long.parseLong(fields[2]) == entry.modified().getEpochSecond()) {
        complete(entry);
      } else {
        reached(entry, 0);
        unverified.add(entry);
      }
    }
    return unverified;
  }

  /** Returns the names that tar has finished: those ahead of the last one that newly arrived. */
  private Set<String> passed(Set<String> found) {
    for (int i = lastArchive.size() - 1; i > 0; i--) {
      if (found.contains(lastArchive.get(i)) && !arrived.containsKey(lastArchive.get(i))) {
        return new HashSet<>(lastArchive.subList(0, i));
      }
    }
    return Set.of();
  }
}
