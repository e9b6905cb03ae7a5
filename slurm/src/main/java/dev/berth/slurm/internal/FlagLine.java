package dev.berth.slurm.internal;

import dev.berth.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads a line of Slurm's flags into {@link Resources}. */
public final class FlagLine {
  /** These flags concern the terminal or the job's name, and request no resource. */
  private static final Set<String> IGNORED =
      Set.of(
          "pty", "unbuffered", "label", "preserve-env", "no-shell", "bell", "no-bell", "job-name");

  /** Berth keeps the logs. sbatch accepts any unambiguous prefix of an option's name. */
  private static final Pattern LOGS = Pattern.compile("ou(t(p(ut?)?)?)?|er(r(or?)?)?|open(-mode)?");

  private static final int LONGEST = 65_536;

  private FlagLine() {}

  /** See {@code Slurm.resources}. */
  public static Resources parse(String line) {
    if (line.length() > LONGEST) {
      throw new IllegalArgumentException(
          "Slurm's flags may have 65,536 characters, and these have %d. Give the #SBATCH lines alone."
              .formatted(line.length()));
    }
    List<String> words = Flags.words(line.replaceAll("(?m)^\\uFEFF?\\h*#SBATCH\\b", ""));
    int start = 0;
    while (start < words.size() && words.get(start).matches("\\$|(.*/)?s(alloc|run|batch)")) {
      start++;
    }
    Flags flags = Flags.parse(words.subList(start, words.size()));
    String rest = String.join(" ", flags.rest());
    if (!rest.matches(
        "|(srun( -\\S+)*+ )?(\\$\\{?SHELL}?|(\\S*/)?(ba|z|tc|c|k|fi)?sh)( -[-a-z]+)*+")) {
      throw new IllegalArgumentException(
          "\""
              + rest
              + "\" is not a Slurm flag. Give the flags alone, each with its dashes, and"
              + " pass a command to run(...) or submit(...).");
    }
    int nodes = nodes(flags.options());
    Resources resources = nodes > 1 ? Resources.none().nodes(nodes) : Resources.none();
    for (Map.Entry<String, String> flag : flags.options().entrySet()) {
      if (!IGNORED.contains(flag.getKey()) && !LOGS.matcher(flag.getKey()).matches()) {
        resources = apply(resources, flag.getKey(), flag.getValue(), nodes);
      }
    }
    return withGpusOfTasks(resources, flags.options(), nodes);
  }

  /** Returns 0 for a range of counts. */
  private static int nodes(Map<String, String> options) {
    int tasks = SlurmValues.number(options.getOrDefault("ntasks", ""), 0);
    int each = SlurmValues.number(options.getOrDefault("ntasks-per-node", ""), 0);
    if (options.containsKey("nodes") || tasks < 1 || each < 1) {
      return SlurmValues.number(options.getOrDefault("nodes", "1"), 0);
    }
    return (tasks - 1) / each + 1;
  }

  /** The raw option stays, since it also binds each task to its GPUs. */
  private static Resources withGpusOfTasks(
      Resources resources, Map<String, String> options, int nodes) {
    String value = options.get("gpus-per-task");
    int eachNode = SlurmValues.number(options.getOrDefault("ntasks-per-node", "1"), 0);
    int tasks = SlurmValues.number(options.getOrDefault("ntasks", ""), eachNode * nodes);
    if (value == null || resources.gpus() > 0 || nodes == 0 || tasks < 1 || tasks % nodes != 0) {
      return resources;
    }
    Resources oneTask = gpus(resources, "gpus-per-task", value, 1, resources);
    return oneTask.gpus(oneTask.gpus() * (tasks / nodes));
  }

  private static Resources apply(Resources resources, String name, String value, int nodes) {
    ReservedOptions.objection(name)
        .ifPresent(
            objection -> {
              throw new IllegalArgumentException(objection);
            });
    if (value.isEmpty() && Flags.takesValue(name) && !name.contains("-")) {
      throw new IllegalArgumentException(
          "--" + name + " needs a value, as in --" + name + "=VALUE.");
    }
    Resources raw = resources.option("slurm", name, value);
    return switch (name) {
      case "account" -> resources.account(value);
      case "partition" -> resources.partition(value);
      case "qos" -> resources.qos(value);
      case "constraint" -> resources.constraint(value);
      case "cpus-per-task" -> resources.cpus(count(name, value));
      case "nodes" -> value.matches("\\d+[-,].+") ? raw : resources.nodes(count(name, value));
      case "ntasks" -> count(name, value) == nodes ? resources : raw;
      case "ntasks-per-node" -> count(name, value) == 1 ? resources : raw;
      case "nodelist" -> value.matches("[\\w.-]+") ? resources.onNode(value) : raw;
      case "time" -> isUnlimited(value) ? raw : resources.time(time(value));
      case "mem" -> memory(value) == 0 ? raw : resources.memory(memory(value) + "B");
      case "gres" -> gres(resources, value, raw);
      case "gpus-per-node" -> gpus(resources, name, value, 1, raw);
      case "gpus" -> gpus(resources, name, value, nodes, raw);
      default -> raw;
    };
  }

  private static Resources gres(Resources resources, String list, Resources raw) {
    List<String> others = new ArrayList<>(SlurmValues.items(list));
    List<String> gpus = others.stream().filter(Gres::isGpu).toList();
    if (gpus.size() != 1) {
      return raw;
    }
    others.removeAll(gpus);
    String wanted = gpus.get(0).replaceFirst("^(gres.)?gpu", "");
    Resources rest =
        others.isEmpty() ? resources : resources.option("slurm", "gres", String.join(",", others));
    return gpus(rest, "gres", wanted.isEmpty() ? "1" : wanted.substring(1), 1, raw);
  }

  private static Resources gpus(
      Resources resources, String name, String value, int nodes, Resources raw) {
    if (value.contains(",")) {
      return raw;
    }
    if (!value.matches("\\d{1,9}|\\w[\\w.+-]*(:\\d{1,9})?")) {
      throw new IllegalArgumentException(
          "--"
              + name
              + " has \""
              + value
              + "\" for its GPUs. Give a count, or a model and a count such as a100:2.");
    }
    Map.Entry<String, Integer> gpus = Gres.byModel("gpu:" + value).entrySet().iterator().next();
    if (nodes == 0 || gpus.getValue() % nodes != 0) {
      return raw;
    }
    int each = gpus.getValue() / nodes;
    return gpus.getKey().equals(Gres.UNNAMED)
        ? resources.gpus(each)
        : resources.gpus(each, gpus.getKey());
  }

  private static int count(String name, String value) {
    int count = SlurmValues.number(value, 0);
    if (count < 1) {
      throw new IllegalArgumentException(
          "--" + name + " takes a number of 1 or more, not \"" + value + "\".");
    }
    return count;
  }

  private static boolean isUnlimited(String value) {
    return value.matches("(?i)unlimited|infinite|-1") || time(value).isZero();
  }

  private static Duration time(String value) {
    return SlurmValues.time(value)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "--time takes minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S, not \""
                        + value
                        + "\"."));
  }

  private static long memory(String value) {
    return SlurmValues.bytes(value, SlurmValues.MEBIBYTE)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "--mem takes megabytes, or a number with K, M, G or T, not \""
                        + value
                        + "\"."));
  }
}
