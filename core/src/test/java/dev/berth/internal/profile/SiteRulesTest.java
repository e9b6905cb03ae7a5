package dev.berth.internal.profile;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Profile;
import dev.berth.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SiteRulesTest {
  @TempDir Path folder;

  @Test
  void fillsInWhatTheRequestLeavesOpen() throws IOException {
    Profile narval = site("narval").account("def-lab").with("qos", "normal");
    Resources filled = SiteRules.apply(narval, gpu(1), true);

    assertEquals(gpu(1, "a100").account("def-lab").qos("normal").time("1h"), filled);
    assertEquals(filled, SiteRules.apply(narval, filled, true));
    assertEquals(Optional.empty(), SiteRules.apply(narval, cpu(1), true).gpuModel());
    Resources own = gpu(1, "a100_3g.20gb").account("rrg-x").qos("high").time("7d");
    assertEquals(own, SiteRules.apply(narval, own, false));
  }

  @Test
  void anAllocationsDefaultTimeStaysWithinTheLimit() {
    Profile profile = Profile.local().with("limits.batchTime", "20m").with("defaults.time", "5m");

    assertEquals(cpu(1).time("20m"), SiteRules.apply(profile, cpu(1), true));
    assertEquals(cpu(1).time("5m"), SiteRules.apply(profile, cpu(1), false));
    assertEquals(cpu(1), SiteRules.apply(Profile.local(), cpu(1), false));
  }

  @Test
  void theDefaultMemoryIsForRequestsThatNameNoneInAnyWay() {
    Profile profile = Profile.ssh("site").with("defaults.memory", "8G");
    Resources perCpu = cpu(1).option("slurm", "--mem-per-cpu", "1G");
    Resources binding = cpu(1).option("slurm", "mem-bind", "local");

    assertEquals(cpu(1).memory("8G").time("1h"), SiteRules.apply(profile, cpu(1), true));
    assertEquals(binding.memory("8G"), SiteRules.apply(profile, binding, false));
    assertEquals(perCpu.memory("8G"), SiteRules.apply(profile.scheduler("condor"), perCpu, false));
    for (Resources own :
        List.of(cpu(1).memory("1G"), perCpu, cpu(1).option("condor", "Request_Memory", "1G"))) {
      assertEquals(own, SiteRules.apply(profile, own, false));
    }
    assertEquals(
        cpu(1).option("slurm", "mem", "0"),
        SiteRules.apply(profile.with("options.slurm.mem", "0"), cpu(1), false));
  }

  @Test
  void theRequestsOptionsWinOverTheProfiles() {
    Profile profile =
        Profile.local().with("options.slurm.mail-type", "END").with("options.slurm.nice", "5");
    Resources request = cpu(1).option("slurm", "--nice", "0");

    assertEquals(
        Map.of("--nice", "0", "mail-type", "END"),
        SiteRules.apply(profile, request, false).options("slurm"));
  }

  @Test
  void enforcesTheAlliancesRules() throws IOException {
    Profile fir = site("fir");

    assertRefused(() -> SiteRules.apply(fir, gpu(1), false), ".time(", "rules.timeRequired");
    assertRefused(() -> SiteRules.apply(fir, gpu(1).time("8d"), true), "7d", "limits.batchTime");
    assertRefused(() -> SiteRules.apply(fir, gpu(1, "a100"), true), "h100", "gpu.models");
    assertRefused(() -> SiteRules.apply(fir, gpu(1).partition("gpu"), true), "rules.noPartition");
    assertRefused(() -> SiteRules.apply(fir.account("lab"), gpu(1), true), "def- or rrg-");
    for (String account : List.of("rpp-lab", "ctb-lab")) {
      assertEquals(
          Optional.of(account), SiteRules.apply(fir.account(account), gpu(1), true).account());
    }
    assertEquals(
        Optional.of("mi300a"), SiteRules.apply(site("nibi"), gpu(1, "mi300a"), true).gpuModel());
  }

  @Test
  void pointsALongAllocationAtEthToABatchJob() throws IOException {
    Profile eth = site("eth-tik");
    Resources day = gpu(1).time("24h");

    assertRefused(
        () -> SiteRules.apply(eth, day, true),
        "eth-tik allows interactive jobs of 12h at most, and this asks for 24h."
            + " Use submit(...), which allows 72h.",
        "limits.interactiveTime");
    assertEquals(day, SiteRules.apply(eth, day, false));
    assertEquals(day, SiteRules.apply(eth.with("limits.interactiveTime", "24h"), day, true));
  }

  @Test
  void enforcesTheRulesOfUtAustin() throws IOException {
    Profile utcs = site("utcs").with("options.condor.+Group", "\"GRAD\"");
    Resources described =
        gpu(1)
            .option("condor", "+Project", "\"AI\"")
            .option("condor", "+ProjectDescription", "\"x\"");

    assertRefused(
        () -> SiteRules.apply(utcs, gpu(1), false),
        "lacks: condor.+Project, condor.+ProjectDescription");
    assertRefused(() -> SiteRules.apply(utcs, described.nodes(2), false), "1 node", "limits.nodes");
    assertEquals(Optional.of("eldar"), SiteRules.apply(utcs, described, false).gpuModel());
  }

  private Profile site(String name) throws IOException {
    return Profile.load(Files.writeString(folder.resolve("empty.json"), "{}"), name);
  }
}
