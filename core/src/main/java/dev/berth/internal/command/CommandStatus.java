package dev.berth.internal.command;

import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LogSource.Fetch;
import dev.berth.spi.Reply;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;

/**
 * The state of a command and a chunk of its output, as {@code request.sh} reports them.
 *
 * @param cause what stopped it: {@code none}, {@code killed}, {@code timeout}, or {@code ending} if
 *     its allocation or login session ended
 * @param remarks the words that {@code supervise.sh} adds to an exit, such as {@code memory}
 */
record CommandStatus(
    String machine, State state, int exitCode, String cause, List<String> remarks, Fetch output) {
  enum State {
    WAITING,
    STARTED,
    EXIT,
    /** Its supervisor was killed. */
    ORPHANED,
    /** This machine knows nothing of it. */
    ABSENT
  }

  /** What a request waits for, for a minute at most, before it reports. */
  enum Until {
    NOTHING,
    START,
    OUTPUT,
    END;

    List<String> arguments(Range stdout, Range stderr) {
      return List.of(
          name().toLowerCase(Locale.ROOT),
          Long.toString(stdout.from()),
          Integer.toString(stdout.limit()),
          Long.toString(stderr.from()),
          Integer.toString(stderr.limit()));
    }
  }

  static CommandStatus parse(Reply reply) {
    ByteBuffer bytes = ByteBuffer.wrap(reply.bytes());
    String[] words = FileChunk.line(bytes).split(" ", -1);
    State state = State.valueOf(words[1].toUpperCase(Locale.ROOT));
    List<FileChunk> chunks = FileChunk.parse(bytes);
    boolean ended = state == State.EXIT;
    return new CommandStatus(
        words[0],
        state,
        ended ? Integer.parseInt(words[2]) : 0,
        ended ? words[3] : "none",
        ended ? List.of(words).subList(4, words.length) : List.of(),
        new Fetch(chunks.get(0), chunks.get(1), ended));
  }
}
