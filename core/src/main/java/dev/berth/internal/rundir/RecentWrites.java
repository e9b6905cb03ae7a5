package dev.berth.internal.rundir;

import dev.berth.internal.util.Deadline;
import dev.berth.spi.Sh;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The folders in which this client has just written. On NFS another machine may remember for a
 * minute that a name there was missing, so each command refreshes these folders as it starts.
 */
public final class RecentWrites {
  public static final int MOST_FOLDERS = 200;
  private static final Duration MEMORY = Duration.ofMinutes(2);

  private final Map<String, Deadline> folders = new LinkedHashMap<>();

  /** Notes a folder by its absolute path. The oldest is dropped when there are too many. */
  public synchronized void add(String folder) {
    folders.remove(folder);
    folders.put(folder, Deadline.in(MEMORY));
    if (folders.size() > MOST_FOLDERS) {
      folders.remove(folders.keySet().iterator().next());
    }
  }

  /** Returns the line that names the folders to a {@code CommandScript} after it, or no line. */
  public String lines() {
    List<String> current = current();
    return current.isEmpty() ? "" : "berth_written=(" + Sh.join(current) + ")\n";
  }

  /** Adds the list that the wrapper reads, if anything was written. */
  public void addTo(RunFiles files) {
    List<String> current = current();
    if (!current.isEmpty()) {
      files.add("written", String.join("\0", current) + "\0");
    }
  }

  private synchronized List<String> current() {
    folders.values().removeIf(Deadline::passed);
    return List.copyOf(folders.keySet());
  }
}
