package dev.berth.internal.transport;

import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;

/** A channel to a process on this machine. */
public final class ProcessChannel implements Channel {
  private final Process process;
  private final ErrorTail errors;

  public ProcessChannel(Process process) {
    this.process = process;
    this.errors = new ErrorTail(process.getErrorStream());
  }

  @Override
  public InputStream input() {
    return process.getInputStream();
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
    Threads.execute(
        () -> {
          try {
            process.getOutputStream().close();
          } catch (IOException expected) {
            // The process has gone already.
          }
        });
    Threads.execute(
        () -> {
          if (!Waits.isDoneWithin(process.onExit(), Duration.ofMillis(500))) {
            process.destroy();
          }
        });
  }
}
