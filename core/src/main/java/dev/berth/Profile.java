package dev.berth;

import dev.berth.internal.profile.ProfileFile;
import dev.berth.internal.profile.ProfileKey;
import dev.berth.internal.profile.ProfileKeys;
import dev.berth.internal.profile.ProfileLayers;
import dev.berth.internal.text.Quantities;
import dev.berth.internal.text.Words;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;

/**
 * How to reach a cluster, and that site's rules: plain data under dotted keys such as {@code
 * limits.batchTime}. It never holds a password. Immutable: each fluent method returns a copy.
 *
 * <p>An unknown key, a bad value, or a getter of the wrong type is an {@link
 * IllegalArgumentException}. The getters return a key's default where it has one and is not set.
 * Keys under {@code schedulers} belong to added schedulers: they are text here, and are checked on
 * connecting.
 */
public final class Profile {
  private final String name;

  /** A key that is not a list has one item. */
  private final Map<String, List<String>> settings;

  private Profile(String name, Map<String, List<String>> settings) {
    this.name = name;
    this.settings = settings;
  }

  /**
   * Returns this machine, with plain processes and no scheduler. For a program that runs on a login
   * node, add {@code .scheduler("slurm")}.
   */
  public static Profile local() {
    return new Profile("local", Map.of()).scheduler("direct");
  }

  /**
   * Returns a cluster whose login node is {@code host}, as {@code ssh} takes it: a name, an alias
   * or {@code user@host}. Slurm or HTCondor is detected.
   */
  public static Profile ssh(String host) {
    return new Profile(host, Map.of()).with("hosts", host);
  }

  /**
   * Returns a profile from the user's {@code profiles.json}, laid over the built-in sites: {@code
   * local}, {@code fir}, {@code nibi}, {@code rorqual}, {@code narval}, {@code eth-tik} and {@code
   * utcs}. The file is read on every call, from the folder that the system property {@code
   * berth.configDir} or the variable {@code BERTH_CONFIG_DIR} names, or else from {@code berth} in
   * the system's config folder. It need not exist.
   *
   * @throws IllegalArgumentException if there is no such profile
   * @throws ClusterException if the file is wrong, with its line
   */
  public static Profile named(String name) {
    Path file = ProfileFile.usersPath(System::getProperty, System::getenv);
    return new Profile(name, ProfileLayers.settings(ProfileFile.readIfThere(file), name));
  }

  /**
   * Like {@link #named}, with this file in place of the user's.
   *
   * @throws IllegalArgumentException if there is no such file or profile
   * @throws ClusterException if the file is wrong, with its line
   */
  public static Profile load(Path file, String name) {
    return new Profile(name, ProfileLayers.settings(ProfileFile.read(file), name));
  }

  /** Returns the name that messages use: the profile's own, or the host given to {@link #ssh}. */
  public String name() {
    return name;
  }

  /** Sets the user to log in as. */
  public Profile user(String user) {
    return with("user", user);
  }

  /** Sets the account that jobs are charged to, unless they name their own. */
  public Profile account(String account) {
    return with("account", account);
  }

  /** Names the scheduler: {@code slurm}, {@code condor}, or {@code direct} for plain processes. */
  public Profile scheduler(String scheduler) {
    return with("scheduler", scheduler);
  }

  /** Reads this file in place of {@code ~/.ssh/config}. */
  public Profile sshConfig(Path file) {
    return with("sshConfig", file.toAbsolutePath().toString());
  }

  /**
   * Sets the folder for Berth's files, which login and compute nodes must share. The default is
   * {@code ~/.berth}. A leading {@code ~}, {@code $USER}, {@code $HOME} and {@code $SCRATCH}
   * expand.
   */
  public Profile workDir(String path) {
    return with("workDir", path);
  }

