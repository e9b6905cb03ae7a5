package dev.berth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.json.CommandFormat;
import dev.berth.internal.json.JsonText;
import dev.berth.internal.json.PrivateSetters;
import dev.berth.internal.text.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What to run. Arguments and variables reach the process byte for byte, as UTF-8. Immutable: each
 * fluent method returns a copy.
 */
public final class Command {
  private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
  private static final int MOST_INPUT = 16 << 20;
  private static final int LONGEST_PATH = 4095;

  /** Linux takes no more than this, and less where the stack is limited. */
  private static final int MOST_IN_ALL = 6 << 20;

  private static final String USE_A_FILE = "Put the text in a file, or pass it on stdin.";

  static {
    PrivateSetters.ofCommand(Command::missingSecret);
  }

  private final List<String> argv;
  private final boolean shell;
  private final Settings settings;

  // Held in a final field and changed only before that, so a Command is safe to share.
  private static final class Settings {
    @Nullable String directory;
    @Nullable Project project;
    Map<String, String> env = Map.of();
    Map<String, String> secretEnv = Map.of();
    // Only the keys count.
    Map<String, String> missingSecrets = Map.of();
    @Nullable Environment environment;
    // One character for each byte, which makes it immutable and comparable.
    @Nullable String stdin;
    @Nullable Duration timeout;
    Copies copies = Copies.ONE;
  }

  private enum Copies {
    ONE,
    EACH_NODE,
    EACH_GPU
  }

  private Command(List<String> argv, boolean shell, Settings settings) {
    this.argv = argv;
    this.shell = shell;
    this.settings = settings;
    long bytes =
        argv.stream().mapToLong(word -> Limits.bytes(word) + 1).sum()
            + bytes(settings.env)
            + bytes(settings.secretEnv);
    Limits.check("The command, with its variables,", bytes, MOST_IN_ALL, USE_A_FILE);
  }

  private static long bytes(Map<String, String> variables) {
    return variables.entrySet().stream()
        .mapToLong(variable -> variable.getKey().length() + Limits.bytes(variable.getValue()) + 2)
        .sum();
  }

  /** Returns a line, or several, for bash to interpret. */
  public static Command shell(String line) {
    if (line.isBlank()) {
      throw new IllegalArgumentException("The command is empty. Give a bash line to run.");
    }
    return new Command(List.of("bash", "-c", text("The command", line)), true, new Settings());
  }

  /**
   * Returns a program and its arguments, which no shell interprets. The first word is all of the
   * program's name, spaces too: for a line such as {@code "python train.py"}, use {@link #shell}.
   */
  public static Command of(String program, String... arguments) {
    List<String> words = new ArrayList<>(List.of(program));
    words.addAll(List.of(arguments));
    return of(words);
  }

  /** Returns a program and its arguments, which no shell interprets. */
  public static Command of(List<String> argv) {
    if (argv.isEmpty() || argv.get(0).isEmpty()) {
      throw new IllegalArgumentException("The command is empty. Name a program to run.");
    }
    argv.forEach(word -> text("An argument", word));
    return new Command(List.copyOf(argv), false, new Settings());
  }

  /**
   * Sets the folder to run in. A leading {@code ~}, {@code $USER}, {@code $HOME} and {@code
   * $SCRATCH} expand. The default is where a login starts: the home folder, or this program's
   * working directory on this machine.
   */
  public Command directory(String path) {
    if (path.isEmpty()) {
      throw new IllegalArgumentException("The directory is empty text. Give a path.");
    }
    Limits.check("The directory", Limits.bytes(path), LONGEST_PATH, "Is it a path?");
    return with(next -> next.directory = text("The directory", path));
  }

  /** Returns the folder to run in, as it was given. */
  public Optional<String> directory() {
    return Optional.ofNullable(settings.directory);
  }

  /**
   * Runs in a snapshot of a project. Each run or submit syncs the project first, and a sweep does
   * so once. A relative {@link #directory(String) directory} starts in the snapshot.
   */
  public Command from(Project project) {
    return with(next -> next.project = Objects.requireNonNull(project, "project"));
  }

