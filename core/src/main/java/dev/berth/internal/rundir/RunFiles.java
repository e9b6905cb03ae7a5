package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Command;
import dev.berth.JobSpec;
import dev.berth.internal.environment.CommandScript;
import dev.berth.internal.text.Limits;
import dev.berth.internal.transport.PathTemplate;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.TarOutput;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The files that a new folder on the cluster starts with. */
public final class RunFiles {
  private static final String WRAPPER = Scripts.load("wrapper/wrapper.sh").text();
  private static final String WARN = Scripts.load("wrapper/warn.sh").text();

  private static final String OWN_CHECKPOINT = Scripts.code("rundir/own-checkpoint.sh");
  private static final String RETRY_OF = "retry-of";

  private static final int MOST_BYTES = 512 << 20;

  private static final Pattern IN_JOB_FOLDER =
      Pattern.compile("\\$\\{?BERTH_(CHECKPOINT|OUTPUT)_DIR}?(/.+)");
  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\{?(?!(USER|HOME|SCRATCH)\\b)[A-Za-z_]\\w*}?");

  private static final Pattern SECRET =
      Pattern.compile("export (\\w+)=([^'\n]++|'[^']*+(?:'\\\\''[^']*+)*+')\n");

  /** Defines what the lines of {@link #inputChecks} call. */
  public static final String REQUIRE = Scripts.code("rundir/inputs.sh");

  private final Map<String, byte[]> files = new LinkedHashMap<>();
  private long size;

  public RunFiles add(String name, String text) {
    put(name, text.getBytes(UTF_8));
    return this;
  }

  private void put(String name, byte[] content) {
    size += content.length;
    Limits.check(
        "What is submitted, with all commands and their input,",
        size,
        MOST_BYTES,
        "Upload what the points share as a file, or split the sweep.");
    files.put(name, content);
  }

  public RunFiles addAll(RunFiles more) {
    return addAll("", more);
  }

  /** Adds files under {@code prefix}, which ends with a slash. */
  public RunFiles addAll(String prefix, RunFiles more) {
    more.files.forEach((name, bytes) -> put(prefix + name, bytes));
    return this;
  }

  public RunFiles addWrapper(RunSpec run) {
    return addWrapper(run.shapes());
  }

  public RunFiles addWrapper(List<JobShape> shapes) {
    if (shapes.stream().anyMatch(shape -> shape.resume().isPresent())) {
      add("warn.sh", WARN);
    }
    return add("wrapper.sh", WRAPPER);
  }

  /** Adds a single batch job's command. {@code retryOf} is the job whose checkpoint it gets. */
  public RunFiles addCommand(
      Site site, JobSpec given, SyncedCode code, String folder, Optional<String> retryOf) {
    JobSpec job = given.command(code.applyTo(given.command()));
    String checkpoints = folder + "/checkpoint";
    String output = folder + "/output";
    String checks = inputChecks(folder, job);
    String folders =
        """
        export BERTH_CHECKPOINT_DIR=%s
        export BERTH_OUTPUT_DIR=%s
        export BERTH_METRICS=%s
        %smkdir -p "$BERTH_CHECKPOINT_DIR" "$BERTH_OUTPUT_DIR" || exit
        """
            .formatted(
                Sh.quote(checkpoints),
                Sh.quote(output),
                Sh.quote(folder + "/" + MetricsStore.FILE),
                retryOf.isPresent() ? OWN_CHECKPOINT : "");
    retryOf.ifPresent(id -> add(RETRY_OF, id + "\n"));
    String start = folders + (checks.isEmpty() ? "" : REQUIRE + checks);
    add("command.sh", start + CommandScript.render(site, job.command()));
    return addInputs("", site, job, checkpoints, output);
  }

  boolean inheritsCheckpoint() {
    return files.containsKey(RETRY_OF);
  }

