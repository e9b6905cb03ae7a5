package dev.berth.internal.profile;

import static dev.berth.internal.profile.ProfileKey.anyText;
import static dev.berth.internal.profile.ProfileKey.choice;
import static dev.berth.internal.profile.ProfileKey.duration;
import static dev.berth.internal.profile.ProfileKey.flag;
import static dev.berth.internal.profile.ProfileKey.list;
import static dev.berth.internal.profile.ProfileKey.number;
import static dev.berth.internal.profile.ProfileKey.ports;
import static dev.berth.internal.profile.ProfileKey.text;

import dev.berth.internal.text.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Berth's own profile keys, with their types and defaults. Each has a row in docs/profiles.md. The
 * keys of Slurm and HTCondor are here since a profile may set them when their module is absent.
 */
public final class ProfileKeys {
  public static final List<ProfileKey> ALL =
      List.of(
          list("hosts").matching("[^-\\s]\\S*", "a host as ssh takes it, with no options"),
          text("user").matching("[^-\\s].*", "a user's name"),
          number("port").atMost(65_535),
          text("sshConfig"),
          text("identityFile"),
          choice("transport", "auto", "sshj", "openssh").orElse("auto"),
          flag("singleSession"),
          text("vpn"),
          list("notes"),
          flag("nodesOffline"),
          text("scheduler").matching("[a-z][a-z0-9_-]*", "a name such as slurm, condor or direct"),
          text("workDir").orElse("~/.berth"),
          text("envDir"),
          text("scratch"),
          duration("idleTimeout").atLeast("1s").orElse("30m"),
          duration("outageTimeout").orElse("2m"),
          duration("queryInterval").atLeast("1ms").orElse("60s"),
          duration("fileGrace").orElse("90s"),
          text("account"),
          text("partition"),
          text("qos"),
          list("path"),
          anyText("loginEnv.*"),
          anyText("env.*"),
          text("caches.*"),
          text("gpu.model"),
          list("gpu.models"),
          duration("limits.batchTime").atLeast("1s"),
          duration("limits.interactiveTime").atLeast("1s"),
          number("limits.nodes"),
          number("limits.jobs"),
          duration("limits.submitInterval"),
          flag("rules.timeRequired"),
          flag("rules.noPartition"),
          list("rules.accountPrefixes"),
          list("rules.requiredOptions").matching("[^.]+\\..+", "like condor.+Group"),
          duration("defaults.time").atLeast("1s"),
          size("defaults.memory"),
          anyText("options.*"),
          // Slurm
          choice("slurm.gpuStyle", "gres", "gpus-per-node", "gpus").orElse("gres"),
          choice("slurm.gpuModelAs", "type", "constraint").orElse("type"),
          choice("slurm.memoryStyle", "mem", "mem-per-cpu").orElse("mem"),
          // HTCondor
          text("condor.gpuModels.*"),
          anyText("condor.gpuOptions.*"),
          text("condor.timeAttribute").matching("\\+?[A-Za-z_]\\w*", "a name such as MaxRuntime"),

          // Plain processes
          number("direct.cpus"),
          number("direct.gpus"),

          // Environments
          choice("buildOn", "login", "node").orElse("login"),
          number("build.cpus").orElse("1"),
          size("build.memory"),
          duration("build.time").atLeast("1s").orElse("1h"),
          list("python.modules"),
          text("python.command").orElse("python3"),
          list("python.create"),
          list("python.pipOptions"),
          list("conda.modules"),
          text("conda.home"),
          text("conda.installer"),
          text("conda.cuda").matching("none|\\d+(\\.\\d+){0,2}", "a version such as 12.9, or none"),
          list("apptainer.modules"),
          text("apptainer.command"),
          list("apptainer.binds"),
          // Java
          list("java.modules"),
          ProfileKey.memory("java.maxResult").orElse("64M"),
          duration("pool.idleTimeout").atLeast("1s").orElse("1m"),
          // Jupyter
          ports("jupyter.ports"));

