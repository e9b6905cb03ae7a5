package dev.berth;

import dev.berth.internal.terminal.TerminalPrompter;
import org.jspecify.annotations.Nullable;

/**
 * Answers the questions of a login: passwords, passphrases, one-time codes and unknown host keys.
 *
 * <p>It is called on one of Berth's threads, one question at a time for each {@code Cluster}, and
 * only while a caller is waiting for the link. It may block for as long as the server allows.
 */
@FunctionalInterface
public interface Prompter {
  /**
   * Returns the answer, or null to give up the login. An exception gives it up too, and becomes the
   * cause of the {@link ConnectionException}.
   */
  @Nullable String answer(Prompt prompt);

  /**
   * Shows a message from the server that takes no answer, such as a link to visit or a device's
   * code. It is called when the server has said something and then keeps the login waiting for a
   * second. An exception gives up the login. By default the message goes to standard error.
   */
  default void show(String host, String message) {
    TerminalPrompter.print(host, message);
  }

  /**
   * Returns the default prompter, which asks on this process's terminal and does not show secrets
   * as they are typed. With no terminal, a login that needs an answer fails at once.
   */
  static Prompter terminal() {
    return TerminalPrompter.INSTANCE;
  }
}
