package dev.berth.internal.output;

import static java.util.Objects.requireNonNull;

import dev.berth.Log;
import dev.berth.Output;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LogSource.Fetch;
import dev.berth.internal.util.Threads;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Reads and follows stdout and stderr from a {@link LogSource}, for both jobs and commands. */
public abstract class LiveOutput implements Output {
  protected abstract LogSource source();

  @Override
  public final Log stdoutLog() {
    return new StreamLog(true);
  }

  @Override
  public final Log stderrLog() {
    return new StreamLog(false);
  }

  @Override
  public final void follow(Consumer<String> lines) {
    followRanges(new Range(0, FileChunk.MOST), new Range(0, FileChunk.MOST), lines);
  }

  @Override
  public final CompletableFuture<Void> followAsync(Consumer<String> lines) {
    requireNonNull(lines);
    return Threads.run(() -> follow(lines));
  }

  private void followRanges(Range out, Range err, Consumer<String> lines) {
    requireNonNull(lines);
    LogSource source = source();
    source.beforeFollowing();
    LineSplitter outLines = new LineSplitter(lines);
    LineSplitter errLines = new LineSplitter(lines);
    for (LogCursor cursor = new LogCursor(source, out, err); !cursor.isAtEnd(); ) {
      Fetch fetch = cursor.next();
      outLines.accept(fetch.stdout().bytes());
      errLines.accept(fetch.stderr().bytes());
    }
    outLines.finish();
    errLines.finish();
  }

  private static Range range(long offset, int limit) {
    if (offset < 0 || limit < 0) {
      throw new IllegalArgumentException("An offset or a limit cannot be negative.");
    }
    return new Range(offset, Math.min(limit, FileChunk.MOST));
  }

  private final class StreamLog implements Log {
    private final boolean isStdout;

    StreamLog(boolean isStdout) {
      this.isStdout = isStdout;
    }

    @Override
    public long size() {
      return chunkOf(fetch(Range.NOTHING)).size();
    }

    @Override
    public byte[] read(long offset, int limit) {
      return chunkOf(fetch(range(offset, limit))).bytes();
    }

    @Override
    public InputStream open(long offset) {
      return new LogInputStream(range(offset, FileChunk.MOST));
    }

    @Override
    public void follow(long offset, Consumer<String> lines) {
      Range range = range(offset, FileChunk.MOST);
      followRanges(isStdout ? range : Range.NOTHING, isStdout ? Range.NOTHING : range, lines);
    }

    @Override
    public CompletableFuture<Void> followAsync(long offset, Consumer<String> lines) {
      requireNonNull(lines);
      long checked = range(offset, 0).from();
      return Threads.run(() -> follow(checked, lines));
    }

    @Override
    public String toString() {
      return (isStdout ? "stdout of " : "stderr of ") + LiveOutput.this;
    }

    private Fetch fetch(Range range) {
      return source()
          .fetch(isStdout ? range : Range.NOTHING, isStdout ? Range.NOTHING : range, false);
    }

    private FileChunk chunkOf(Fetch fetch) {
      return isStdout ? fetch.stdout() : fetch.stderr();
    }

    private final class LogInputStream extends InputStream {
      private final LogCursor cursor;
      private ByteArrayInputStream piece = new ByteArrayInputStream(new byte[0]);

      LogInputStream(Range first) {
        cursor =
            new LogCursor(
                source(), isStdout ? first : Range.NOTHING, isStdout ? Range.NOTHING : first);
      }

      @Override
      public int read() {
        return filled().read();
      }

      @Override
      public int read(byte[] buffer, int offset, int length) {
        return length == 0 ? 0 : filled().read(buffer, offset, length);
      }

      @Override
      public int available() {
        return piece.available();
      }

      private ByteArrayInputStream filled() {
        while (piece.available() == 0 && !cursor.isAtEnd()) {
          piece = new ByteArrayInputStream(chunkOf(cursor.next()).bytes());
        }
        return piece;
      }
    }
  }
}