  private static final Pattern VARIABLE_KEY = Pattern.compile("\\w+\\.[A-Za-z_][A-Za-z0-9_]*");
  private static final Pattern OPTION_KEY = Pattern.compile("options\\.[a-z][a-z0-9_-]*\\.\\S+");
  private static final Pattern SCHEDULER_KEY =
      Pattern.compile("schedulers\\.[a-z][a-z0-9_-]*\\.\\S+");

  private ProfileKeys() {}

  private static ProfileKey size(String name) {
    return text(name).matching("(?i)\\d+(\\.\\d+)? ?[KMGT](i?B)?", "an amount such as 16G");
  }

  /** Returns the row for a key, or throws with the nearest right key. */
  public static ProfileKey find(String key) {
    Words.filled("A profile key", key);
    if (isSchedulerKey(key)) {
      // Its scheduler is not known yet, so Schedulers checks the name and the value later.
      return anyText(key);
    }
    for (ProfileKey row : ALL) {
      if (row.isFamily() ? key.startsWith(row.stem() + ".") : key.equals(row.name())) {
        checkMember(row, key);
        return row;
      }
    }
    throw new IllegalArgumentException(unknown(key));
  }

  /** Tells whether this is a key that a scheduler may declare, like schedulers.pbs.queue. */
  public static boolean isSchedulerKey(String key) {
    return SCHEDULER_KEY.matcher(key).matches() && !namesPassword(key);
  }

  private static boolean namesPassword(String key) {
    return key.toLowerCase(Locale.ROOT).matches(".*(passw|passphrase).*");
  }

  /** Tells whether keys lie under this name, as they do under "limits" and "options.slurm". */
  public static boolean isGroup(String name) {
    return name.matches("schedulers|(options|schedulers)\\.[^.]+")
        || ALL.stream().anyMatch(row -> row.name().startsWith(name + "."));
  }

  private static void checkMember(ProfileKey family, String key) {
    boolean variable = List.of("loginEnv", "env", "caches").contains(family.stem());
    if (variable && !VARIABLE_KEY.matcher(key).matches()) {
      throw new IllegalArgumentException(
          "Profile key \"" + key + "\" must end in a variable's name: letters, digits and _.");
    }
    if (family.stem().equals("options") && !OPTION_KEY.matcher(key).matches()) {
      throw new IllegalArgumentException(
          "Profile key \"%s\" must name a scheduler and an option, like options.slurm.mail-type."
              .formatted(key));
    }
  }

  private static String unknown(String key) {
    if (namesPassword(key)) {
      return "Berth never stores passwords, so there is no profile key \"%s\". Remove it: Berth asks when it connects."
          .formatted(key);
    }
    // A value under "schedulers" itself is most likely meant for "scheduler".
    if (isGroup(key) && !key.equals("schedulers")) {
      return "Profile key \"%s\" is a group: set a key under it, as \"%1$s.NAME\".".formatted(key);
    }
    Map<String, String> candidates = new LinkedHashMap<>();
    candidates.put("host", "hosts");
    if (!key.equals("extends")) {
      candidates.put("extends", "extends");
    }
    for (ProfileKey row : ALL) {
      String group = row.name().replaceAll("\\..*", "");
      candidates.put(group, group);
      int dot = key.indexOf('.', row.stem().lastIndexOf('.') + 1);
      String name = row.isFamily() && dot > 0 ? row.stem() + key.substring(dot) : row.name();
      candidates.put(name, name);
    }
    // A key in the wrong group, such as "batchTime", is nearest to its last part.
    ALL.stream()
        .filter(row -> !row.isFamily())
        .forEach(row -> candidates.putIfAbsent(row.name().replaceAll(".*\\.", ""), row.name()));
    return "There is no profile key \"%s\". Did you mean \"%s\"?"
        .formatted(key, candidates.get(Words.nearest(key, candidates.keySet()).orElseThrow()));
  }
}
