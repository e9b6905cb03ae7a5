package dev.berth.condor.internal;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Submission;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class SubmitFileTest {
  private static final Profile POOL = Profile.ssh("pool");
  private final Scheduler condor = new CondorScheduler();

  @Test
  void isFoundAsAService() {
    assertTrue(
        ServiceLoader.load(Scheduler.class).stream()
            .anyMatch(it -> it.get().name().equals("condor")));
  }

  @Test
  void carriesTheRequest() {
    assertLines(
        submitFile(
            POOL, gpu(2).cpus(4).memory("1.5G").onNode("n1").constraint("HasAvx").account("lab")),
        "request_gpus = 2",
        "request_cpus = 4",
        "request_memory = 1536M",
        "accounting_group = lab",
        requirements("(split(TARGET.Machine, \".\")[0] == \"n1\") && (HasAvx)"),
        "notification = Error",
        "notify_user = me@example.org",
        "queue 1");
  }

  @Test
  void combinesRequirementsAndRankOfProfileAndRequest() {
    Profile profile =
        POOL.with("options.condor.Requirements", "A || B")
            .with("options.condor.rank", "Mips")
            .with("options.condor.+Group", "GRAD");
    Resources request =
        cpu(1)
            .option("condor", "requirements", "C")
            .option("condor", "rank", "Memory")
            .option("condor", "MY.group", "PROF");
    String file = submitFile(profile, request);
    assertLines(
        file, requirements("(A || B) && (C)"), "rank = (Mips) + (Memory)", "+group = \"PROF\"");
    assertFalse(file.contains("GRAD"), file);
  }

  @Test
  void utcsMarksOnlyItsGpuJobs() {
    Profile utcs = Profile.named("utcs");
    assertLines(
        submitFile(utcs, gpu(1, "Nandor")),
        "+GPUJob = true",
        requirements("(TARGET.GPUSlot) && (TARGET.Nandor == True)"));
    assertFalse(submitFile(utcs, cpu(1)).replace(JobPlan.NO_SPARE_GPUS, "").contains("GPU"));
  }

  @Test
  void aModelMatchesWholeWordsOfTheDevicesName() {
    Map<String, String> devices =
        Map.of(
            "a100",
            "NVIDIA A100-SXM4-40GB",
            "a10",
            "NVIDIA A10",
            "rtx6000",
            "Quadro RTX 6000",
            "l40",
            "NVIDIA L40",
            "l40s",
            "NVIDIA L40S",
            "rtxa6000",
            "NVIDIA RTX A6000",
            "h100",
            "NVIDIA H100 80GB HBM3",
            "1080ti",
            "GeForce GTX 1080 Ti");
    devices.forEach(
        (model, own) -> {
          for (String spelling : List.of(model, PoolMachines.shortName(own))) {
            Pattern pattern =
                Pattern.compile(GpuModels.pattern(spelling), Pattern.CASE_INSENSITIVE);
            assertEquals(
                List.of(own), devices.values().stream().filter(pattern.asPredicate()).toList());
          }
        });
  }

  @Test
  void aMachineWithSeveralKindsOfGpuHasASubmitFileOfItsOwn() {
    Map<String, String> files =
        files(POOL, gpu(1, "t4").option("condor", "Require_GPUs", "Capability > 7"));

    assertFalse(files.get("job.sub").contains(GpuModels.deviceTest("t4")));
    assertLines(
        files.get("job-mixed.sub"),
        "require_gpus = (" + GpuModels.deviceTest("t4") + ") && (Capability > 7)");
    assertLines(files.get("job-mixed.sub"), "requirements = (" + JobPlan.NO_SPARE_GPUS + ")");
    assertFalse(files(Profile.named("utcs"), gpu(1, "nandor")).containsKey("job-mixed.sub"));
  }

  @Test
  void thePoolsTimeAttributeGetsTheLimitAndRoomToRequeue() {
    Profile pool = POOL.with("condor.timeAttribute", "MaxRuntime");
    Profile usual = pool.with("options.condor.+MaxRuntime", "600");
    Resources hour = cpu(1).time("1h");

    assertLines(submitFile(usual, hour), "+MaxRuntime = 3720");
    assertLines(submitFile(pool.with("condor.timeAttribute", "+Limit"), hour), "+Limit = 3720");
    assertLines(submitFile(usual, cpu(1)), "+MaxRuntime = 600");
    assertLines(submitFile(pool, hour.option("condor", "MY.maxruntime", "9")), "+maxruntime = 9");
    assertFalse(submitFile(pool, cpu(1)).contains("MaxRuntime"));
    Profile clashing = pool.with("condor.timeAttribute", "Requirements");
    String message =
        assertThrows(ClusterException.class, () -> submitFile(clashing, hour)).getMessage();
    assertTrue(message.contains("+Requirements"), message);
  }

  @Test
  void tellsStringsFromExpressions() {
    Map.of(
            "GRAD", "\"GRAD\"",
            "\"GRAD\"", "\"GRAD\"",
            "True", "True",
            "-1.5", "-1.5",
            "007", "\"007\"",
            "(RequestCpus * 2)", "(RequestCpus * 2)",
            "(size(\")\"))", "(size(\")\"))",
            "(a) and (b)", "\"(a) and (b)\"",
            "\"a\" or \"b\"", "\"\\\"a\\\" or \\\"b\\\"\"",
            "", "\"\"")
        .forEach((written, meant) -> assertEquals(meant, ClassAdSyntax.attributeValue(written)));
  }

  @Test
  void noTextLeavesAMacroOrAContinuedLine() {
    List<String> bits =
        List.of("$", "(", ")", "[", "\"", "\\", "'", " ", "DOLLAR", "ENV", "é", "#");
    Random random = new Random(6);
    for (int round = 0; round < 5_000; round++) {
      String text =
          random.ints(random.nextInt(9), 0, bits.size()).mapToObj(bits::get).collect(joining());
      String expression = ClassAdSyntax.string(text);
      String line = ClassAdSyntax.submitValue("+A", expression);
      assertFalse(line.replace("$(DOLLAR)", "").contains("$") || line.endsWith("\\"), line);
      assertEquals(expression, line.replace("$(DOLLAR)", "$"));
    }
  }

  @Test
  void refusesWhatItCannotDoAndSaysWhy() {
    assertRefused("one node", cpu(1).nodes(2));
    assertRefused("for itself", cpu(1).option("condor", "Executable", "/bin/true"));
    assertRefused("not an HTCondor option", cpu(1).option("condor", "a=b", "c"));
    assertRefused("no way to write $$", cpu(1).constraint("Name == \"$$(Name)\""));
    assertRefused("backslash", cpu(1).option("condor", "description", "a\\"));
  }

  @Test
  void refusesASubmitFileWhoseJobsItCouldNotFollow() {
    Map.of(
            "#!/bin/bash\n#SBATCH -t 1\n", "Slurm",
            "executable = a\nmax_idle = 2\nqueue 9\n", "max_idle",
            "executable = a\nqueue\nexecutable = b\nqueue\n", "several clusters")
        .forEach(
            (text, cause) -> {
              String message =
                  assertThrows(
                          ClusterException.class,
                          () -> condor.planScript(Samples.site(POOL), "a", "/w", text))
                      .getMessage();
              assertTrue(message.contains(cause), message);
            });
  }

  private void assertRefused(String cause, Resources request) {
    String message =
        assertThrows(ClusterException.class, () -> submitFile(POOL, request)).getMessage();
    assertTrue(message.contains(cause), message);
  }

  private static String requirements(String given) {
    return "requirements = " + given + " && (" + JobPlan.NO_SPARE_GPUS + ")";
  }

  private static void assertLines(String file, String... lines) {
    for (String line : lines) {
      assertTrue(file.lines().anyMatch(line::equals), line + " is not in\n" + file);
    }
  }

  private String submitFile(Profile profile, Resources request) {
    return files(profile, request).get("job.sub");
  }

  private Map<String, String> files(Profile profile, Resources request) {
    Submission submission =
        new Submission(
            "job.x",
            "/work/x",
            request,
            OptionalInt.empty(),
            OptionalInt.empty(),
            false,
            Optional.empty(),
            Optional.of(new Submission.Mail("me@example.org", true)),
            List.of(),
            "true");
    return condor.plan(Samples.site(profile), submission).files();
  }
}
