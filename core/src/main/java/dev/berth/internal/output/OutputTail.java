package dev.berth.internal.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LogSource.Fetch;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * The last 8 MiB of the stdout and of the stderr of a job or command that has ended.
 *
 * @param lost whether some of the output could not be stored on the cluster
 */
public record OutputTail(FileChunk stdout, FileChunk stderr, boolean lost) implements LogSource {
  private static final String LOSS =
      "[some output is missing: the disk or quota was full, or a log was removed]";
  private static final int KEPT = 8 << 20;
  private static final int LINES_SHOWN = 20;
  private static final int CHARACTERS_SHOWN = 4000;

  /** Fetches what a first fetch from offset 0 left out, which is usually nothing. */
  public static OutputTail from(LogSource source, Fetch first, boolean lost) {
    return new OutputTail(
        tail(first.stdout(), range -> source.fetch(range, Range.NOTHING, false).stdout()),
        tail(first.stderr(), range -> source.fetch(Range.NOTHING, range, false).stderr()),
        lost);
  }

  private static FileChunk tail(FileChunk first, Function<Range, FileChunk> reader) {
    long from = Math.max(0, first.size() - KEPT);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream((int) (first.size() - from));
    if (first.from() == from) {
      bytes.writeBytes(first.bytes());
    }
    for (long next; (next = from + bytes.size()) < first.size(); ) {
      int limit = (int) Math.min(FileChunk.MOST, first.size() - next);
      byte[] more = reader.apply(new Range(next, limit)).bytes();
      if (more.length == 0) {
        break;
      }
      bytes.writeBytes(more);
    }
    return new FileChunk(from + bytes.size(), from, bytes.toByteArray());
  }

  public boolean truncated() {
    return lost || stdout.from() > 0 || stderr.from() > 0;
  }

  /** Reads from memory. Use it only if the output is not {@link #truncated}. */
  @Override
  public Fetch fetch(Range out, Range err, boolean wait) {
    return new Fetch(part(stdout, out), part(stderr, err), true);
  }

  private static FileChunk part(FileChunk whole, Range range) {
    int from = (int) Math.min(range.from(), whole.size());
    int to = (int) Math.min(whole.size(), (long) from + range.limit());
    return new FileChunk(whole.size(), range.from(), Arrays.copyOfRange(whole.bytes(), from, to));
  }

  /** Returns a stream as text, whose first line says so if it is not whole. */
  public String text(FileChunk stream) {
    return (lost ? LOSS + "\n" : "") + decode(stream);
  }

  private static String decode(FileChunk chunk) {
    byte[] bytes = chunk.bytes();
    if (chunk.from() == 0) {
      return new String(bytes, UTF_8);
    }
    int start = 0;
    while (start < Math.min(3, bytes.length) && !LineSplitter.startsCharacter(bytes[start])) {
      start++;
    }
    String text = new String(bytes, start, bytes.length - start, UTF_8);
    return "[the first " + (chunk.from() + start) + " bytes are cut]\n" + text;
  }

  /** Returns the end of stderr, or else of stdout, to follow an error's message. */
  public String lastWords() {
    String errors = lastLines(stderr);
    return loss()
        + (errors.isEmpty() ? titled("stdout", lastLines(stdout)) : titled("stderr", errors));
  }

  /** Returns the ends of both streams, to follow a result's heading. */
  public String summary() {
    String output = lastLines(stdout);
    return loss() + (output.isEmpty() ? "" : "\n" + output) + titled("stderr", lastLines(stderr));
  }

  private String loss() {
    return lost ? "\n" + LOSS : "";
  }

  private static String titled(String stream, String lines) {
    return lines.isEmpty() ? "" : "\n--- " + stream + " ---\n" + lines;
  }

  private static String lastLines(FileChunk chunk) {
    int start = Math.max(0, chunk.bytes().length - CHARACTERS_SHOWN);
    String text = new String(chunk.bytes(), start, chunk.bytes().length - start, UTF_8);
    List<String> lines = text.stripTrailing().lines().toList();
    int first = Math.max(0, lines.size() - LINES_SHOWN);
    return (first > 0 || start > 0 ? "...\n" : "")
        + String.join("\n", lines.subList(first, lines.size()));
  }
}
