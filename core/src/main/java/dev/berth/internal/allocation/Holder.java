package dev.berth.internal.allocation;

import dev.berth.Resources;
import dev.berth.internal.profile.SiteRules;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.Optional;

/** Writes the batch job that holds an allocation. */
final class Holder {
  private static final String HOLDER =
      Scripts.load("command/supervise.sh", "allocation/holder.sh").text();
  private static final String ATTEND = Scripts.load("allocation/attend.sh").text();

  private Holder() {}

  static BatchRequest request(Site site, Resources wanted) {
    JobShape shape = JobShape.plain(SiteRules.apply(site.profile(), wanted, true));
    RunSpec spec =
        RunSpec.single(
            RunSpec.Kind.ALLOCATION,
            "allocation",
            Optional.empty(),
            "holder",
            Optional.empty(),
            shape);
    Duration idle = site.profile().idleTimeout();
    String settings = "berth_run=" + Sh.quote(RunStore.folder(site, spec.id())) + "\n";
    settings +=
        "berth_idle=%s berth_idle_text=%s berth_tick=%s\n"
            .formatted(idle.toSeconds(), Sh.quote(Units.format(idle)), tick(idle));
    RunFiles files = new RunFiles().add("command.sh", settings + HOLDER).add("attend.sh", ATTEND);
    return BatchRequest.single(site, spec, files.addWrapper(spec), Optional.empty());
  }

  /** Returns a line for the login node that runs {@code shellLine}, and counts as use meanwhile. */
  static String attended(Site site, String runFolder, String shellLine) {
    return Sh.join(
        "bash",
        runFolder + "/attend.sh",
        Long.toString(tick(site.profile().idleTimeout())),
        shellLine);
  }

  /** Returns a line for the login node that counts as use once. */
  static Script signOfLife(String runFolder) {
    return Script.line("echo >" + Sh.quote(runFolder + "/attended"));
  }

  /** Returns the seconds between the holder's looks at whether it is in use. */
  private static long tick(Duration idle) {
    return Math.max(1, Math.min(10, idle.toSeconds() / 10));
  }
}
