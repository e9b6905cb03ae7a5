package dev.berth.internal.transport;

import java.io.InputStream;
import java.io.OutputStream;

/**
 * The standard input and output of a remote process. Only Berth's own threads use them, and every
 * failure, an interrupt included, is an IOException.
 */
public interface Channel extends AutoCloseable {
  /** Returns the process's standard output. */
  InputStream input();

  /** Returns its standard input. Closing it sends end-of-file and leaves the rest open. */
  OutputStream output();

  /** Returns the last few kilobytes of standard error, which is drained so that it never blocks. */
  String errorTail();

  /** Ends both directions without waiting for the other side, and wakes a blocked reader. */
  @Override
  void close();
}