  /** Adds what the wrapper reads of a job, under {@code prefix}, which is empty or ends in /. */
  public RunFiles addInputs(
      String prefix, Site site, JobSpec job, String checkpoints, String output) {
    Command command = job.command();
    if (job.finishedWhen().isPresent()) {
      add(prefix + "finished-when", site.expand(finishedWhen(job, checkpoints, output)));
    }
    if (!command.secretEnv().isEmpty()) {
      add(prefix + "secrets", secrets(command));
    }
    command.stdin().ifPresent(bytes -> put(prefix + "stdin", bytes));
    return this;
  }

  /** Resolves the path of {@link JobSpec#finishedWhen(String)}. */
  private static String finishedWhen(JobSpec job, String checkpoints, String output) {
    if (job.maxAttempts() == 1) {
      throw new IllegalArgumentException(
          "Only a resumable job runs again. Add resumable(), or leave out finishedWhen(...).");
    }
    String given = job.finishedWhen().orElseThrow();
    Matcher inFolder = IN_JOB_FOLDER.matcher(given);
    if (inFolder.matches()) {
      String folder = inFolder.group(1).equals("OUTPUT") ? output : checkpoints;
      return folder + withNoVariable(inFolder.group(2));
    }
    boolean relative = PathTemplate.isRelative(withNoVariable(given));
    return relative ? job.command().directory().orElse(".") + "/" + given : given;
  }

  // An unexpanded variable would name a file that never appears, and use up all attempts.
  private static String withNoVariable(String path) {
    Matcher variable = VARIABLE.matcher(path);
    if (variable.find()) {
      throw new IllegalArgumentException(
          "finishedWhen(...) cannot expand %s. Name a file under $BERTH_CHECKPOINT_DIR or $BERTH_OUTPUT_DIR, or write the path out."
              .formatted(variable.group()));
    }
    return path;
  }

  /** Returns lines that fail the job if a file of {@link #addInputs} has gone from the folder. */
  public static String inputChecks(String folder, JobSpec job) {
    List<String> names = new ArrayList<>();
    job.finishedWhen().ifPresent(path -> names.add("finished-when"));
    job.command().stdin().ifPresent(bytes -> names.add("stdin"));
    if (!job.command().secretEnv().isEmpty()) {
      names.add("secrets");
    }
    return names.stream()
        .map(name -> "berth_require " + Sh.quote(folder + "/" + name) + "\n")
        .collect(Collectors.joining());
  }

  /** Returns the lines that export a command's secrets. */
  public static String secrets(Command command) {
    StringBuilder lines = new StringBuilder();
    command
        .secretEnv()
        .forEach((name, value) -> lines.append("export " + name + "=" + Sh.quote(value) + "\n"));
    return lines.toString();
  }

  /** Reads what {@link #secrets} wrote. A line that is cut short is left out. */
  public static Map<String, String> readSecrets(String text) {
    Map<String, String> secrets = new LinkedHashMap<>();
    Matcher line = SECRET.matcher(text);
    for (int at = 0; line.region(at, text.length()).lookingAt(); at = line.end()) {
      String word = line.group(2);
      secrets.put(
          line.group(1),
          word.startsWith("'") ? word.substring(1, word.length() - 1).replace("'\\''", "'") : word);
    }
    return secrets;
  }

  /** Returns each file's text, with a note in place of secrets and input. */
  public Map<String, String> shown() {
    Map<String, String> texts = new LinkedHashMap<>();
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      boolean hidden = file.getKey().matches("(.*/)?(secrets|stdin)");
      texts.put(file.getKey(), hidden ? "(not shown)\n" : new String(file.getValue(), UTF_8));
    }
    return texts;
  }

  /** Returns an archive of a folder with the last name of {@code path}, for {@code unpack.sh}. */
  public byte[] archive(String path) {
    String folder = path.substring(path.lastIndexOf('/') + 1);
    return TarOutput.toBytes(
        tar -> {
          tar.directory(folder, 0700);
          for (Map.Entry<String, byte[]> file : files.entrySet()) {
            int mode = file.getKey().endsWith(".sh") ? 0700 : 0600;
            tar.file(folder + "/" + file.getKey(), mode, file.getValue());
          }
        });
  }
}
