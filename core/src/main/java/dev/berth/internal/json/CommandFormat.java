package dev.berth.internal.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Command;
import dev.berth.RefusedException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A {@link Command} as a JSON tree. Of its secrets only the names are written, and a command that
 * is read has them as {@link Command#missingSecrets()}.
 */
public final class CommandFormat {
  private CommandFormat() {}

  public static ObjectNode write(Command command) {
    ObjectNode json = writeWithoutEnvironmentAndStdin(command);
    command.environment().map(EnvironmentFormat::write).ifPresent(json::setAll);
    command.stdin().ifPresent(input -> json.set("stdin", ByteContent.write(input)));
    return json;
  }

  /** Leaves out the two parts that may be large. */
  public static ObjectNode writeWithoutEnvironmentAndStdin(Command command) {
    ObjectNode json = JsonText.object();
    List<String> argv = command.argv();
    if (argv.size() == 3
        && argv.subList(0, 2).equals(List.of("bash", "-c"))
        && !argv.get(2).isBlank()) {
      json.put("shell", argv.get(2));
    } else {
      argv.forEach(json.putArray("argv")::add);
    }
    command.directory().ifPresent(path -> json.put("directory", path));
    command.project().ifPresent(project -> json.set("project", ProjectFormat.write(project)));
    command.env().forEach((name, value) -> json.withObjectProperty("env").put(name, value));
    Stream.concat(command.secretEnv().keySet().stream(), command.missingSecrets().stream())
        .forEach(name -> json.withArrayProperty("secrets").add(name));
    command.timeout().ifPresent(timeout -> json.put("timeout", timeout.toString()));
    if (command.isOnEachNode() || command.isOnEachGpu()) {
      json.put("onEach", command.isOnEachNode() ? "node" : "gpu");
    }
    return json;
  }

  /** Reads a command, or throws an {@link IllegalArgumentException} that names the bad field. */
  public static Command read(ObjectNode json) {
    return JsonFields.read(json, CommandFormat::read);
  }

  static Command read(JsonFields fields) {
    Command command = fields.set(program(fields), "directory", Command::directory);
    command = fields.object("project").map(ProjectFormat::read).map(command::from).orElse(command);
    command = fields.setEach(command, "env", Command::env);
    if (fields.has("secretEnv")) {
      throw fields.bad(
          "secretEnv",
          "is refused, since JSON holds no secrets. List their names in \"secrets\", and call secretEnv(name, value) on the command that is read.");
    }
    for (String name : fields.texts("secrets")) {
      if (command.env().containsKey(name)) {
        throw fields.bad("secrets", "names " + name + ", which \"env\" sets. Keep one of them.");
      }
      command = PrivateSetters.missingSecret(command, name);
    }
    command = EnvironmentFormat.read(fields).map(command::in).orElse(command);
    command = fields.bytes("stdin").map(command::stdin).orElse(command);
    command = fields.set(command, "onEach", CommandFormat::onEach);
    // This comes last, so that a job's refusal of a timeout names this field.
    return fields.duration("timeout").map(command::timeout).orElse(command);
  }

  /** Refuses to run a command that was read and has not been given its secrets again. */
  public static void requireSecrets(Command command) {
    List<String> missing = command.missingSecrets();
    if (!missing.isEmpty()) {
      throw new RefusedException(
          "The command lacks the value of %s, since secrets are never stored. Set it with command.secretEnv(\"%s\", value)."
              .formatted(String.join(" and ", missing), missing.get(0)));
    }
  }

  private static Command program(JsonFields fields) {
    Optional<Command> shell = fields.text("shell").map(Command::shell);
    List<String> argv = fields.texts("argv");
    if (!fields.has("argv")) {
      return shell.orElseThrow(
          () -> fields.missing("shell", "Give it a bash line, or give \"argv\" a list of words."));
    }
    if (shell.isPresent()) {
      throw fields.bad("argv", "cannot go with \"shell\". Keep one of them.");
    }
    return Command.of(argv);
  }

  private static Command onEach(Command command, String what) {
    return switch (what) {
      case "node" -> command.onEachNode();
      case "gpu" -> command.onEachGpu();
      default -> throw new IllegalArgumentException("Write \"node\" or \"gpu\", or leave it out.");
    };
  }
}
