package dev.berth.spi;

import dev.berth.Profile;
import dev.berth.internal.profile.ProfileKey;
import dev.berth.internal.profile.ProfileKeys;
import dev.berth.internal.text.Quantities;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A profile key that a scheduler declares in {@link Scheduler#profileKeys()}, named like {@code
 * schedulers.pbs.queue}. A profile is made before its scheduler is known, so Berth checks these
 * keys when it connects, ahead of the login. Immutable: each fluent method returns a copy.
 *
 * @param <T> the type of the value
 */
public final class SchedulerKey<T> {
  private final ProfileKey definition;
  private final Function<String, T> parser;

  private SchedulerKey(ProfileKey definition, Function<String, T> parser) {
    if (!ProfileKeys.isSchedulerKey(definition.name())) {
      throw new IllegalArgumentException(
          "A scheduler's key is named like schedulers.pbs.queue, not " + definition.name() + ".");
    }
    this.definition = definition;
    this.parser = parser;
  }

  /** Declares text on one line, which is not empty. */
  public static SchedulerKey<String> text(String name) {
    return new SchedulerKey<>(ProfileKey.text(name), text -> text);
  }

  /** Declares a whole number above zero. */
  public static SchedulerKey<Integer> number(String name) {
    return new SchedulerKey<>(ProfileKey.number(name), Integer::valueOf);
  }

  /** Declares a key that is {@code true} or {@code false}. */
  public static SchedulerKey<Boolean> flag(String name) {
    return new SchedulerKey<>(ProfileKey.flag(name), Boolean::valueOf);
  }

  /** Declares a length of time, such as {@code 90m}. */
  public static SchedulerKey<Duration> duration(String name) {
    return new SchedulerKey<>(ProfileKey.duration(name), Quantities::duration);
  }

  /** Sets the default, written as in a profile. */
  public SchedulerKey<T> orElse(String value) {
    return new SchedulerKey<>(definition.orElse(value), parser);
  }

  /** Refuses a value that fails the test, with the message "It must be {@code expected}". */
  public SchedulerKey<T> check(Predicate<? super T> test, String expected) {
    return new SchedulerKey<>(
        definition.requiring(text -> test.test(parser.apply(text)), expected), parser);
  }

  /** Returns the key's whole name. */
  public String name() {
    return definition.name();
  }

  /**
   * Returns the profile's value, or else the default.
   *
   * @throws IllegalArgumentException if the value is bad
   */
  public Optional<T> read(Profile profile) {
    Optional<String> value =
        profile.setting(name()).or(() -> Optional.ofNullable(definition.fallback()));
    value.ifPresent(text -> definition.validate(name(), text));
    return value.map(parser);
  }
}
