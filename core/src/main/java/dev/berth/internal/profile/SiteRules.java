package dev.berth.internal.profile;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Fills a request in from the profile, and refuses one that breaks a rule of the site. */
public final class SiteRules {
  private static final Duration ALLOCATION_TIME = Duration.ofHours(1);
  private static final Pattern MEMORY_OPTION =
      Pattern.compile("(?i)mem(-per-\\w+)?|(\\+|my\\.)?request_?memory");

  private final Profile profile;
  private final boolean interactive;

  private SiteRules(Profile profile, boolean interactive) {
    this.profile = profile;
    this.interactive = interactive;
  }

  /**
   * Returns the request as it goes to the scheduler. Applying it again changes nothing.
   *
   * @throws ClusterException with the rule, the fix and the profile key that overrides the rule
   */
  public static Resources apply(Profile profile, Resources wanted, boolean interactive) {
    SiteRules rules = new SiteRules(profile, interactive);
    Resources request = rules.withOptions(rules.withTime(rules.withNames(wanted)));
    request = rules.withMemory(request);
    rules.checkTime(request);
    rules.checkNodes(request);
    request.gpuModel().ifPresent(rules::checkModel);
    request.partition().ifPresent(rules::checkPartition);
    request.account().ifPresent(rules::checkAccount);
    rules.checkOptions(request);
    return request;
  }

  private Resources withNames(Resources wanted) {
    Resources request = wanted;
    request = orSetting(request.account(), "account").map(request::account).orElse(request);
    request = orSetting(request.partition(), "partition").map(request::partition).orElse(request);
    request = orSetting(request.qos(), "qos").map(request::qos).orElse(request);
    Optional<String> model = orSetting(request.gpuModel(), "gpu.model");
    return model.isPresent() ? request.gpus(request.gpus(), model.get()) : request;
  }

  private Optional<String> orSetting(Optional<String> asked, String key) {
    return asked.or(() -> profile.setting(key));
  }

  private Resources withTime(Resources wanted) {
    if (wanted.time().isPresent()) {
      return wanted;
    }
    if (!interactive) {
      return profile.settingDuration("defaults.time").map(wanted::time).orElse(wanted);
    }
    return wanted.time(
        profile
            .settingDuration(timeKey())
            .filter(limit -> limit.compareTo(ALLOCATION_TIME) < 0)
            .orElse(ALLOCATION_TIME));
  }

  private Resources withOptions(Resources wanted) {
    Resources request = wanted;
    for (Map.Entry<String, String> option : profile.settingsUnder("options").entrySet()) {
      if (!hasOption(wanted, option.getKey())) {
        String[] name = option.getKey().split("\\.", 2);
        request = request.option(name[0], name[1], option.getValue());
      }
    }
    return request;
  }

  private Resources withMemory(Resources wanted) {
    Set<String> schedulers = profile.scheduler().map(Set::of).orElse(wanted.options().keySet());
    boolean namedByOption =
        schedulers.stream()
            .flatMap(name -> wanted.options(name).keySet().stream())
            .anyMatch(key -> MEMORY_OPTION.matcher(undashed(key)).matches());
    return namedByOption || wanted.memoryBytes().isPresent()
        ? wanted
        : profile.setting("defaults.memory").map(wanted::memory).orElse(wanted);
  }

  private String timeKey() {
    return interactive && profile.settingDuration("limits.interactiveTime").isPresent()
        ? "limits.interactiveTime"
        : "limits.batchTime";
  }

  private void checkTime(Resources request) {
    if (request.time().isEmpty()) {
      if (profile.settingFlag("rules.timeRequired")) {
        throw refusal(
            "requires a time limit on every job, and this has none",
            "Add one, such as .time(\"3h\"), or set defaults.time in the profile",
            "rules.timeRequired");
      }
      return;
    }
    Duration time = request.time().get();
    Optional<Duration> limit = profile.settingDuration(timeKey());
    if (limit.isPresent() && time.compareTo(limit.get()) > 0) {
      String kind = interactive ? "interactive" : "batch";
      String rule =
          "allows %s jobs of %s at most, and this asks for %s"
              .formatted(kind, Units.format(limit.get()), Units.format(time));
      throw refusal(rule, timeAdvice(time), timeKey());
    }
  }

  private String timeAdvice(Duration time) {
    Optional<Duration> batch = profile.settingDuration("limits.batchTime");
    if (interactive && batch.map(limit -> time.compareTo(limit) <= 0).orElse(true)) {
      return "Use submit(...)"
          + batch.map(limit -> ", which allows " + Units.format(limit)).orElse("");
    }
    return "Ask for less, and submit a resumable() job to carry on past the limit";
  }

  private void checkNodes(Resources request) {
    int most = profile.settingInt("limits.nodes").orElse(Integer.MAX_VALUE);
    if (request.nodes() > most) {
      throw refusal(
          "allows %s %s a job, and this asks for %s"
              .formatted(most, most == 1 ? "node" : "nodes", request.nodes()),
          "Ask for fewer, or split the work into several jobs",
          "limits.nodes");
    }
  }

  private void checkModel(String model) {
    List<String> models = profile.settingList("gpu.models");
    if (!models.isEmpty() && models.stream().noneMatch(known -> isModel(known, model))) {
      throw refusal(
          "has no GPU model \"" + model + "\"",
          "Ask for " + String.join(" or ", models),
          "gpu.models");
    }
  }

  /** A trailing * matches any suffix, because MIG slices of a GPU have many names. */
  private static boolean isModel(String known, String model) {
    return known.endsWith("*")
        ? model.regionMatches(true, 0, known, 0, known.length() - 1)
        : model.equalsIgnoreCase(known);
  }

  private void checkPartition(String partition) {
    if (profile.settingFlag("rules.noPartition")) {
      throw refusal(
          "chooses the partition itself, and this names \"" + partition + "\"",
          "Leave the partition out",
          "rules.noPartition");
    }
  }

  private void checkAccount(String account) {
    List<String> prefixes = profile.settingList("rules.accountPrefixes");
    if (!prefixes.isEmpty() && prefixes.stream().noneMatch(account::startsWith)) {
      throw refusal(
          "has accounts that start with %s, and this names \"%s\""
              .formatted(String.join(" or ", prefixes), account),
          "Name one of yours, which cluster.doctor() lists",
          "rules.accountPrefixes");
    }
  }

  private void checkOptions(Resources request) {
    List<String> missing =
        profile.settingList("rules.requiredOptions").stream()
            .filter(required -> !hasOption(request, required))
            .toList();
    if (!missing.isEmpty()) {
      String[] first = missing.get(0).split("\\.", 2);
      throw refusal(
          "requires options that this job lacks: " + String.join(", ", missing),
          "Set each in the profile, as options.%s, or on the request, as .option(\"%s\", \"%s\", value)"
              .formatted(missing.get(0), first[0], first[1]),
          "rules.requiredOptions");
    }
  }

  /** Takes an option with its scheduler, like {@code slurm.mail-type}. */
  private static boolean hasOption(Resources request, String option) {
    String[] name = option.split("\\.", 2);
    return request.options(name[0]).keySet().stream()
        .anyMatch(held -> undashed(held).equalsIgnoreCase(undashed(name[1])));
  }

  private static String undashed(String key) {
    return key.startsWith("--") ? key.substring(2) : key;
  }

  private ClusterException refusal(String rule, String advice, String key) {
    return new RefusedException(
        "%s %s. %s. The profile key %s sets this rule."
            .formatted(profile.name(), rule, advice, key));
  }
}
