package dev.berth.internal.output;

import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LogSource.Fetch;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * One reader's place in stdout and stderr. While it is behind, it asks for the next pieces early,
 * so that a long output does not cost a round trip for each.
 */
final class LogCursor {
  private static final int PIECES_AHEAD = 3;

  private record Place(Range out, Range err) {
    Place after(Fetch fetch) {
      return new Place(
          new Range(fetch.stdout().end(), out.limit()),
          new Range(fetch.stderr().end(), err.limit()));
    }
  }

  private record Asked(Place end, CompletableFuture<Fetch> reply) {}

  private final LogSource source;
  private final Deque<Asked> ahead = new ArrayDeque<>();
  private Place place;
  private boolean atEnd;
  private volatile BooleanSupplier userWaits = () -> false;

  /** A stream whose range has the limit 0 is not read. */
  LogCursor(LogSource source, Range out, Range err) {
    this.source = source;
    this.place = new Place(out, err);
  }

  boolean isAtEnd() {
    return atEnd;
  }

  /** Returns the next piece of each stream, and may wait for one. After an error it asks again. */
  Fetch next() {
    Fetch fetch =
        takeAsked()
            .orElseGet(
                () -> {
                  ahead.clear();
                  return source.fetch(place.out, place.err, true);
                });
    place = place.after(fetch);
    atEnd =
        fetch.ended() && known(place.out, fetch.stdout()) + known(place.err, fetch.stderr()) == 0;
    askAhead(fetch);
    return fetch;
  }

  /** Returns the piece that was asked for early, unless that failed or a log has shrunk since. */
  private Optional<Fetch> takeAsked() {
    Asked asked = ahead.peek();
    if (asked == null || asked.reply.isCompletedExceptionally()) {
      return Optional.empty();
    }
    userWaits = Threads.userWaits();
    try {
      Fetch fetch = Waits.get(asked.reply);
      ahead.remove();
      return Optional.of(fetch).filter(it -> place.after(it).equals(asked.end));
    } finally {
      userWaits = () -> false;
    }
  }

  /** It asks only for bytes that are known to be there, so it knows where each reply will end. */
  private void askAhead(Fetch last) {
    while (ahead.size() < PIECES_AHEAD) {
      Place start = ahead.isEmpty() ? place : ahead.getLast().end;
      Range out = new Range(start.out.from(), known(start.out, last.stdout()));
      Range err = new Range(start.err.from(), known(start.err, last.stderr()));
      if (out.limit() + err.limit() == 0) {
        return;
      }
      Place end =
          new Place(
              new Range(out.from() + out.limit(), start.out.limit()),
              new Range(err.from() + err.limit(), start.err.limit()));
      BooleanSupplier mayPrompt = () -> userWaits.getAsBoolean();
      ahead.add(new Asked(end, Threads.onBehalf(mayPrompt, () -> source.fetch(out, err, false))));
    }
  }

  /** Returns how many bytes of the range the file is known to have. */
  private static int known(Range range, FileChunk file) {
    return (int) Math.max(0, Math.min(range.limit(), file.size() - range.from()));
  }
}
