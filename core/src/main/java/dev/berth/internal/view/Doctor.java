package dev.berth.internal.view;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Diagnosis;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.internal.profile.SiteRules;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.CheckRow;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import dev.berth.spi.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks that jobs can run, without submitting one or leaving a file. */
public final class Doctor {
  private static final Script FACTS = Scripts.load("view/doctor.sh");
  private static final List<String> OPTIONAL_TOOLS =
      List.of("python3", "module", "conda", "apptainer", "singularity", "git");
  private static final long LITTLE_SPACE = 1L << 30;
  private static final Duration LARGE_SKEW = Duration.ofMinutes(5);

  private final Shell shell;
  private final Map<String, String> facts = new HashMap<>();

  private Doctor(Shell shell) {
    this.shell = shell;
  }

  /** Runs every check. A failure is a row; only an interrupt throws. */
  public static Diagnosis examine(Shell shell, Scheduler scheduler) {
    Doctor doctor = new Doctor(shell);
    try {
      doctor.gather();
    } catch (ClusterException failure) {
      return failedToConnect(shell.profile(), failure);
    }
    List<CheckRow> rows = new ArrayList<>();
    rows.add(CheckRow.ok("login", shell.user() + " on " + shell.machine()));
    rows.add(doctor.clock());
    rows.addAll(scheduler.diagnose(shell));
    rows.add(doctor.workDir(scheduler));
    shell.profile().setting("scratch").map(doctor::scratch).ifPresent(rows::add);
    rows.add(doctor.tools());
    rows.addAll(ofProfile(shell.profile()));
    return CheckTable.of(rows);
  }

  /** Reports a failed connection, with the checks that need only the profile. */
  public static Diagnosis failedToConnect(Profile profile, ClusterException failure) {
    if (failure instanceof AbortedException && failure.getCause() instanceof InterruptedException) {
      throw failure;
    }
    // Berth's messages give the cause in their first sentence, and the fix after it.
    String[] words = String.valueOf(failure.getMessage()).split("(?<=\\.)\\s+(?=[A-Z])", 2);
    List<CheckRow> rows = new ArrayList<>();
    rows.add(
        CheckRow.failed(
            failure instanceof ConnectionException ? "login" : "set-up",
            words[0],
            words.length > 1 ? words[1] : "Check the profile, and that ssh works in a terminal."));
    rows.addAll(ofProfile(profile));
    return CheckTable.of(rows);
  }

  private static List<CheckRow> ofProfile(Profile profile) {
    List<CheckRow> rows = new ArrayList<>();
    try {
      SiteRules.apply(profile, Resources.none().gpus(1), true);
      profile
          .settingDuration("defaults.time")
          .ifPresent(time -> SiteRules.apply(profile, Resources.none().time(time), false));
      rows.add(CheckRow.ok("profile", profile.name() + " meets the site's rules"));
    } catch (ClusterException refusal) {
      rows.add(
          CheckRow.warning(
              "profile",
              "A request that relies on the profile's defaults is refused",
              String.valueOf(refusal.getMessage())));
    }
    if (profile.settingFlag("nodesOffline")) {
      rows.add(CheckRow.ok("note", "Compute nodes are offline: download data on the login node."));
    }
    profile.settingList("notes").forEach(note -> rows.add(CheckRow.ok("note", note)));
    return rows;
  }

  private void gather() {
    List<String> arguments = new ArrayList<>();
    arguments.add(shell.workDir());
    arguments.add(shell.profile().setting("scratch").map(shell::expand).orElse(""));
    arguments.addAll(OPTIONAL_TOOLS);
    shell
        .run(FACTS.with(arguments))
        .orThrow("Cannot look at " + shell.machine())
        .stdout()
        .lines()
        .map(line -> line.split(" ", 2))
        .filter(words -> words.length == 2)
        .forEach(words -> facts.put(words[0], words[1]));
  }

  private CheckRow clock() {
    long there = Long.parseLong(facts.getOrDefault("clock", "0"));
    Duration skew = Duration.ofSeconds(there - Instant.now().getEpochSecond()).abs();
    return skew.compareTo(LARGE_SKEW) < 0
        ? CheckRow.ok("clock", "agrees with this machine's")
        : CheckRow.warning(
            "clock",
            "differs from this machine's by " + Units.format(skew),
            "Set this machine's clock: job ids and ages come from it.");
  }

  private CheckRow workDir(Scheduler scheduler) {
    String name = "work directory";
    String path = shell.workDir();
    String move = "Set the profile's workDir to a folder of yours that the nodes share.";
    if (facts.containsKey("unwritable")) {
      return CheckRow.failed(name, "cannot write in " + facts.get("unwritable"), move);
    }
    boolean hasOtherNodes = scheduler.telltaleCommand().isPresent();
    if (hasOtherNodes && path.matches("(/tmp|/var/tmp|/dev/shm)(/.*)?")) {
      return CheckRow.warning(name, path + " is usually local to each machine", move);
    }
    if (!facts.containsKey("freeKilobytes")) {
      return CheckRow.ok(name, path + " is writable");
    }
    long free = Long.parseLong(facts.get("freeKilobytes")) * 1024;
    String detail = path + " is writable, with " + Units.formatBytes(free) + " free";
    return free < LITTLE_SPACE
        ? CheckRow.warning(name, detail, "See what takes the space with cluster.storage().")
        : CheckRow.ok(name, detail);
  }

  private CheckRow scratch(String setting) {
    String path = shell.expand(setting);
    return facts.containsKey("noScratch")
        ? CheckRow.warning(
            "scratch", path + " does not exist", "Make it, or correct the profile's scratch.")
        : CheckRow.ok("scratch", path);
  }

  /** Lists the optional tools. The login has already checked those that Berth needs. */
  private CheckRow tools() {
    List<String> found = new ArrayList<>(List.of("bash " + facts.get("bash"), "coreutils", "tar"));
    OPTIONAL_TOOLS.stream().filter(tool -> facts.containsKey("tool." + tool)).forEach(found::add);
    return CheckRow.ok("tools", String.join(", ", found));
  }
}
