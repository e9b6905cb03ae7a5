package dev.berth;

import dev.berth.internal.json.JsonText;
import dev.berth.internal.json.ResourcesFormat;
import dev.berth.internal.text.Quantities;
import dev.berth.internal.text.Words;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.StringJoiner;

/**
 * What a job asks for. GPUs, CPUs and memory are per node. What is left unset comes from the
 * profile, or else from the scheduler. Immutable: each fluent method checks its argument, throws
 * {@link IllegalArgumentException} if it is bad, and returns a copy.
 */
public final class Resources {
  private enum Field {
    GPUS,
    MODEL,
    CPUS,
    MEMORY,
    TIME,
    NODES,
    NODE,
    PARTITION,
    QOS,
    CONSTRAINT,
    ACCOUNT
  }

  private static final Resources NONE = new Resources(new EnumMap<>(Field.class), Map.of());

  private final EnumMap<Field, Object> fields;
  private final Map<String, Map<String, String>> options;

  private Resources(EnumMap<Field, Object> fields, Map<String, Map<String, String>> options) {
    this.fields = fields;
    this.options = options;
  }

  /** Returns a request for one node and nothing else. {@code Berth.gpu(n)} is the usual start. */
  public static Resources none() {
    return NONE;
  }

  /** Asks for this many GPUs on each node. It keeps a model set before, unless the count is 0. */
  public Resources gpus(int count) {
    return atLeast(0, "GPUs", count) == 0
        ? without(Field.GPUS).without(Field.MODEL)
        : with(Field.GPUS, count);
  }

  /** Asks for GPUs of one model, as the site spells it, such as {@code a100}. */
  public Resources gpus(int count, String model) {
    return with(Field.MODEL, Words.filled("The GPU model", model).strip()).gpus(count);
  }

  /** Returns the GPUs on each node, or 0. */
  public int gpus() {
    return get(Field.GPUS, Integer.class).orElse(0);
  }

  /** Returns the GPU model, if one is named. */
  public Optional<String> gpuModel() {
    return get(Field.MODEL, String.class);
  }

  /** Asks for this many CPUs on each node. */
  public Resources cpus(int count) {
    return with(Field.CPUS, atLeast(1, "CPUs", count));
  }

  /** Returns the CPUs on each node, if set. */
  public OptionalInt cpus() {
    return get(Field.CPUS, Integer.class).map(OptionalInt::of).orElse(OptionalInt.empty());
  }

  /**
   * Asks for memory on each node, such as {@code 8G}, {@code 100GB} or {@code 1.5 gb}. The unit (B,
   * K, M, G, T or P) is required, and binary however it is spelt.
   */
  public Resources memory(String amount) {
    return with(Field.MEMORY, Quantities.bytes(amount));
  }

  /** Returns the memory on each node, if set. */
  public OptionalLong memoryBytes() {
    return get(Field.MEMORY, Long.class).map(OptionalLong::of).orElse(OptionalLong.empty());
  }

  /**
   * Sets the time limit, such as {@code 90m}, {@code 1h30m}, {@code 1:00:00} or {@code 2-00:00:00}.
   * {@code 90} and {@code 1:30} are ambiguous and refused.
   */
  public Resources time(String limit) {
    return time(Quantities.duration(limit));
  }

  /** Sets the time limit, of a second or more. Slurm rounds it up to whole minutes. */
  public Resources time(Duration limit) {
    if (limit.compareTo(Duration.ofSeconds(1)) < 0 || limit.compareTo(Quantities.LONGEST) > 0) {
      throw new IllegalArgumentException(
          "A time limit must be from 1 second to 100 years, not " + Quantities.text(limit) + ".");
    }
    return with(Field.TIME, limit);
  }

  /** Returns the time limit, if set. */
  public Optional<Duration> time() {
    return get(Field.TIME, Duration.class);
  }

  /** Asks for this many nodes. */
  public Resources nodes(int count) {
    return atLeast(1, "nodes", count) == 1 ? without(Field.NODES) : with(Field.NODES, count);
  }

  /** Returns the number of nodes, 1 by default. */
  public int nodes() {
    return get(Field.NODES, Integer.class).orElse(1);
  }

  /** Asks for the node of this name. */
  public Resources onNode(String name) {
    return with(Field.NODE, Words.filled("The node's name", name).strip());
  }

