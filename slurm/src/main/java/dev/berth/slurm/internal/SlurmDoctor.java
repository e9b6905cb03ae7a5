package dev.berth.slurm.internal;

import dev.berth.Profile;
import dev.berth.spi.CheckRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks a site's Slurm for {@code Cluster.doctor()}. */
final class SlurmDoctor {
  private static final Pattern VERSION = Pattern.compile("(\\d\\d)\\.(\\d\\d)\\S*");
  private static final int OLDEST = 2011;

  private SlurmDoctor() {}

  static List<CheckRow> of(ToolOutput site, Profile profile) {
    List<String> missing = site.lines("missing");
    if (!missing.isEmpty()) {
      return List.of(
          CheckRow.failed(
              "Slurm",
              "These tools are not on the PATH: " + String.join(", ", missing) + ".",
              "Add their folder to the profile key \"path\", or name another scheduler."));
    }
    List<CheckRow> checks =
        new ArrayList<>(List.of(version(String.join(" ", site.lines("version")))));
    Optional<String> cluster = site.config("ClusterName");
    if (cluster.isEmpty()) {
      checks.add(
          CheckRow.failed(
              "Slurm controller",
              String.join(" ", site.lines("config")),
              "Try again later. If the site needs SLURM_CONF, set the profile key \"loginEnv.SLURM_CONF\"."));
      return checks;
    }
    checks.add(CheckRow.ok("Slurm controller", "Cluster " + cluster.get() + " answers."));
    checks.add(accounting(site));
    account(site, profile).ifPresent(checks::add);
    profile.setting("partition").map(name -> partition(site, name)).ifPresent(checks::add);
    checks.add(CheckRow.ok("Slurm preemption", preemption(site)));
    return checks;
  }

  private static CheckRow version(String text) {
    Matcher version = VERSION.matcher(text);
    if (!version.find()) {
      return CheckRow.warning(
          "Slurm", "sinfo gives no version.", "Run sinfo --version on the login node.");
    }
    return Integer.parseInt(version.group(1) + version.group(2)) < OLDEST
        ? CheckRow.failed(
            "Slurm", "Version " + version.group() + " is too old.", "Berth needs 20.11 or later.")
        : CheckRow.ok("Slurm", "Version " + version.group() + ".");
  }

  private static CheckRow accounting(ToolOutput site) {
    return site.config("AccountingStorageType").orElse("").contains("slurmdbd")
        ? CheckRow.ok("Slurm accounting", "The site keeps records of ended jobs.")
        : CheckRow.warning(
            "Slurm accounting",
            "The site keeps no records. A job that is killed outright while no client watches ends as LOST.",
            "Keep a client connected where the cause of such an ending matters.");
  }

  private static Optional<CheckRow> account(ToolOutput site, Profile profile) {
    String name = "Slurm account";
    List<String> accounts = site.accounts();
    if (accounts.isEmpty()) {
      return site.config("AccountingStorageEnforce").orElse("").contains("associations")
          ? Optional.of(
              CheckRow.warning(
                  name,
                  "Jobs need an account, and sacctmgr lists none for you.",
                  "Ask the site's support for one."))
          : Optional.empty();
    }
    String yours = "Your accounts: " + String.join(", ", accounts) + ".";
    String chosen = profile.setting("account").orElse("");
    // Some sites add _cpu or _gpu to the account that a job names.
    boolean fits =
        chosen.isEmpty()
            || accounts.stream()
                .anyMatch(own -> own.equalsIgnoreCase(chosen) || own.startsWith(chosen + "_"));
    return Optional.of(
        fits
            ? CheckRow.ok(name, yours)
            : CheckRow.failed(name, "The profile's account " + chosen + " is not yours.", yours));
  }

  private static CheckRow partition(ToolOutput site, String chosen) {
    List<String> names = site.partitions().stream().map(row -> row.get(0)).toList();
    return names.containsAll(SlurmValues.items(chosen))
        ? CheckRow.ok("Slurm partition", chosen + " exists.")
        : CheckRow.warning(
            "Slurm partition",
            "sinfo does not list " + chosen + ".",
            "Partitions: " + String.join(", ", names) + ".");
  }

  private static String preemption(ToolOutput site) {
    if (site.config("PreemptMode").orElse("OFF").equals("OFF")) {
      return "Jobs are not preempted.";
    }
    String parameters =
        site.config("PreemptParameters").orElse("") + site.config("SlurmctldParameters").orElse("");
    return parameters.contains("send_user_signal")
        ? "A resumable job gets its warning signal when it is preempted."
        : "Jobs may be preempted with no warning, so save checkpoints as you go.";
  }
}
