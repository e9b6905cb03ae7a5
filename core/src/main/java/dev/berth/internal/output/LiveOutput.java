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
    Fetch fetch;
    do {
      fetch = source.fetch(out, err, true);
      outLines.accept(fetch.stdout().bytes());
      errLines.accept(fetch.stderr().bytes());
      out = new Range(fetch.stdout().end(), out.limit());
      err = new Range(fetch.stderr().end(), err.limit());
    } while (!fetch.ended() || hasMore(out, fetch.stdout()) || hasMore(err, fetch.stderr()));
    outLines.finish();
    errLines.finish();
  }

  private static boolean hasMore(Range next, FileChunk last) {
    return next.limit() > 0 && next.from() < last.size();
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
      return chunkOf(fetch(source(), Range.NOTHING, false)).size();
    }

    @Override
    public byte[] read(long offset, int limit) {
      return chunkOf(fetch(source(), range(offset, limit), false)).bytes();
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

    private Fetch fetch(LogSource source, Range range, boolean wait) {
      return source.fetch(isStdout ? range : Range.NOTHING, isStdout ? Range.NOTHING : range, wait);
    }

    private FileChunk chunkOf(Fetch fetch) {
      return isStdout ? fetch.stdout() : fetch.stderr();
    }

    private final class LogInputStream extends InputStream {
      private final LogSource source = source();
      private Range next;
      private ByteArrayInputStream piece = new ByteArrayInputStream(new byte[0]);
      private boolean ended;

      LogInputStream(Range first) {
        next = first;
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
        while (piece.available() == 0 && !ended) {
          Fetch fetch = fetch(source, next, true);
          piece = new ByteArrayInputStream(chunkOf(fetch).bytes());
          next = new Range(chunkOf(fetch).end(), FileChunk.MOST);
          ended = fetch.ended() && !hasMore(next, chunkOf(fetch));
        }
        return piece;
      }
    }
  }
}
