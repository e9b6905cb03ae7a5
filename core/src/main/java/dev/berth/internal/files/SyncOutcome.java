package dev.berth.internal.files;

import dev.berth.SyncResult;
import dev.berth.spi.Units;
import java.util.List;

record SyncOutcome(String remotePath, List<String> sent, long bytesSent, List<String> leftOut)
    implements SyncResult {
  private static final int MOST_SHOWN = 3;

  static SyncOutcome of(String remotePath, List<LocalFile> sent) {
    return new SyncOutcome(
        remotePath,
        sent.stream().map(file -> file.name().substring(1)).toList(),
        sent.stream().mapToLong(LocalFile::size).sum(),
        List.of());
  }

  SyncOutcome leavingOut(List<String> names) {
    return new SyncOutcome(remotePath, sent, bytesSent, names);
  }

  /** Returns the first few names, and a count of the others. */
  static String brief(List<String> names) {
    int more = names.size() - MOST_SHOWN;
    return more > 0
        ? String.join(", ", names.subList(0, MOST_SHOWN)) + " and " + more + " more"
        : String.join(", ", names);
  }

  static String amount(int files, long bytes) {
    return files + (files == 1 ? " file, " : " files, ") + Units.formatBytes(bytes);
  }

  @Override
  public String toString() {
    String what = sent.isEmpty() ? "nothing sent" : "sent " + amount(sent.size(), bytesSent);
    return remotePath
        + " ("
        + what
        + (leftOut.isEmpty() ? "" : "; left out " + brief(leftOut))
        + ")";
  }
}
