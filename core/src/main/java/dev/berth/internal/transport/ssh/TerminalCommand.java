package dev.berth.internal.transport.ssh;

import dev.berth.internal.transport.ssh.config.SshTarget;
import dev.berth.spi.Sh;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Writes the ssh line that a user types. The local shell and the remote login shell both parse it,
 * and neither need be bash.
 */
final class TerminalCommand {
  private TerminalCommand() {}

  static String of(SshTarget target, String command, boolean windows) {
    List<String> words = new ArrayList<>(List.of("ssh", "-t"));
    words.addAll(target.options());
    words.add(target.alias());
    words.add(remote(command));
    return words.stream()
        .map(word -> windows ? forWindows(word) : forAnyShell(word))
        .collect(Collectors.joining(" "));
  }

  private static String remote(String command) {
    // tcsh cannot pass on a quoted line break, so bash's eval produces it.
    String oneLine =
        command.contains("\n") ? "eval " + Sh.quote(command).replace("\n", "'$'\\n''") : command;
    return "bash -lc " + forAnyShell(oneLine);
  }

  /** Inside single quotes, tcsh still acts on ! and fish on a backslash. */
  private static String forAnyShell(String word) {
    if (word.matches("[\\w@%+:,./-]+")) {
      return word;
    }
    if (word.contains("'") && word.matches("[^\"$`\\\\!]*")) {
      return '"' + word + '"';
    }
    return "'" + word.replaceAll("['\\\\!]", "'\\\\$0'") + "'";
  }

  private static String forWindows(String word) {
    return word.matches("[\\w:./\\\\-]+")
        ? word
        : '"' + word.replaceAll("(\\\\*)\"", "$1$1\\\\\"").replaceAll("(\\\\+)$", "$1$1") + '"';
  }
}
