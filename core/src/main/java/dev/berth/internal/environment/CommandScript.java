package dev.berth.internal.environment;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.internal.ranks.Ranks;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Writes the bash script that sets up a command and execs it. Without an environment, it forks
 * nothing.
 */
public final class CommandScript {
  private static final String VARIABLES = Scripts.code("environment/variables.sh");
  private static final String REFRESH = Scripts.code("rundir/refresh.sh");
  private static final String THREADS = Scripts.code("environment/threads.sh");
  private static final String CACHES = Scripts.code("environment/caches.sh");
  private static final String SPACED_PROGRAM = Scripts.code("environment/spaced-program.sh");
  private static final Pattern PATH =
      Pattern.compile("~(/.*)?|\\$\\{?(HOME|SCRATCH)\\b.*|/.*\\$\\{?(USER|HOME|SCRATCH)\\b.*");

  /** Variables that bash refuses to set, or sets again by itself. */
  private static final Pattern SHELLS_OWN =
      Pattern.compile(
          "_|E?UID|PPID|GROUPS|S?RANDOM|SECONDS|LINENO|SHLVL|SHELLOPTS|BASHOPTS|BASHPID|HISTCMD"
              + "|FUNCNAME|DIRSTACK|PIPESTATUS|EPOCH(SECONDS|REALTIME)|BASH_VERSINFO");

  private CommandScript() {}

  /** Returns the script. It does no I/O. Secret variables are expected to be exported already. */
  public static String render(Site site, Command command) {
    return setting(site, command) + launch(command);
  }

  /** Returns a value that is equal for commands with the same {@link #setting}. */
  public static Object settingKey(Command command) {
    return List.of(
        command.directory(),
        command.environment(),
        LocalFolders.variables(command),
        variableNames(command),
        Ranks.areWanted(command),
        Ranks.processes(command));
  }

  /** Returns the first part, which many commands can share. */
  public static String setting(Site site, Command command) {
    Optional<EnvironmentPlan> plan =
        command.environment().map(environment -> new EnvironmentPlan(site, environment));
    StringBuilder script = new StringBuilder();
    plan.ifPresent(layers -> script.append(layers.libraryLine()));
    script.append(changeDirectory(site.expand(command.directory().orElse("."))));
    script.append(VARIABLES).append(siteVariables(site, variableNames(command)));
    script.append(
        Ranks.areWanted(command)
            ? Ranks.DEFINITION
            : "berth_processes=" + Ranks.processes(command) + "\n" + THREADS);
    script.append(localFolders(command));
    // Builds come before the command's own variables, since other commands share them.
    plan.ifPresent(layers -> script.append(layers.layerLines()));
    return script.toString();
  }

  /** Returns the lines that tell the layers and their builds where the local folders are. */
  static String localFolders(Command command) {
    StringBuilder lines = new StringBuilder();
    LocalFolders.variables(command).forEach((name, path) -> lines.append(export(name, path)));
    return lines.toString();
  }

  /** Returns the last part, which sets the command's variables and execs its program. */
  public static String launch(Command command) {
    boolean layered = command.environment().isPresent();
    Set<String> names = variableNames(command);
    StringBuilder script = new StringBuilder();
    command
        .env()
        .forEach((name, value) -> script.append(isShellsOwn(name) ? "" : export(name, value)));
    names.removeIf(CommandScript::isShellsOwn);
    if (layered && !names.isEmpty()) {
      script.append("BERTH_VARIABLES+=" + Sh.quote(" " + String.join(" ", names)) + "\n");
    }
    if (!Ranks.areWanted(command)) {
      script.append(layered ? "berth_exec " : "exec -- ");
    } else if (layered) {
      // Each rank enters the layers by itself, since srun does not work from inside a container.
      script.append("berth_inside=(" + Ranks.leader(command, names) + " \"${berth_inside[@]}\")\n");
      script.append("berth_exec ");
    } else {
      script.append("exec " + Ranks.leader(command, names) + " ");
    }
    return script.append(Sh.join(argv(command))).append('\n').toString();
  }

  private static Set<String> variableNames(Command command) {
    Set<String> names = new LinkedHashSet<>(command.env().keySet());
    names.addAll(command.secretEnv().keySet());
    return names;
  }

  /** Returns an environment's text files by their paths under the work directory. */
  public static Map<String, String> previewFiles(Site site, Environment environment) {
    Map<String, String> texts = new LinkedHashMap<>();
    new EnvironmentPlan(site, environment)
        .files()
        .forEach((path, content) -> texts.put(path, asText(content.get())));
    return texts;
  }

  private static String asText(byte[] content) {
    String text = new String(content, UTF_8);
    return text.indexOf('\0') < 0 ? text : "(" + content.length + " bytes)\n";
  }

  private static String changeDirectory(String directory) {
    String error =
        "berth: cannot run in " + directory + ". Create that folder, or name another directory.";
    // RecentWrites may have set berth_written, ahead of this script.
    return REFRESH
        + "for berth_name in \"${berth_written[@]}\" %1$s; do berth_refresh \"$berth_name\"; done\ncd -- %1$s || { echo %2$s >&2; exit 1; }\n"
            .formatted(Sh.quote(directory), Sh.quote(error));
  }

  private static String siteVariables(Site site, Set<String> commandsOwn) {
    Map<String, String> variables = new LinkedHashMap<>(site.profile().settingsUnder("env"));
    Map<String, String> caches = new LinkedHashMap<>(site.profile().settingsUnder("caches"));
    variables.keySet().removeAll(commandsOwn);
    caches.keySet().removeAll(commandsOwn);
    caches.keySet().removeAll(variables.keySet());

    StringBuilder lines = new StringBuilder();
    variables.forEach(
        (name, value) ->
            lines.append(export(name, PATH.matcher(value).matches() ? site.expand(value) : value)));
    lines.append(caches.isEmpty() ? "" : CACHES);
    caches.forEach(
        (name, path) -> lines.append("berth_cache " + Sh.join(name, site.expand(path)) + "\n"));
    return lines.toString();
  }

  private static List<String> argv(Command command) {
    List<String> words = new ArrayList<>();
    command.env().entrySet().stream()
        .filter(variable -> isShellsOwn(variable.getKey()))
        .forEach(variable -> words.add(variable.getKey() + "=" + variable.getValue()));
    if (!words.isEmpty()) {
      words.add(0, "env");
      // env takes a program whose name holds '=' for one more variable.
      if (command.argv().get(0).contains("=")) {
        words.addAll(List.of("nice", "-n", "0", "--"));
      }
    }
    words.addAll(command.argv());
    // A path may hold a space, so check inside the innermost layer whether this is a program or a
    // shell line that was given to Command.of by mistake.
    String program = command.argv().get(0);
    if (program.chars().anyMatch(Character::isWhitespace)) {
      words.addAll(0, List.of("/bin/sh", "-c", SPACED_PROGRAM, program));
    }
    return words;
  }

  private static boolean isShellsOwn(String name) {
    return SHELLS_OWN.matcher(name).matches();
  }

  private static String export(String name, String value) {
    return "export " + name + "=" + Sh.quote(value) + "\n";
  }
}
