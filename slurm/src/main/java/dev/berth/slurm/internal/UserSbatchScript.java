package dev.berth.slurm.internal;

import dev.berth.RefusedException;
import dev.berth.spi.ScriptJob;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import dev.berth.spi.SubmitPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A user's own sbatch script: how to submit it, and which jobs and logs it makes. */
final class UserSbatchScript {
  private static final Pattern FIELD = Pattern.compile("%(\\d{0,2})(.)");
  private static final Pattern SHELL = Pattern.compile("#!.*[/ ](ba|da|k|z)?sh\\b.*");

  /** What Slurm puts for {@code %a} in a job that is not in an array. */
  private static final String NO_INDEX = "4294967294";

  /** Holds the name of the user's file, which is the job's name unless the script gives one. */
  static final String NAME_FILE = "script-name";

  static final String FOLDER_FILE = "script-folder";

  private static final int MOST_JOBS = 100_000;

  private final Site site;
  private final String fileName;
  private final String folder;
  private final String jobName;
  private final String directory;
  private final List<String> lines;
  private final Map<String, String> options = new LinkedHashMap<>();
  private final List<Integer> indexes;
  private int firstCommand;

  /** The script's relative paths start in {@code folder}. */
  UserSbatchScript(
      Site site, String jobName, String directory, String text, String fileName, String folder) {
    this.site = site;
    this.fileName = fileName;
    this.folder = folder;
    this.jobName = jobName;
    this.directory = directory;
    lines = List.of(text.split("\n", -1));
    try {
      // sbatch stops reading at the first line that is neither blank nor a comment.
      while (firstCommand < lines.size() && lines.get(firstCommand).matches("(?s)\\s*(#.*)?")) {
        String line = lines.get(firstCommand++);
        if (line.startsWith("#SBATCH")) {
          options.putAll(Flags.parse(Flags.words(line.substring("#SBATCH".length()))).options());
        }
      }
      indexes = isArray() ? JobId.indexes(option("array"), MOST_JOBS) : List.of(0);
    } catch (IllegalArgumentException bad) {
      throw new RefusedException("The script has a bad #SBATCH line. " + bad.getMessage());
    }
  }

  SubmitPlan plan() {
    if (indexes.size() > MOST_JOBS) {
      throw new RefusedException(
          "The script's array has more than 100,000 jobs, which is the most that Berth follows. Split it.");
    }
    for (String name : List.of("wait", "test-only", "wrap")) {
      if (options.containsKey(name)) {
        throw new RefusedException(
            "The script has #SBATCH --"
                + name
                + ", and Berth needs sbatch to queue it and return."
                + " Remove that line.");
      }
    }
    List<String> words = new ArrayList<>(List.of("sbatch", "--parsable", "--job-name=" + jobName));
    List<String> script = new ArrayList<>(lines);
    for (String stream : List.of("output", "error")) {
      if (!pattern(stream).equals(option(stream)) && options.containsKey(stream)) {
        words.add("--" + stream + "=" + pattern(stream));
      }
      if (isLinked(stream)) {
        script.add(
            firstCommand,
            "ln -sf \"$(readlink /proc/$$/fd/%s)\" %s\"${SLURM_ARRAY_TASK_ID:-0}\" # for Berth"
                .formatted(stream.equals("output") ? 1 : 2, Sh.quote(link(stream))));
      }
    }
    for (String name : List.of("account", "partition", "qos")) {
      if (!options.containsKey(name)) {
        site.profile().setting(name).ifPresent(value -> words.add(Flags.spell(name, value)));
      }
    }
    words.add(directory + "/" + BatchScript.FILE);
    String command =
        "unset SBATCH_{ARRAY_INX,WAIT,OUTPUT,ERROR}\ncd %s && %s"
            .formatted(Sh.quote(folder), Sh.join(words));
    return new SubmitPlan(
        Map.of(
            BatchScript.FILE, String.join("\n", script), NAME_FILE, fileName, FOLDER_FILE, folder),
        command);
  }

  List<ScriptJob> jobs(JobId whole) {
    List<ScriptJob> jobs = new ArrayList<>();
    for (int index : indexes.stream().distinct().sorted().toList()) {
      JobId id = isArray() ? whole.task(index) : whole;
      String stdout = path("output", id);
      String stderr = path("error", id);
      jobs.add(new ScriptJob(index, id.toString(), stdout, stderr.equals(stdout) ? "" : stderr));
    }
    return jobs;
  }

  private boolean isArray() {
    return options.containsKey("array");
  }

  private String option(String name) {
    return options.getOrDefault(name, "");
  }

  // Berth renames the job, and the user's files keep the name that the script gave it.
  private String pattern(String stream) {
    String usual = isArray() ? "slurm-%A_%a.out" : "slurm-%j.out";
    String pattern = options.getOrDefault(stream, stream.equals("output") ? usual : "");
    String name = options.getOrDefault("job-name", fileName).replace("%", "%%");
    return FIELD
        .matcher(pattern)
        .replaceAll(
            field -> Matcher.quoteReplacement(field.group(2).equals("x") ? name : field.group()));
  }

  // Only the running job knows a log name with %N in it, so the job makes a link to its log.
  private boolean isLinked(String stream) {
    return fill(pattern(stream), new JobId("1", "", "")).isEmpty()
        && SHELL.matcher(lines.get(0)).matches();
  }

  private String link(String stream) {
    return directory + "/" + stream + "-";
  }

  private String path(String stream, JobId id) {
    if (isLinked(stream)) {
      return link(stream) + id.index();
    }
    String name = fill(pattern(stream), id).orElse("");
    if (name.isEmpty() || name.equals("/dev/null") || name.equalsIgnoreCase("none")) {
      return "";
    }
    return resolve(options.containsKey("chdir") ? resolve(folder, option("chdir")) : folder, name);
  }

  private static String resolve(String folder, String path) {
    return path.startsWith("/") ? path : folder + "/" + path;
  }

  private Optional<String> fill(String pattern, JobId id) {
    StringBuilder name = new StringBuilder();
    Matcher field = FIELD.matcher(pattern);
    while (field.find()) {
      String value =
          switch (field.group(2)) {
            case "%" -> "%";
            case "u" -> site.user();
            case "A" -> id.job();
            case "a" -> isArray() ? id.tasks() : NO_INDEX;
            case "j" -> isArray() ? null : id.job();
            default -> null;
          };
      if (value == null) {
        return Optional.empty();
      }
      int width =
          "Aaj".contains(field.group(2)) ? Math.min(10, SlurmValues.number(field.group(1), 0)) : 0;
      String padded = "0".repeat(Math.max(0, width - value.length())) + value;
      field.appendReplacement(name, Matcher.quoteReplacement(padded));
    }
    return Optional.of(field.appendTail(name).toString());
  }
}
