package dev.berth.internal.transport.ssh.openssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The shell scripts that run beside the system's ssh on this machine. */
final class LocalScripts {
  private LocalScripts() {}

  static String text(String name) throws IOException {
    try (InputStream in =
        Objects.requireNonNull(LocalScripts.class.getResourceAsStream(name), name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  /** Prepares a script's run, with its comments kept out of the process list. */
  static ProcessBuilder bash(String name, List<String> arguments) throws IOException {
    String code = text(name).replaceAll("(?m)^#.*\n", "");
    List<String> command = new ArrayList<>(List.of("bash", "--norc", "-c", code, "berth-" + name));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().remove("BASH_ENV");
    return builder;
  }
}
