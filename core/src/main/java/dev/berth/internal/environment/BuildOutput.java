package dev.berth.internal.environment;

import dev.berth.ClusterException;
import dev.berth.Environment;
import dev.berth.internal.util.Reporter;
import java.util.ArrayDeque;
import java.util.Deque;

/** Reports a build's output, and keeps the end of it for the error. Thread-safe. */
final class BuildOutput implements AutoCloseable {
  private static final int LINES_KEPT = 60;
  private static final String SUBJECT = "environment";

  private final Environment environment;
  private final String machine;
  private final Reporter reporter;
  private final Deque<String> last = new ArrayDeque<>();
  private volatile String outcome = "not built";

  BuildOutput(Environment environment, String machine, Reporter reporter) {
    this.environment = environment;
    this.machine = machine;
    this.reporter = reporter;
    reporter.status(SUBJECT, "building " + environment + " on " + machine);
  }

  synchronized void line(String line) {
    if (line.isBlank()) {
      return;
    }
    reporter.notice(SUBJECT, line);
    last.add(line);
    if (last.size() > LINES_KEPT) {
      last.remove();
    }
  }

  /** Throws with the end of the build's output, unless the exit code is 0. */
  synchronized void check(int exitCode) {
    if (exitCode != 0) {
      throw new ClusterException(
          "Building " + environment + " failed on " + machine + ":\n" + String.join("\n", last));
    }
    outcome = "built";
  }

  @Override
  public void close() {
    reporter.done(SUBJECT, environment + " is " + outcome);
  }
}