  /** Returns the name given to {@link #onNode}. */
  public Optional<String> node() {
    return get(Field.NODE, String.class);
  }

  /** Names the partition. */
  public Resources partition(String name) {
    return with(Field.PARTITION, Words.filled("The partition", name).strip());
  }

  /** Returns the partition, if set. */
  public Optional<String> partition() {
    return get(Field.PARTITION, String.class);
  }

  /** Names the quality of service. */
  public Resources qos(String name) {
    return with(Field.QOS, Words.filled("The QOS", name).strip());
  }

  /** Returns the quality of service, if set. */
  public Optional<String> qos() {
    return get(Field.QOS, String.class);
  }

  /** Restricts the nodes, in the scheduler's language: Slurm features or a ClassAd expression. */
  public Resources constraint(String expression) {
    return with(Field.CONSTRAINT, Words.filled("The constraint", expression).strip());
  }

  /** Returns the constraint, if set. */
  public Optional<String> constraint() {
    return get(Field.CONSTRAINT, String.class);
  }

  /** Names the account to charge, in place of the profile's. */
  public Resources account(String name) {
    return with(Field.ACCOUNT, Words.filled("The account", name).strip());
  }

  /** Returns the account, if set. */
  public Optional<String> account() {
    return get(Field.ACCOUNT, String.class);
  }

  /**
   * Adds an option in one scheduler's own words, such as {@code option("slurm", "mail-type",
   * "END")}. The scheduler is {@code slurm} or {@code condor}, and the others ignore the option. An
   * empty value makes a bare flag.
   */
  public Resources option(String scheduler, String key, String value) {
    String owner = Words.filled("The scheduler", scheduler).strip().toLowerCase(Locale.ROOT);
    Map<String, String> own = new LinkedHashMap<>(options(owner));
    own.put(Words.filled("An option's key", key).strip(), Words.oneLine("Option " + key, value));
    Map<String, Map<String, String>> all = new LinkedHashMap<>(options);
    all.put(owner, Collections.unmodifiableMap(own));
    return new Resources(fields, Collections.unmodifiableMap(all));
  }

  /** Returns one scheduler's options, in the order they were first set. */
  public Map<String, String> options(String scheduler) {
    return options.getOrDefault(scheduler.strip().toLowerCase(Locale.ROOT), Map.of());
  }

  /** Returns all options, by scheduler. */
  public Map<String, Map<String, String>> options() {
    return options;
  }

  /** Returns this as a JSON object with a format version, which {@link #fromJson} reads back. */
  public String toJson() {
    return JsonText.write(ResourcesFormat.write(this));
  }

  /**
   * Reads what {@link #toJson()} or a person wrote, such as {@code {"gpus": 1, "time": "2h"}}.
   *
   * @throws IllegalArgumentException for bad JSON, a newer format, or a field that is unknown or
   *     that its fluent method refuses. The message names the field.
   */
  public static Resources fromJson(String json) {
    return ResourcesFormat.read(JsonText.read(json));
  }

  private <T> Optional<T> get(Field field, Class<T> type) {
    return Optional.ofNullable(type.cast(fields.get(field)));
  }

  private Resources with(Field field, Object value) {
    EnumMap<Field, Object> copy = new EnumMap<>(fields);
    copy.put(field, value);
    return new Resources(copy, options);
  }

  private Resources without(Field field) {
    EnumMap<Field, Object> copy = new EnumMap<>(fields);
    copy.remove(field);
    return new Resources(copy, options);
  }

  private static int atLeast(int least, String what, int count) {
    if (count < least) {
      throw new IllegalArgumentException(
          "The number of " + what + " must be " + least + " or more, not " + count + ".");
    }
    return count;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Resources that
        && fields.equals(that.fields)
        && options.equals(that.options);
  }

  @Override
  public int hashCode() {
    return 31 * fields.hashCode() + options.hashCode();
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(", ", "Resources[", "]");
    fields.forEach(
        (field, value) -> text.add(field.name().toLowerCase(Locale.ROOT) + "=" + show(value)));
    options.forEach((scheduler, own) -> text.add(scheduler + "=" + own));
    return text.toString();
  }

  private static String show(Object value) {
    if (value instanceof Long bytes) {
      return ResourcesFormat.exactSize(bytes);
    }
    return value instanceof Duration time ? Quantities.text(time) : value.toString();
  }
}
