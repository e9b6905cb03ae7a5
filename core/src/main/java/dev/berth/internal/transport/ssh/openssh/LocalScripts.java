package dev.berth.internal.transport.ssh.openssh;

import dev.berth.spi.Script;
import java.util.ArrayList;
import java.util.List;

/** The shell scripts that run beside the system's ssh on this machine. */
final class LocalScripts {
  private LocalScripts() {}

  static String text(String name) {
    return Script.read(LocalScripts.class.getResourceAsStream(name)).text();
  }

  /** Prepares a script's run, with its comments kept out of the process list. */
  static ProcessBuilder bash(String name, List<String> arguments) {
    String code = text(name).replaceAll("(?m)^#.*\n", "");
    List<String> command = new ArrayList<>(List.of("bash", "--norc", "-c", code, "berth-" + name));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().remove("BASH_ENV");
    return builder;
  }
}
