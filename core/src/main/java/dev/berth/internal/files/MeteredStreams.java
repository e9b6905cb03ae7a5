package dev.berth.internal.files;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.LinkCutException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * A channel's streams, buffered and counted for the progress report. Their errors are {@link
 * LinkCutException}s, so that an {@link IOException} in a transfer always comes from this machine's
 * disk.
 */
final class MeteredStreams {
  private static final int BUFFER = 1 << 16;

  private interface Step {
    void run() throws IOException;
  }

  private MeteredStreams() {}

  static InputStream input(Channel channel, TransferProgress progress) {
    InputStream metered =
        new InputStream() {
          @Override
          public int read() {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
          }

          @Override
          public int read(byte[] bytes, int offset, int length) {
            try {
              int count = channel.input().read(bytes, offset, length);
              progress.add(Math.max(0, count));
              return count;
            } catch (IOException e) {
              throw cut(e);
            }
          }
        };
    return new BufferedInputStream(metered, BUFFER);
  }

  static OutputStream output(Channel channel, TransferProgress progress) {
    OutputStream metered =
        new OutputStream() {
          @Override
          public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) {
            onLink(() -> channel.output().write(bytes, offset, length));
            progress.add(length);
          }

          @Override
          public void close() {
            onLink(channel.output()::flush);
            onLink(channel.output()::close);
          }
        };
    return new BufferedOutputStream(metered, BUFFER);
  }

  private static void onLink(Step step) {
    try {
      step.run();
    } catch (IOException e) {
      throw cut(e);
    }
  }

  private static LinkCutException cut(IOException cause) {
    return new LinkCutException("The stream broke: " + cause.getMessage(), cause);
  }
}
