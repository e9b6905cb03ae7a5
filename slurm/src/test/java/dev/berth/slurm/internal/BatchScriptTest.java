package dev.berth.slurm.internal;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.slurm.internal.CannedShell.SLURM;
import static dev.berth.slurm.internal.CannedShell.ref;
import static dev.berth.slurm.internal.CannedShell.saying;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.spi.Scheduler;
import dev.berth.spi.ScriptJob;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.ServiceLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchScriptTest {
  private static final Profile PLAIN = Profile.ssh("login");

  static List<String> directives(Profile profile, Resources resources) {
    return plan(profile, resources)
        .files()
        .get("job.sh")
        .lines()
        .filter(line -> line.startsWith("#SBATCH "))
        .map(line -> line.substring(8))
        .toList();
  }

  private static SubmitPlan plan(Profile profile, Resources resources) {
    return SLURM.plan(
        saying("").with(profile),
        new Submission(
            "job.1",
            "/run",
            resources,
            OptionalInt.empty(),
            OptionalInt.empty(),
            false,
            Optional.empty(),
            Optional.empty(),
            List.of(),
            "true"));
  }

  private static SubmitPlan resumableArray(String directory, Resources resources) {
    return SLURM.plan(
        saying(""),
        new Submission(
            "job.1",
            directory,
            resources,
            OptionalInt.of(10),
            OptionalInt.of(3),
            false,
            Optional.of(new Submission.Resume("USR2", Duration.ofMinutes(2))),
            Optional.of(new Submission.Mail("me@example.org", true)),
            List.of(ref("first", 0, "7_1;alpha")),
            "true"));
  }

  @Test
  void asksForNoEarlySignalWhereTheStoredWrapperWouldMisreadIt(@TempDir Path run)
      throws IOException {
    Path batch = Files.createDirectories(run.resolve("batches/1"));
    Files.createFile(run.resolve("wrapper.sh"));
    assertHas(sbatchArguments(batch, cpu(1).time("1h")), "--signal=B:USR2@0");
    assertFalse(sbatchArguments(batch, cpu(1)).contains("--signal"));

    Files.createFile(run.resolve("warn.sh"));
    assertFalse(sbatchArguments(batch, cpu(1).time("1h")).contains("--signal"));
  }

  private static String sbatchArguments(Path batch, Resources resources) throws IOException {
    String command = resumableArray(batch.toString(), resources).command();
    Process bash =
        new ProcessBuilder("bash", "-c", "sbatch() { echo \"$@\"; }\n" + command)
            .directory(batch.toFile())
            .start();
    String arguments = new String(bash.getInputStream().readAllBytes(), UTF_8);
    assertHas(arguments, "--parsable");
    return arguments;
  }

  private static void assertHas(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), () -> "No " + part + " in " + text);
    }
  }

  @Test
  void isFoundByTheServiceLoader() {
    assertTrue(
        ServiceLoader.load(Scheduler.class).stream()
            .anyMatch(found -> found.type() == SlurmScheduler.class));
  }

  @Test
  void asksForNoMoreThanWasNamed() {
    assertEquals(List.of("--nodes=1", "--ntasks=1", "--gres=gpu:1"), directives(PLAIN, gpu(1)));
    assertHas(
        plan(PLAIN, gpu(1)).command(),
        "--parsable --job-name=job.1",
        "--open-mode=append --no-requeue");
  }

  @Test
  void roundsTimeAndMemoryUp() {
    assertHas(
        directives(PLAIN, cpu(1).time("61s").memory("1025K")).toString(),
        "--time=00:02:00",
        "--mem=2M");
    assertTrue(SLURM.enforces(Duration.ofMinutes(2)));
    assertFalse(SLURM.enforces(Duration.ofSeconds(61)));
  }

  @Test
  void spellsGpusAndMemoryAsTheSiteWants() {
    Resources wanted = gpu(2, "a100").cpus(3).memory("1G");
    assertHas(
        directives(PLAIN.with("slurm.gpuStyle", "gpus-per-node"), wanted).toString(),
        "--gpus-per-node=a100:2");
    assertHas(
        directives(PLAIN.with("slurm.gpuStyle", "gpus"), wanted.nodes(2)).toString(),
        "--gpus=a100:4");
    assertHas(
        directives(PLAIN.with("slurm.memoryStyle", "mem-per-cpu"), wanted).toString(),
        "--mem-per-cpu=342M");
    Profile byFeature = PLAIN.with("slurm.gpuModelAs", "constraint");
    assertHas(directives(byFeature, wanted).toString(), "--gres=gpu:2", "--constraint=a100");
    assertHas(
        plan(byFeature, wanted.constraint("ib|opa")).command(), "'--constraint=a100&(ib|opa)'");
  }

  @Test
  void letsARawOptionReplaceItsOwnSpelling() {
    Resources wanted =
        gpu(1)
            .memory("8G")
            .partition("a")
            .option("slurm", "--mem-per-gpu", "4G")
            .option("slurm", "p", "b")
            .option("slurm", "gpus-per-task", "1")
            .option("slurm", "ntasks-per-node", "2");

    assertEquals(List.of("--nodes=1"), directives(PLAIN, wanted));
    assertHas(plan(PLAIN, wanted).command(), "--mem-per-gpu=4G --partition=b --gpus-per-task=1");
    assertHas(
        plan(PLAIN, gpu(1).option("slurm", "gres", "gpumem:9G")).command(),
        "--gres=gpu:1,gpumem:9G");
  }

  @Test
  void leavesTheNodesToSlurmWhereRawOptionsImplyThem() {
    Resources tasks =
        Resources.none().option("slurm", "n", "4").option("slurm", "ntasks-per-node", "2");

    assertEquals(List.of(), directives(PLAIN, tasks));
    assertEquals(
        List.of("--ntasks-per-node=1"),
        directives(PLAIN, Resources.none().option("slurm", "w", "n[1-2]")));
  }

  @Test
  void keepsUsersTextOutOfTheDirectives() {
    Resources wanted = cpu(1).account("a b #c").option("slurm", "comment", "it's $(mine)");

    assertEquals(
        List.of("--nodes=1", "--ntasks=1", "--cpus-per-task=1"), directives(PLAIN, wanted));
    assertTrue(
        Flags.words(plan(PLAIN, wanted).command())
            .containsAll(List.of("--account=a b #c", "--comment=it's $(mine)")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "job-name",
        "-J",
        "--output",
        "out",
        "array",
        "wrap",
        "wait",
        "no-requeue",
        "-M",
        "a b"
      })
  void refusesOptionsThatWouldBreakIt(String name) {
    assertThrows(ClusterException.class, () -> plan(PLAIN, cpu(1).option("slurm", name, "x")));
  }

  @Test
  void leavesTheUsersDefaultsUnlessTheJobOverridesThem() {
    assertFalse(plan(PLAIN, cpu(1)).command().contains("SBATCH_ACCOUNT"));
    assertHas(plan(PLAIN, cpu(1).account("x")).command(), "SBATCH_ACCOUNT");
  }

  @Test
  void writesAResumableArray() {
    SubmitPlan plan = resumableArray("/50%j", cpu(1).time("1h"));

    assertHas(
        plan.command(),
        "--array=0-9%3",
        " --requeue",
        "--kill-on-invalid-dep=yes",
        "afterok:7_1;",
        "/50%%j/scheduler-%a.log");
    assertHas(
        plan.files().get("job.sh"),
        "--signal=B:USR2@120",
        "--mail-type=FAIL",
        "source '/50%j/requeue.sh'");
    assertHas(resumableArray("/run", cpu(1)).files().get("job.sh"), "--signal=B:USR2@120");
    assertHas(resumableArray("/run", cpu(1).time("3m")).files().get("job.sh"), "--signal=B:USR2@0");
    assertHas(resumableArray("/a\\b%j", cpu(1)).command(), "/a\\\\b%j/scheduler.log");
  }

  @Test
  void findsTheLogsOfAUsersOwnScript() {
    String single =
        "#!/bin/bash\n\n#SBATCH -J mine -D runs\n#SBATCH -o '%x %5j-%u-100%%' # log\ntrue\n#SBATCH -e late\n";
    assertEquals(
        List.of(new ScriptJob(0, "42", "/home/me/runs/mine 00042-me-100%", "")), ownJobs(single));
    assertHas(
        SLURM.planScript(saying(""), "job.1", "/run", single).command(),
        "'--output=mine %5j-%u-100%%'");
    assertEquals(
        single, SLURM.planScript(saying(""), "job.1", "/run", single).files().get("job.sh"));

    assertEquals(
        List.of(
            new ScriptJob(1, "42_1", "/home/me/slurm-42_1.out", "/run/error-1"),
            new ScriptJob(5, "42_5", "/home/me/slurm-42_5.out", "/run/error-5")),
        ownJobs("#!/bin/sh\n#SBATCH --array=1-7:4%2 --error=%N.err\ntrue\n"));
    assertEquals(
        List.of(new ScriptJob(0, "42", "", "")), ownJobs("#!/usr/bin/python3\n#SBATCH -o %N\n"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"--wait", "--test-only", "--array=x", "--array=0-999999999", "-J 'open"})
  void refusesAScriptThatItCouldNotFollow(String option) {
    assertThrows(
        ClusterException.class,
        () -> SLURM.planScript(saying(""), "job.1", "/run", "#!/bin/sh\n#SBATCH " + option));
  }

  private static List<ScriptJob> ownJobs(String text) {
    String submitted = SLURM.planScript(saying(""), "job.1", "/run", text).files().get("job.sh");
    return SLURM.scriptJobs(saying(submitted), ref("job.1", 0, "42"));
  }
}
