package dev.berth;

import static java.util.Objects.requireNonNull;

import dev.berth.internal.json.JobSpecFormat;
import dev.berth.internal.json.JsonText;
import dev.berth.internal.json.PrivateSetters;
import dev.berth.internal.text.Limits;
import dev.berth.internal.text.Quantities;
import dev.berth.internal.text.Words;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A batch job to submit. Immutable: each fluent method returns a copy. */
public final class JobSpec {
  private static final int DEFAULT_ATTEMPTS = 10;
  private static final List<String> SIGNALS = List.of("USR1", "USR2", "TERM", "INT", "HUP", "URG");
  private static final Pattern ADDRESS = Pattern.compile("\\w[\\w.+=-]*(@[\\w.-]+)?");

  static {
    PrivateSetters.ofJobSpec(JobSpec::afterIds);
  }

  private final Resources resources;
  private final Command command;
  private final Settings settings;

  // Held in a final field and changed only before that, so a JobSpec is safe to share.
  private static final class Settings {
    String name = "job";
    @Nullable String key;
    int maxAttempts = 1;
    String warningSignal = "USR2";
    @Nullable Duration warningTime;
    @Nullable String finishedWhen;
    @Nullable String mailOnEnd;
    @Nullable String mailOnFailure;
    @Nullable String logDirectory;
    List<String> after = List.of();
    List<String> afterEnd = List.of();
  }

  private JobSpec(Resources resources, Command command, Settings settings) {
    this.resources = resources;
    this.command = command;
    this.settings = settings;
  }

  /** Returns a job that runs a bash line. */
  public static JobSpec of(Resources resources, String line) {
    return of(resources, Command.shell(line));
  }

  /** Returns a job that runs a command. */
  public static JobSpec of(Resources resources, Command command) {
    return new JobSpec(requireNonNull(resources), withNoTimeout(command), new Settings());
  }

  private static Command withNoTimeout(Command command) {
    if (command.timeout().isPresent()) {
      throw new IllegalArgumentException(
          "A batch job's limit is its Resources.time(...). Take the timeout off the command.");
    }
    return command;
  }

  /**
   * Replaces the resources, as for a {@link Job#retry(java.util.function.UnaryOperator) retry}.
   *
   * @throws IllegalArgumentException if their time limit is no longer than the {@link
   *     #warningTime(Duration) warning time}. Shorten that first.
   */
  public JobSpec resources(Resources resources) {
    JobSpec next = new JobSpec(requireNonNull(resources), command, settings);
    return warningTime().map(next::warningTime).orElse(next);
  }

  /** Returns the resources. */
  public Resources resources() {
    return resources;
  }

  /** Replaces the command, which must have no {@link Command#timeout(Duration) timeout}. */
  public JobSpec command(Command command) {
    return new JobSpec(resources, withNoTimeout(command), settings);
  }

  /** Returns the command. */
  public Command command() {
    return command;
  }

  /** Sets the name. The scheduler sees its letters and digits, followed by the job's id. */
  public JobSpec name(String name) {
    return with(next -> next.name = Words.label("name", name));
  }

  /** Returns the name; by default {@code job}. */
  public String name() {
    return settings.name;
  }

  /**
   * Makes submitting repeatable: from any program, the same key gives the same job, whatever else
   * the spec says, until that job is deleted.
   */
  public JobSpec key(String key) {
    return with(next -> next.key = Words.label("key", key));
  }

  /** Returns the key. */
  public Optional<String> key() {
    return Optional.ofNullable(settings.key);
  }

  /** Like {@link #resumable(int)}, with 10 attempts at most. */
  public JobSpec resumable() {
    return resumable(DEFAULT_ATTEMPTS);
  }

  /**
   * Runs the command again after preemption, node failure or the time limit, with no client
   * connected. The command finds a lasting folder in {@code BERTH_CHECKPOINT_DIR} and its attempt's
   * number in {@code BERTH_ATTEMPT}. Ahead of the time limit, a signal goes to those of its
   * processes that handle it: they should save their state, then exit with any code but 0 or just
   * carry on. Their exit code 0 means finished, unless {@link #finishedWhen(String)} says
   * otherwise. A failure with no signal before it is not retried.
   */
  public JobSpec resumable(int maxAttempts) {
    if (maxAttempts < 2) {
      throw new IllegalArgumentException(
          "A resumable job needs 2 attempts or more, not " + maxAttempts + ".");
    }
    return with(next -> next.maxAttempts = maxAttempts);
  }