  /** Sets how long an unused allocation lasts before it releases itself: 30 minutes by default. */
  public Profile idleTimeout(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("The idle timeout must be 1s or more.");
    }
    return with("idleTimeout", Quantities.text(timeout));
  }

  /** Returns the user's name, if the profile sets one. Other keys have {@link #setting}. */
  public Optional<String> user() {
    return setting("user");
  }

  /** Returns the account that jobs are charged to, if the profile sets one. */
  public Optional<String> account() {
    return setting("account");
  }

  /** Returns the scheduler's name, unless it is left to be detected. */
  public Optional<String> scheduler() {
    return setting("scheduler");
  }

  /** Returns the folder for Berth's files, as it was written. */
  public String workDir() {
    return setting("workDir").orElseThrow();
  }

  /** Returns how long an unused allocation lasts. */
  public Duration idleTimeout() {
    return settingDuration("idleTimeout").orElseThrow();
  }

  /** Sets any key. Numbers, flags and times are written as text: {@code "5"}, {@code "12h"}. */
  public Profile with(String key, String value) {
    ProfileKeys.find(key).validate(key, value);
    return put(key, List.of(value));
  }

  /** Sets a key that holds a list, in place of the whole list it had. */
  public Profile with(String key, List<String> values) {
    ProfileKey row = row(key, ProfileKey.Type.LIST);
    List<String> items = List.copyOf(values);
    items.forEach(item -> row.validate(key, item));
    return items.isEmpty() ? without(key) : put(key, items);
  }

  /** Removes a key, so that its default applies, or a whole group such as {@code limits}. */
  public Profile without(String key) {
    // Dots inside an option's name, as in MY.Group, do not form a group.
    boolean group = ProfileKeys.isGroup(key);
    if (!group) {
      ProfileKeys.find(key);
    }
    Map<String, List<String>> copy = new LinkedHashMap<>(settings);
    copy.keySet().removeIf(held -> held.equals(key) || (group && held.startsWith(key + ".")));
    return new Profile(name, copy);
  }

  /** Returns a key's value as text. Lists have {@link #settingList}. */
  public Optional<String> setting(String key) {
    ProfileKey row = ProfileKeys.find(key);
    if (row.type() == ProfileKey.Type.LIST) {
      throw new IllegalArgumentException("Profile key \"" + key + "\" is a list: use settingList.");
    }
    return values(key, row).stream().findFirst();
  }

  /** Returns a list, which is empty if the key is not set. */
  public List<String> settingList(String key) {
    return values(key, row(key, ProfileKey.Type.LIST));
  }

  /**
   * Returns the keys that are set under a prefix such as {@code env} or {@code options.slurm},
   * without the prefix, in the order they were set. A list's items are joined with commas.
   */
  public Map<String, String> settingsUnder(String prefix) {
    String start = prefix + ".";
    Map<String, String> found = new LinkedHashMap<>();
    settings.forEach(
        (key, values) -> {
          if (key.startsWith(start)) {
            found.put(key.substring(start.length()), String.join(",", values));
          }
        });
    return Collections.unmodifiableMap(found);
  }

  /** Returns a length of time. */
  public Optional<Duration> settingDuration(String key) {
    return values(key, row(key, ProfileKey.Type.DURATION)).stream()
        .findFirst()
        .map(Quantities::duration);
  }

  /** Returns a whole number. */
  public OptionalInt settingInt(String key) {
    return values(key, row(key, ProfileKey.Type.NUMBER)).stream()
        .mapToInt(Integer::parseInt)
        .findFirst();
  }

  /** Returns a flag, which is false if it is not set and has no default. */
  public boolean settingFlag(String key) {
    return values(key, row(key, ProfileKey.Type.FLAG)).contains("true");
  }

  private List<String> values(String key, ProfileKey row) {
    String fallback = row.fallback();
    return settings.getOrDefault(key, fallback == null ? List.of() : List.of(fallback));
  }

  private static ProfileKey row(String key, ProfileKey.Type expected) {
    ProfileKey row = ProfileKeys.find(key);
    if (row.type() != expected) {
      String types = "a " + row.type() + " value, not a " + expected;
      throw new IllegalArgumentException(
          "Profile key \"" + key + "\" holds " + types.toLowerCase(Locale.ROOT) + ".");
    }
    return row;
  }

  private Profile put(String key, List<String> values) {
    Map<String, List<String>> copy = new LinkedHashMap<>(settings);
    copy.put(key, values);
    return new Profile(name, copy);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Profile that
        && name.equals(that.name)
        && settings.equals(that.settings);
  }

  @Override
  public int hashCode() {
    return 31 * name.hashCode() + settings.hashCode();
  }

  /** Lists the keys that are set. Variables may hold tokens, so their values are left out. */
  @Override
  public String toString() {
    StringJoiner text = new StringJoiner("\n  ").add("Profile " + name);
    settings.forEach(
        (key, values) -> {
          boolean variable = key.startsWith("env.") || key.startsWith("loginEnv.");
          String separator = key.equals("notes") ? "\n          " : ", ";
          text.add(key + " = " + (variable ? "(set)" : String.join(separator, values)));
        });
    return Words.withoutUrlSecrets(text.toString());
  }
}
