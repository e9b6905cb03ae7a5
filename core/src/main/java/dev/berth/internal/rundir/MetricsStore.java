package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.berth.ClusterException;
import dev.berth.NotFoundException;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.rundir.RunStore.FileRange;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;

/**
 * Fetches the files of metrics in the run directory {@code run}, many to a request. Files are named
 * by their paths in it, which are single words.
 */
public record MetricsStore(RunStore store, String run) {
  /** The file's name. It lies beside the checkpoint folder. */
  public static final String FILE = "metrics.jsonl";

  private static final Duration PATIENCE = Duration.ofMinutes(30);
  private static final Script SIZES =
      Scripts.load("files/common.sh", "rundir/metrics-sizes.sh").timeout(PATIENCE);
  private static final Script READ =
      Scripts.load("files/common.sh", "rundir/read-metrics.sh").timeout(PATIENCE);
  private static final String END_OF_FILE = "\n==> /dev/.//./null <==\n";
  private static final int GONE = 66;
  private static final int BYTES_PER_REPLY = 8 << 20;

  public String path(String file) {
    return run + "/" + file;
  }

  /** Returns the sizes of those of the files that have any content. */
  public Map<String, Long> sizes(List<String> files) {
    Map<String, Long> sizes = new LinkedHashMap<>();
    for (String line : ask(SIZES.with(run), files).stdout().lines().toList()) {
      String[] words = line.strip().split(" +", 2);
      // wc also prints totals.
      if (words[1].endsWith(FILE) && !words[0].equals("0")) {
        sizes.put(words[1], Long.valueOf(words[0]));
      }
    }
    return sizes;
  }

  /**
   * Passes on each file's content in pieces, which may be fetched as they are asked for. What a
   * file has gained since it had its size may be left out, so that replies stay bounded.
   */
  public void read(Map<String, Long> sizes, BiConsumer<String, Iterable<byte[]>> reader) {
    // All files of a request are cut at one length, so those of like sizes go together.
    List<Map.Entry<String, Long>> rising = new ArrayList<>(sizes.entrySet());
    rising.sort(Map.Entry.comparingByValue());
    List<String> group = new ArrayList<>();
    long longest = 0;
    for (Map.Entry<String, Long> file : rising) {
      if (file.getValue() * (group.size() + 1) > BYTES_PER_REPLY) {
        readTogether(group, longest, reader);
        group.clear();
      }
      longest = file.getValue();
      if (longest > BYTES_PER_REPLY) {
        reader.accept(file.getKey(), pieces(file.getKey(), longest));
      } else {
        group.add(file.getKey());
      }
    }
    readTogether(group, longest, reader);
  }

  private void readTogether(
      List<String> files, long longest, BiConsumer<String, Iterable<byte[]>> reader) {
    if (files.isEmpty()) {
      return;
    }
    byte[] bytes = ask(READ.with(run, Long.toString(longest)), files).bytes();
    // This charset has a character for each byte, so the positions are the same.
    String text = new String(bytes, ISO_8859_1);
    int end = 0;
    for (String file : files) {
      String heading = "==> " + file + " <==\n";
      int start = text.indexOf(heading, end) + heading.length();
      end = text.indexOf(END_OF_FILE, start);
      reader.accept(file, List.of(Arrays.copyOfRange(bytes, start, end)));
    }
  }

  private Iterable<byte[]> pieces(String file, long size) {
    return () ->
        LongStream.iterate(0, from -> from < size, from -> from + BYTES_PER_REPLY)
            .mapToObj(from -> new Range(from, (int) Math.min(BYTES_PER_REPLY, size - from)))
            .map(range -> piece(file, range))
            .iterator();
  }

  private byte[] piece(String file, Range range) {
    FileChunk chunk = store.read(List.of(new FileRange(path(file), range))).get(0);
    if (chunk.bytes().length < range.limit()) {
      throw new ClusterException(path(file) + " shrank while it was being read. Try again.");
    }
    return chunk.bytes();
  }

  private Reply ask(Script script, List<String> files) {
    Reply reply = store.run(script.input(Scripts.lines(files.stream())));
    if (reply.exitCode() == GONE) {
      throw new NotFoundException(run + " has been deleted, and its metrics with it.");
    }
    return reply.orThrow("Cannot read the metrics in " + run);
  }
}
