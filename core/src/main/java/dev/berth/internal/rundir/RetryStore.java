package dev.berth.internal.rundir;

import dev.berth.ClusterException;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.rundir.RunStore.FileRange;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The requests that retries need besides those of the {@link RunStore}. All are safe to repeat. */
public record RetryStore(RunStore store) {
  private static final Script CHANGE = Scripts.load("rundir/unpack.sh", "rundir/change-sweep.sh");
  private static final Script MISSING = Scripts.load("rundir/missing.sh");
  private static final int BYTES_PER_REPLY = 4 << 20;

  /** Returns whole files by their paths. One that is missing is empty. */
  public Map<String, byte[]> read(Collection<String> paths) {
    Map<String, byte[]> files = new HashMap<>();
    for (List<String> some : RunStore.parts(paths.stream().distinct().toList())) {
      Range start = new Range(0, BYTES_PER_REPLY / some.size());
      List<FileChunk> chunks =
          store.read(some.stream().map(path -> new FileRange(path, start)).toList());
      for (int i = 0; i < some.size(); i++) {
        files.put(some.get(i), withRest(some.get(i), chunks.get(i)));
      }
    }
    return files;
  }

  private byte[] withRest(String path, FileChunk start) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.writeBytes(start.bytes());
    while (bytes.size() < start.size()) {
      Range rest = new Range(bytes.size(), BYTES_PER_REPLY);
      FileChunk next = store.read(List.of(new FileRange(path, rest))).get(0);
      if (next.size() != start.size()) {
        throw new ClusterException(path + " changed while it was being read. Try again.");
      }
      bytes.writeBytes(next.bytes());
    }
    return bytes.toByteArray();
  }

  /** Returns those of the paths that lead to nothing. */
  public List<String> missing(Collection<String> paths) {
    return paths.isEmpty()
        ? List.of()
        : Scripts.fields(
            store.run(MISSING.with(List.copyOf(paths))).orThrow("Cannot look for a job's code"));
  }

  /**
   * Stores a change of the sweep in {@code folder}, and gives it those of the retries that nobody
   * has asked for yet.
   *
   * @param origins the sweep's origin without and with a change
   */
  public void addChange(
      String folder, String change, RunFiles files, List<String> origins, List<String> retries) {
    List<String> arguments = new ArrayList<>(List.of(folder, change));
    arguments.addAll(origins);
    arguments.addAll(retries);
    store
        .run(CHANGE.with(arguments).input(files.archive(change)))
        .orThrow("Cannot write in " + folder);
  }
}
