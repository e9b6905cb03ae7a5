package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.internal.util.Threads;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes the files of finished commands in bulk, since one rm costs as much as a command. */
final class SpoolCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(SpoolCleaner.class);
  private static final int MAX_COMMANDS = 32;
  private static final long MAX_BYTES = 1 << 20;

  private final Spool spool;
  private final List<String> keys = new ArrayList<>();
  private long bytes;

  SpoolCleaner(Spool spool) {
    this.spool = spool;
  }

  synchronized void add(String key, long size) {
    keys.add(key);
    bytes += size;
    if (keys.size() >= MAX_COMMANDS || bytes >= MAX_BYTES) {
      String[] due = keys.toArray(String[]::new);
      keys.clear();
      bytes = 0;
      Threads.execute(() -> remove(due));
    }
  }

  private void remove(String[] due) {
    try {
      spool.call("forget", due);
    } catch (ClusterException e) {
      LOG.debug(
          "The files of {} commands stay in {}: {}", due.length, spool.folder(), e.getMessage());
    }
  }
}
