package dev.berth.integration.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.SshAccess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One run of a program of this machine's OpenSSH, or of rsync. */
public final class OpenSsh implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Process process;
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final CompletableFuture<Void> drained;

  OpenSsh(List<String> words) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().put("TERM", "dumb");
    process = builder.start();
    drained =
        CompletableFuture.allOf(
            drain(process.getInputStream(), out), drain(process.getErrorStream(), err));
  }

  /** Starts {@code program -F CONFIG arguments}. */
  static OpenSsh start(String program, SshAccess access, String... arguments) throws IOException {
    List<String> words = new ArrayList<>(List.of(program, "-F", access.configFile().toString()));
    words.addAll(List.of(arguments));
    return new OpenSsh(words);
  }

  /** Returns the output of a command that must succeed. */
  public static String exec(SshAccess access, String line) throws Exception {
    return start("ssh", access, access.host(), line).output();
  }

  static OpenSsh terminal(SshAccess access) throws IOException {
    return start("ssh", access, "-tt", access.host());
  }

  private static CompletableFuture<Void> drain(InputStream from, ByteArrayOutputStream to) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            from.transferTo(to);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        task -> new Thread(task).start());
  }

  OpenSsh type(String text) throws IOException {
    process.getOutputStream().write(text.getBytes(UTF_8));
    process.getOutputStream().flush();
    return this;
  }

  /** Waits for output that matches, and returns the match's last group. */
  String expect(String regex) {
    Pattern pattern = Pattern.compile(regex);
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> assertTrue(drained.isDone() || pattern.matcher(text()).find(), this::toString));
    Matcher found = pattern.matcher(text());
    assertTrue(found.find(), this::toString);
    return found.group(found.groupCount());
  }

  /** Waits for the program to end by itself, with its input still open. */
  int awaitExit() throws Exception {
    try {
      assertTrue(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS), this::toString);
      drained.get();
      return process.exitValue();
    } finally {
      close();
    }
  }

  /** Ends the input, and returns the output of a program that must succeed. */
  String output() throws Exception {
    process.getOutputStream().close();
    assertEquals(0, awaitExit(), this::toString);
    return text();
  }

  String text() {
    return out.toString(UTF_8);
  }

  String errors() {
    return err.toString(UTF_8);
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }

  @Override
  public String toString() {
    return text() + errors();
  }
}
