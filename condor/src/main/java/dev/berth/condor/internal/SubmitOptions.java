package dev.berth.condor.internal;

import dev.berth.Profile;
import dev.berth.RefusedException;
import dev.berth.Resources;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** The raw submit commands and attributes of one job, from the profile and the request together. */
final class SubmitOptions {
  private static final Pattern KEY = Pattern.compile("\\+?[A-Za-z_][A-Za-z0-9_]*");
  private static final Set<String> COMBINED = Set.of("requirements", "rank", "periodic_remove");
  private static final Pattern RESERVED =
      Pattern.compile(
          "executable|arguments|args|initial_?dir|iwd|input|output|error|log|dagman_log|queue"
              + "|should_transfer_files|transfer_executable|on_exit_remove|max_retries|retry_until"
              + "|success_exit_code|checkpoint_exit_code|max_materialize|max_idle|batch_name"
              + "|kill_sig|\\+berth.*|\\+requirements|\\+periodicremove|\\+onexitremove");

  private final Map<String, String> single = new LinkedHashMap<>();
  private final Map<String, Set<String>> combined = new HashMap<>();
  private final Set<String> ofRequest = new HashSet<>();

  SubmitOptions(Profile profile, Resources resources) {
    Map<String, String> everyJob = profile.settingsUnder("options.condor");
    everyJob.forEach(this::add);
    if (resources.gpus() > 0) {
      profile.settingsUnder("condor.gpuOptions").forEach(this::add);
    }
    // The request repeats the profile's options, which must not undo those for GPU jobs.
    resources.options(CondorScheduler.NAME).entrySet().stream()
        .filter(option -> !option.getValue().equals(everyJob.get(option.getKey())))
        .forEach(
            option -> {
              add(option.getKey(), option.getValue());
              ofRequest.add(checked(option.getKey()).toLowerCase(Locale.ROOT));
            });
  }

  /** Returns a key as a submit file spells it, unless it is malformed or Berth's own. */
  static String checked(String written) {
    String key = written.replaceFirst("(?i)^my\\.", "+");
    if (!KEY.matcher(key).matches()) {
      throw new RefusedException(
          "\"%s\" is not an HTCondor option. Name a submit command such as request_disk, or an attribute such as +Group."
              .formatted(written));
    }
    if (RESERVED.matcher(key.toLowerCase(Locale.ROOT)).matches()) {
      throw new RefusedException(
          "Berth needs the HTCondor option \"%s\" for itself. Leave it out, or hand a whole submit file to submitScript(...)."
              .formatted(written));
    }
    return key;
  }

  private void add(String written, String value) {
    String key = checked(written);
    String lower = key.toLowerCase(Locale.ROOT);
    if (!COMBINED.contains(lower)) {
      single.remove(key);
      single.put(key, key.startsWith("+") ? ClassAdSyntax.attributeValue(value) : orTrue(value));
    } else if (!value.isBlank()) {
      combined.computeIfAbsent(lower, unused -> new LinkedHashSet<>()).add(value.strip());
    }
  }

  private static String orTrue(String value) {
    return value.isEmpty() ? "true" : value;
  }

  /**
   * Returns every expression given for {@code requirements}, {@code rank} or {@code
   * periodic_remove}.
   */
  List<String> expressions(String key) {
    return List.copyOf(combined.getOrDefault(key, Set.of()));
  }

  /** Returns the value of an option that is not combined. */
  Optional<String> value(String key) {
    return single.entrySet().stream()
        .filter(option -> option.getKey().equalsIgnoreCase(key))
        .map(Map.Entry::getValue)
        .reduce((earlier, later) -> later);
  }

  /** Tells whether the request itself sets an option, and not the profile. */
  boolean isOfRequest(String key) {
    return ofRequest.contains(key.toLowerCase(Locale.ROOT));
  }

  /** Writes all other options. */
  void writeTo(SubmitFile file) {
    single.forEach(file::set);
  }

  /** Writes the attributes and accounting options, without which a site may refuse any job. */
  void writeIdentityTo(SubmitFile file) {
    single.forEach(
        (key, value) -> {
          if (key.startsWith("+") || key.toLowerCase(Locale.ROOT).startsWith("accounting_group")) {
            file.set(key, value);
          }
        });
  }
}
