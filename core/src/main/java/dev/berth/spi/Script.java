package dev.berth.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Bash code with its arguments and input. It runs in a subshell of a login session, so it may
 * {@code exit} and {@code cd}. Its output is held in memory: keep it to a few megabytes. A process
 * that it leaves behind must redirect its own input and output.
 */
public final class Script {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(3);

  private final String text;
  private final boolean reusable;
  private final List<String> arguments;
  private final byte[] input;
  private final Duration timeout;

  private Script(
      String text, boolean reusable, List<String> arguments, byte[] input, Duration timeout) {
    this.text = text;
    this.reusable = reusable;
    this.arguments = arguments;
    this.input = input;
    this.timeout = timeout;
  }

  /**
   * Reads a {@code .sh} resource, from {@code Owner.class.getResourceAsStream(name)}. Its text is
   * sent once a session, and only its arguments after that.
   */
  public static Script read(@Nullable InputStream resource) {
    try (InputStream in = Objects.requireNonNull(resource, "a script is missing from the jar")) {
      String text = new String(in.readAllBytes(), UTF_8).replace("\r\n", "\n");
      return new Script(text, true, List.of(), new byte[0], DEFAULT_TIMEOUT);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns a generated line, whose words went through {@link Sh}. */
  public static Script line(String line) {
    return new Script(line, false, List.of(), new byte[0], DEFAULT_TIMEOUT);
  }

  /** Returns this with {@code $1} and onward set. There may be thousands. */
  public Script with(List<String> arguments) {
    return new Script(text, reusable, List.copyOf(arguments), input, timeout);
  }

  /** Returns this with {@code $1} and onward set. */
  public Script with(String... arguments) {
    return with(List.of(arguments));
  }

  /** Returns this with its standard input, which is not copied. */
  public Script input(byte[] bytes) {
    return new Script(text, reusable, arguments, bytes, timeout);
  }

  /** Returns the standard input, not a copy. */
  public byte[] input() {
    return input;
  }

  /** Returns this with how long to wait for its reply; by default 3 minutes. */
  public Script timeout(Duration limit) {
    return new Script(text, reusable, arguments, input, limit);
  }

  /** Returns how long to wait for the reply. */
  public Duration timeout() {
    return timeout;
  }

  /** Returns the code. */
  public String text() {
    return text;
  }

  /** Tells whether the code is a resource, and so worth keeping in the session. */
  public boolean reusable() {
    return reusable;
  }

  /** Returns the arguments. */
  public List<String> arguments() {
    return arguments;
  }
}
