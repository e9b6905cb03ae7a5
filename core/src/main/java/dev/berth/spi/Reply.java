package dev.berth.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;

/** What a {@link Script} printed, and how it exited. */
public final class Reply {
  private final int exitCode;
  private final byte[] bytes;
  private final String stderr;

  /** Makes a reply. The bytes of standard output are not copied. */
  public Reply(int exitCode, byte[] bytes, String stderr) {
    this.exitCode = exitCode;
    this.bytes = bytes;
    this.stderr = stderr;
  }

  /** Makes a reply of text. */
  public static Reply of(int exitCode, String stdout, String stderr) {
    return new Reply(exitCode, stdout.getBytes(UTF_8), stderr);
  }

  /** Returns the exit code. */
  public int exitCode() {
    return exitCode;
  }

  /** Tells whether the exit code is 0. */
  public boolean ok() {
    return exitCode == 0;
  }

  /** Returns standard output as it came, not a copy. */
  public byte[] bytes() {
    return bytes;
  }

  /** Returns standard output, read as UTF-8. */
  public String stdout() {
    return new String(bytes, UTF_8);
  }

  /** Returns standard error, read as UTF-8. */
  public String stderr() {
    return stderr;
  }

  /** Returns the error message: standard error, or else standard output. */
  public String complaint() {
    String words = (stderr.isBlank() ? stdout() : stderr).strip();
    return words.isEmpty() ? "exit code " + exitCode : words;
  }

  /** Returns this if the exit code is 0, and otherwise throws "{@code failure}: complaint". */
  public Reply orThrow(String failure) {
    if (!ok()) {
      throw new ClusterException(failure + ": " + complaint());
    }
    return this;
  }

  @Override
  public String toString() {
    return "exit " + exitCode + ", " + bytes.length + " bytes";
  }
}