  /** Returns how often the command may be started: 1 unless the job is resumable. */
  public int maxAttempts() {
    return settings.maxAttempts;
  }

  /** Sets the signal that warns a resumable job: USR1, USR2, TERM, INT, HUP or URG. */
  public JobSpec warningSignal(String signal) {
    String bare =
        Limits.word("The signal", signal).strip().toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
    if (!SIGNALS.contains(bare)) {
      throw new IllegalArgumentException(
          "\"" + signal + "\" is not a signal that can warn a job. Use one of " + SIGNALS + ".");
    }
    return with(next -> next.warningSignal = bare);
  }

  /** Returns the signal that warns a resumable job; by default {@code USR2}. */
  public String warningSignal() {
    return settings.warningSignal;
  }

  /** Sets how long before its time limit a resumable job is warned. */
  public JobSpec warningTime(Duration ahead) {
    Duration limit = resources.time().orElse(Quantities.LONGEST);
    if (ahead.toSeconds() < 1 || ahead.compareTo(limit) >= 0) {
      throw new IllegalArgumentException(
          "The warning must come at least a second before the time limit, and after the start; %s does not."
              .formatted(ahead));
    }
    return with(next -> next.warningTime = ahead);
  }

  /**
   * Returns how long before the time limit the warning comes. If empty, it is 2 minutes, or a third
   * of a shorter time limit.
   */
  public Optional<Duration> warningTime() {
    return Optional.ofNullable(settings.warningTime);
  }

  /**
   * Names a file or folder that the command creates only when all its work is done. This is for a
   * resumable job whose program also exits with 0 after it has saved a checkpoint. After a warning,
   * exit code 0 then means finished only if the path exists, and otherwise the job runs again. The
   * path may start with {@code $BERTH_CHECKPOINT_DIR} or {@code $BERTH_OUTPUT_DIR}, and expands
   * like {@link Command#directory(String)}. A relative one starts in the command's directory.
   */
  public JobSpec finishedWhen(String path) {
    return with(next -> next.finishedWhen = Words.label("path for finishedWhen", path));
  }

  /** Returns the path that shows the job to be finished, as it was given. */
  public Optional<String> finishedWhen() {
    return Optional.ofNullable(settings.finishedWhen);
  }

  /** Has the scheduler send mail when the job ends, however it ends. */
  public JobSpec mailOnEnd(String address) {
    return with(next -> next.mailOnEnd = address(address, settings.mailOnFailure));
  }

  /** Returns the address that gets mail when the job ends. */
  public Optional<String> mailOnEnd() {
    return Optional.ofNullable(settings.mailOnEnd);
  }

  /** Has the scheduler send mail when the job fails. */
  public JobSpec mailOnFailure(String address) {
    return with(next -> next.mailOnFailure = address(address, settings.mailOnEnd));
  }

  /** Returns the address that gets mail when the job fails. */
  public Optional<String> mailOnFailure() {
    return Optional.ofNullable(settings.mailOnFailure);
  }

  /**
   * Keeps the logs in a folder on the shared file system, as {@code NAME.ID.out} and {@code .err},
   * rather than in the run directory. The folder is made if need be.
   */
  public JobSpec logDirectory(String path) {
    return with(next -> next.logDirectory = Words.label("log folder", path));
  }

  /** Returns the log folder, as it was given. */
  public Optional<String> logDirectory() {
    return Optional.ofNullable(settings.logDirectory);
  }

  /**
   * Starts only after these jobs have succeeded, with no client connected. If one of them ends in
   * any other way, this job is {@code CANCELLED}.
   */
  public JobSpec after(Job job, Job... more) {
    return after(List.of(job)).after(List.of(more));
  }

  /** Like {@link #after(Job, Job...)}, for a list such as a sweep's jobs. */
  public JobSpec after(Collection<? extends Job> jobs) {
    return with(next -> next.after = plus(settings.after, jobs.stream().map(Job::id)));
  }

