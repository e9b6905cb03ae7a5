package dev.berth;

import java.io.InputStream;
import java.io.OutputStream;

/**
 * The standard input and output of a command on an allocation's node, as plain bytes. One thread
 * may read while another writes.
 *
 * <p>It does not survive a cut link: reads then end or throw an {@code IOException}, and writes
 * throw one. It is closed with its allocation or its cluster, and by an interrupt during a read or
 * a write, which throws an {@code InterruptedIOException}.
 */
public interface Pipe extends AutoCloseable {
  /**
   * Returns the command's standard output. It ends when the command does. Closing it closes the
   * pipe.
   */
  InputStream stdout();

  /**
   * Returns the command's standard input. It is buffered, so flush it after each message. Closing
   * it gives the command end-of-file, and leaves {@link #stdout()} open.
   */
  OutputStream stdin();

  /**
   * Returns the last few kilobytes of standard error, with what the scheduler said. They tell why
   * {@link #stdout()} ended early. Call this before {@link #close()}.
   */
  String stderrTail();

  /**
   * Gives the command end-of-file, and does not wait for it. A blocked read or write throws an
   * {@code IOException}, and bytes that were not flushed are dropped.
   */
  @Override
  void close();
}
