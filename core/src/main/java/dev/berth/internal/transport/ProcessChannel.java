package dev.berth.internal.transport;

import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import org.apache.commons.io.IOUtils;

/** A channel to a process on this machine. */
public final class ProcessChannel implements Channel {
  private final Process process;
  private final InputStream input;
  private final ErrorTail errors;

  public ProcessChannel(Process process) {
    this(process, process.getInputStream());
  }

  /** Reads the process's output through {@code input}, which wraps it. */
  public ProcessChannel(Process process, InputStream input) {
    this.process = process;
    this.input = input;
    this.errors = new ErrorTail(process.getErrorStream());
  }

  @Override
  public InputStream input() {
    return input;
  }

  @Override
  public OutputStream output() {
    return process.getOutputStream();
  }

  @Override
  public String errorTail() {
    return errors.text();
  }

  @Override
  public void close() {
    // End-of-file lets a shell clean up after itself; the signal is for one that does not read.
    Threads.execute(() -> IOUtils.closeQuietly(process.getOutputStream()));
    Threads.execute(
        () -> {
          if (!Waits.isDoneWithin(process.onExit(), Duration.ofMillis(500))) {
            process.destroy();
          }
        });
  }
}