  /** Returns the project to run in. */
  public Optional<Project> project() {
    return Optional.ofNullable(settings.project);
  }

  /** Sets a variable. */
  public Command env(String name, String value) {
    return with(
        next -> {
          next.env = plus(settings.env, name, value);
          next.secretEnv = minus(settings.secretEnv, name);
          next.missingSecrets = minus(settings.missingSecrets, name);
        });
  }

  /** Returns the variables that are not secret. */
  public Map<String, String> env() {
    return settings.env;
  }

  /**
   * Sets a variable that stays out of command lines, logs, previews, JSON and submitted scripts. It
   * travels in a file that only the user can read.
   */
  public Command secretEnv(String name, String value) {
    return with(
        next -> {
          next.secretEnv = plus(settings.secretEnv, name, value);
          next.env = minus(settings.env, name);
          next.missingSecrets = minus(settings.missingSecrets, name);
        });
  }

  /** Returns the secret variables. */
  public Map<String, String> secretEnv() {
    return settings.secretEnv;
  }

  /**
   * Returns the names of the secrets that a command {@link #fromJson read from JSON} has no values
   * for. Running or submitting it throws a {@link RefusedException} until {@link #secretEnv(String,
   * String)} has set each of them.
   */
  public List<String> missingSecrets() {
    return List.copyOf(settings.missingSecrets.keySet());
  }

  private Command missingSecret(String name) {
    return with(next -> next.missingSecrets = plus(settings.missingSecrets, name, ""));
  }

  /** Sets the environment to run in. Its first use builds it. */
  public Command in(Environment environment) {
    return with(next -> next.environment = Objects.requireNonNull(environment, "environment"));
  }

  /** Returns the environment to run in. */
  public Optional<Environment> environment() {
    return Optional.ofNullable(settings.environment);
  }

  /** Sets the whole of standard input, as UTF-8. */
  public Command stdin(String input) {
    checkInput(Limits.bytes(input));
    return stdin(input.getBytes(UTF_8));
  }

  /** Sets the whole of standard input: 16 MiB at most. {@link Execution#stdin()} streams more. */
  public Command stdin(byte[] input) {
    checkInput(input.length);
    return with(next -> next.stdin = new String(input, ISO_8859_1));
  }

  private static void checkInput(long bytes) {
    if (bytes > MOST_INPUT) {
      throw new IllegalArgumentException(
          "Fixed input may be 16 MiB at most, and this is %s bytes. Stream it through Execution.stdin(), or upload it as a file."
              .formatted(bytes));
    }
  }

  /** Returns a copy of the fixed standard input. */
  public Optional<byte[]> stdin() {
    return Optional.ofNullable(settings.stdin).map(input -> input.getBytes(ISO_8859_1));
  }

  /**
   * Kills the command after this long, even if the client is gone by then. It is not for batch
   * jobs, whose limit is {@link Resources#time(Duration)}.
   */
  public Command timeout(Duration timeout) {
    if (timeout.toMillis() <= 0) {
      throw new IllegalArgumentException("The timeout must be positive, not " + timeout + ".");
    }
    return with(next -> next.timeout = timeout);
  }

  /** Returns how long the command may run. */
  public Optional<Duration> timeout() {
    return Optional.ofNullable(settings.timeout);
  }

  /**
   * Runs the command once on each node of the job or allocation, and not only on the first. Each
   * copy gets {@code NODE_RANK}, {@code MASTER_ADDR} and a free {@code MASTER_PORT}, which torchrun
   * and Lightning pick up. Input, output and failures are handled as for {@link #onEachGpu()}. Of
   * these two calls, the later one counts.
   */
  public Command onEachNode() {
    return with(next -> next.copies = Copies.EACH_NODE);
  }

  /** Tells whether the command runs once on each node. */
  public boolean isOnEachNode() {
    return settings.copies == Copies.EACH_NODE;
  }