  /**
   * Like {@link #after(Job, Job...)}, for all of a sweep's points. A point that was retried before
   * this job is submitted counts by its latest retry. The sweep must not {@link Sweep#needsClient()
   * need a client} by then.
   */
  public JobSpec after(Sweep sweep) {
    return with(next -> next.after = plus(settings.after, Stream.of(sweep.id())));
  }

  /** Returns the ids of the jobs and sweeps that must succeed first. */
  public List<String> after() {
    return settings.after;
  }

  /** Starts only after these jobs have ended, in whatever way, with no client connected. */
  public JobSpec afterEnd(Job job, Job... more) {
    return afterEnd(List.of(job)).afterEnd(List.of(more));
  }

  /** Like {@link #afterEnd(Job, Job...)}, for a list such as a script's jobs. */
  public JobSpec afterEnd(Collection<? extends Job> jobs) {
    return with(next -> next.afterEnd = plus(settings.afterEnd, jobs.stream().map(Job::id)));
  }

  /** Like {@link #after(Sweep)}, however the points end. */
  public JobSpec afterEnd(Sweep sweep) {
    return with(next -> next.afterEnd = plus(settings.afterEnd, Stream.of(sweep.id())));
  }

  /** Returns the ids of the jobs and sweeps that must end first. */
  public List<String> afterEnd() {
    return settings.afterEnd;
  }

  /**
   * Returns this as a JSON object with a format version. {@link #fromJson} reads it back as an
   * equal spec, unless it has secrets: see {@link Command#toJson()}.
   *
   * @throws IllegalStateException if a layer of the command's environment has no JSON format
   */
  public String toJson() {
    return JsonText.write(JobSpecFormat.write(this));
  }

  /**
   * Reads what {@link #toJson()} or a person wrote, and touches no file. A spec runs any command
   * and may name any folder of this machine, so read only JSON from a source that you trust.
   *
   * @throws IllegalArgumentException for bad JSON, a newer format, or a field that is unknown or
   *     that its fluent method refuses. The message names the field.
   */
  public static JobSpec fromJson(String json) {
    return JobSpecFormat.read(JsonText.read(json));
  }

  private JobSpec afterIds(List<String> succeeded, List<String> ended) {
    return with(
        next -> {
          next.after = plus(settings.after, succeeded.stream());
          next.afterEnd = plus(settings.afterEnd, ended.stream());
        });
  }

  private static List<String> plus(List<String> ids, Stream<String> more) {
    return Stream.concat(ids.stream(), more).distinct().toList();
  }

  private static String address(String address, @Nullable String other) {
    if (!ADDRESS.matcher(Limits.word("The mail address", address)).matches()) {
      throw new IllegalArgumentException(
          "\"" + address + "\" is not a mail address. Give one, such as name@example.org.");
    }
    if (other != null && !other.equals(address)) {
      throw new IllegalArgumentException(
          "A job has one mail address, and this one has " + other + " already.");
    }
    return address;
  }

  private JobSpec with(Consumer<Settings> change) {
    Settings next = new Settings();
    next.name = settings.name;
    next.key = settings.key;
    next.maxAttempts = settings.maxAttempts;
    next.warningSignal = settings.warningSignal;
    next.warningTime = settings.warningTime;
    next.finishedWhen = settings.finishedWhen;
    next.mailOnEnd = settings.mailOnEnd;
    next.mailOnFailure = settings.mailOnFailure;
    next.logDirectory = settings.logDirectory;
    next.after = settings.after;
    next.afterEnd = settings.afterEnd;
    change.accept(next);
    return new JobSpec(resources, command, next);
  }

  private List<Object> parts() {
    return List.of(
        resources,
        command,
        name(),
        key(),
        maxAttempts(),
        warningSignal(),
        warningTime(),
        finishedWhen(),
        mailOnEnd(),
        mailOnFailure(),
        logDirectory(),
        after(),
        afterEnd());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof JobSpec spec && parts().equals(spec.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }

  @Override
  public String toString() {
    return name() + (maxAttempts() > 1 ? " (resumable)" : "") + " on " + resources + ": " + command;
  }
}
