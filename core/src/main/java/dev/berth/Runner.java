package dev.berth;

import java.util.ArrayList;
import java.util.List;

/**
 * A place where commands run: the login node, or the node of an {@link Allocation}. Many commands
 * can run at once. Each runs exactly once, and a cut link loses neither its output nor its exit
 * code. Thread-safe.
 */
public interface Runner {
  /** Runs a bash line and waits for it. */
  default Result run(String line) {
    return run(Command.shell(line));
  }

  /** Runs a program with arguments that no shell interprets, and waits for it. */
  default Result run(String program, String argument, String... more) {
    return run(argv(program, argument, more));
  }

  /**
   * Runs a command and waits for it. A non-zero exit is a result, not an exception. Interrupting
   * the waiting thread kills the command. A fault of the link never does.
   *
   * @throws ConnectionException if the link stays down for the profile's {@code outageTimeout};
   *     {@link ClusterException#execution()} then leads back to the command
   * @throws JobException if the allocation ends under the command; the message says why
   */
  Result run(Command command);

  /** Starts a bash line, and returns once it runs. */
  default Execution start(String line) {
    return start(Command.shell(line));
  }

  /** Starts a program with arguments that no shell interprets, and returns once it runs. */
  default Execution start(String program, String argument, String... more) {
    return start(argv(program, argument, more));
  }

  /** Starts a command, and returns once it runs. */
  Execution start(Command command);

  private static Command argv(String program, String argument, String... more) {
    List<String> words = new ArrayList<>(List.of(program, argument));
    words.addAll(List.of(more));
    return Command.of(words);
  }
}