  /**
   * Runs the command once for each GPU, on all nodes, with {@code RANK}, {@code LOCAL_RANK}, {@code
   * WORLD_SIZE}, {@code MASTER_ADDR} and {@code MASTER_PORT}. Every rank sees all GPUs of its node,
   * and gets a copy of the fixed input. Their output is joined in whole lines. The first rank to
   * fail ends the others, and gives the exit code.
   */
  public Command onEachGpu() {
    return with(next -> next.copies = Copies.EACH_GPU);
  }

  /** Tells whether the command runs once for each GPU. */
  public boolean isOnEachGpu() {
    return settings.copies == Copies.EACH_GPU;
  }

  /** Returns the program and its arguments: {@code bash -c LINE} for a shell line. */
  public List<String> argv() {
    return argv;
  }

  /**
   * Returns this as a JSON object with a format version. {@link #fromJson} reads it back as an
   * equal command, unless it has secrets. Of {@link #secretEnv()} only the names are written, and
   * they come back as {@link #missingSecrets()}. A password or token in a URL of the environment is
   * left out, and that environment is then refused until {@link #in} replaces it.
   *
   * @throws IllegalStateException if a layer of the environment has no JSON format
   */
  public String toJson() {
    return JsonText.write(CommandFormat.write(this));
  }

  /**
   * Reads what {@link #toJson()} or a person wrote. As with {@link JobSpec#fromJson}, read only
   * JSON from a source that you trust.
   *
   * @throws IllegalArgumentException for bad JSON, a newer format, or a field that is unknown or
   *     that its fluent method refuses. The message names the field.
   */
  public static Command fromJson(String json) {
    return CommandFormat.read(JsonText.read(json));
  }

  private Command with(Consumer<Settings> change) {
    Settings next = new Settings();
    next.directory = settings.directory;
    next.project = settings.project;
    next.env = settings.env;
    next.secretEnv = settings.secretEnv;
    next.missingSecrets = settings.missingSecrets;
    next.environment = settings.environment;
    next.stdin = settings.stdin;
    next.timeout = settings.timeout;
    next.copies = settings.copies;
    change.accept(next);
    return new Command(argv, shell, next);
  }

  private static Map<String, String> plus(Map<String, String> map, String name, String value) {
    if (!VARIABLE.matcher(Limits.word("A variable's name", name)).matches()) {
      throw new IllegalArgumentException(
          "\"%s\" cannot name a variable. Use letters, digits and _, with no digit first."
              .formatted(name));
    }
    long bytes = name.length() + 1 + Limits.bytes(value);
    Limits.check("The variable " + name + ", with its name,", bytes, Limits.WORD, USE_A_FILE);
    Map<String, String> next = new LinkedHashMap<>(map);
    next.put(name, text("The value of " + name, value));
    return Collections.unmodifiableMap(next);
  }

  private static Map<String, String> minus(Map<String, String> map, String name) {
    Map<String, String> next = new LinkedHashMap<>(map);
    next.remove(name);
    return Collections.unmodifiableMap(next);
  }

  private static String text(String what, String value) {
    Limits.check(what, Limits.bytes(value), Limits.WORD, USE_A_FILE);
    if (value.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          what + " holds a NUL character, which no process can be given. Pass it on stdin.");
    }
    return value;
  }

  private List<Object> parts() {
    return List.of(
        argv,
        directory(),
        project(),
        env(),
        secretEnv(),
        settings.missingSecrets,
        environment(),
        Optional.ofNullable(settings.stdin),
        timeout(),
        settings.copies);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Command command && parts().equals(command.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    env().forEach((name, value) -> text.append(name).append('=').append(value).append(' '));
    secretEnv().keySet().forEach(name -> text.append(name).append("=(secret) "));
    missingSecrets().forEach(name -> text.append(name).append("=(missing secret) "));
    text.append(shell ? argv.get(2) : argv.toString());
    directory().ifPresent(path -> text.append(" in ").append(path));
    project().ifPresent(project -> text.append(" from ").append(project));
    environment().ifPresent(environment -> text.append(" with ").append(environment));
    text.append(isOnEachNode() ? " on each node" : isOnEachGpu() ? " on each GPU" : "");
    return text.toString();
  }
}
