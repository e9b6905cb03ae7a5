package dev.berth.integration.slurm;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.spi.Sh;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.io.BufferedReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

@ClusterTest
class SlurmSiteTest extends Contract {
  private final TestCluster site;

  SlurmSiteTest(TestCluster site) {
    this.site = site;
  }

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(site);
  }

  @Test
  void refusesInSlurmsWordsWithTheMendAndFreesTheKey() {
    assertMentions(
        refusal(SMALL.account("def-other")), "Invalid account", "Your accounts: def-lab.");
    assertMentions(refusal(SMALL.gpus(1, "h100")), "not available", "a100", "rtx6000");
    assertMentions(refusal(SMALL.partition("gpu")), "Invalid partition", "urgent");
    assertMentions(refusal(SMALL.constraint("volta|pascal")), "ampere, turing");
    assertEquals(List.of(), cluster().jobs());

    assertEnds(SUCCEEDED, cluster().submit(JobSpec.of(SMALL, "true").key("mended")));
  }

  @Test
  void doesNotWaitForAJobThatCanNeverStart() {
    Job job = cluster().submit(SMALL.time("10d"), "true");

    assertMentions(assertThrows(JobException.class, job::await).getMessage(), "PartitionTimeLimit");
    assertMentions(job.explain(), "main allows 72h");
  }

  @Test
  void explainsThatTheUsersOwnJobIsInTheWay() {
    Resources mostOfTheNode = SMALL.onNode("gpu02").memory("80G");
    Job first = cluster().submit(mostOfTheNode, gate("go"));
    awaitState(first, RUNNING);
    Job second = cluster().submit(mostOfTheNode, "true");
    Job later = cluster().submit(SMALL.option("slurm", "begin", "now+1hour"), "true");

    await()
        .untilAsserted(
            () -> assertMentions(second.explain(), "Your own job " + first.schedulerId(), "gpu02"));
    second.cancel();
    await().untilAsserted(() -> assertMentions(later.explain(), "estimated start"));
  }

  @Test
  void ignoresVariablesThatFilterTheQueueOrChangeTheJob() {
    Profile noisy =
        site.login()
            .as("noisy")
            .slurm()
            .with("loginEnv.SBATCH_TIMELIMIT", "100-0")
            .with("loginEnv.SBATCH_ARRAY_INX", "0-3")
            .with("loginEnv.SBATCH_GRES", "gpu:1")
            .with("loginEnv.SACCT_FORMAT", "jobid");
    Cluster tcsh = connect(noisy);
    Job job = tcsh.submit(SMALL, "echo \"[$SLURM_ARRAY_TASK_ID$CUDA_VISIBLE_DEVICES]\"; sleep 200");
    awaitOutput(job, "[]");

    assertTrue(
        tcsh.queue().entries().stream()
            .anyMatch(entry -> entry.schedulerId().equals(job.schedulerId())));
    await().during(Duration.ofSeconds(8)).until(() -> job.state() == RUNNING);
    site.exec("login", "scancel " + job.schedulerId());

    assertMentions(assertEnds(CANCELLED, job).reason(), "root");
  }

  @Test
  void followsAJobOnANamedCluster() {
    Cluster named = connect(fixture().profile().with("options.slurm.clusters", "lab"));
    Job job = named.submit(SMALL, "echo started; " + gate("never"));
    awaitOutput(job, "started");
    assertTrue(job.schedulerId().endsWith(";lab"), job.schedulerId());

    cluster().job(job.id()).cancel();

    assertEnds(CANCELLED, job);
    awaitEmptyQueue();
  }

  @Test
  void saysWhenAFolderIsNotSharedWithTheNodes() {
    String local = "/var/local/" + fixture().exec("id -nu").strip();
    site.exec("login", "install -d -m 777 " + local);
    Job lostWork = connect(fixture().profile().workDir(local + "/work")).submit(SMALL, "true");
    Job lostLogs = cluster().submit(JobSpec.of(SMALL, "true").logDirectory(local + "/logs"));

    assertMentions(assertEnds(FAILED, lostWork).reason(), "shared");
    assertMentions(assertEnds(FAILED, lostLogs).reason(), "shared", local + "/logs");
  }

  @Test
  void adoptsTheJobOfAnSbatchThatWasKilled() {
    Job job = withSbatch("\"$real\" \"$@\" >/dev/null; kill -KILL $$").submit(SMALL, "true");

    assertEnds(SUCCEEDED, job);
    assertEquals(1, lines("calls").size());
  }

  @Test
  void runsTheCommandOnceWhenAFailedTryIsQueuedLate() {
    // The first try's job shows only after Berth has looked for it, and is the first to start.
    Cluster cluster =
        withSbatch(
            """
            if (($(wc -l <~/calls) == 1)); then
              echo 'sbatch: error: Socket timed out on send/recv operation' >&2
              exit 1
            fi
            "$real" "$@" >~/late && exec "$real" --hold "$@"
            """);

    Job job = cluster.submit(SMALL, "echo ran >>" + file("runs") + "; " + gate("go"));

    await().until(() -> job.state() == RUNNING && fixture().queuedNames().size() == 1);
    open("go");
    assertEnds(SUCCEEDED, job);
    assertEquals(lines("late"), List.of(job.schedulerId()));
    assertEquals(List.of("ran"), lines("runs"));
  }

  @Test
  void asksSlurmToSendMail() {
    Resources held = SMALL.option("slurm", "hold", "");
    Job onEnd = cluster().submit(JobSpec.of(held, "true").mailOnEnd("ada@example.org"));
    Job onFailure = cluster().submit(JobSpec.of(held, "true").mailOnFailure("ada@example.org"));

    String always = fixture().exec("scontrol show job " + onEnd.schedulerId());
    String rarely = fixture().exec("scontrol show job " + onFailure.schedulerId());

    assertMentions(always, "MailUser=ada@example.org", "END");
    assertMentions(rarely, "MailUser=ada@example.org", "FAIL");
    assertFalse(Pattern.compile("MailType=\\S*\\bEND").matcher(rarely).find(), rarely);
  }

  @Test
  void waitsForFilesThatShowLate() {
    Profile patient = fixture().profile().with("queryInterval", "2s");
    Job first = cluster().submit(SMALL, "echo early; echo late");
    assertEnds(SUCCEEDED, first);
    awaitEmptyQueue();
    // This is how a login node sees the folder while NFS still serves it from a cache.
    String inRun = "cd " + Sh.quote(first.outputDirectory() + "/..") + " && ";
    fixture().exec(inRun + "mv done .done && echo early >stdout");

    try (Cluster lagging = Cluster.connect(patient)) {
      Job job = lagging.job(first.id());
      CompletableFuture<JobResult> result = job.onExit();
      await().during(Duration.ofSeconds(5)).until(() -> job.state() == RUNNING);
      fixture().exec(inRun + "mv .done done");
      awaitState(job, SUCCEEDED);
      await().during(Duration.ofSeconds(2)).until(() -> !result.isDone());
      fixture().exec(inRun + "echo late >>stdout");

      assertEquals("early\nlate\n", result.join().stdout());
    }
  }

  @Test
  void attachesFromASecondJvm() throws Exception {
    Job job = cluster().submit(SMALL, "echo before; " + gate("go") + "; echo after; exit 4");
    Process other =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Attach.class.getName(),
                fixture().profile().setting("sshConfig").orElseThrow(),
                job.id())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (BufferedReader output = other.inputReader(UTF_8)) {
      assertEquals("before", output.readLine());
      open("go");
      assertEquals(List.of("after", "FAILED 4"), output.lines().toList());
    } finally {
      other.destroyForcibly();
    }
  }

  /** Connects with a script in front of sbatch, which it finds in {@code $real}. */
  private Cluster withSbatch(String body) {
    String real = fixture().exec("command -v sbatch").strip();
    String script = "#!/bin/bash\nreal=" + real + "\necho call >>~/calls\n" + body;
    fixture()
        .exec("mkdir bin; printf %s " + Sh.quote(script) + " >bin/sbatch; chmod +x bin/sbatch");
    return connect(fixture().profile().with("path", fixture().folder() + "/bin"));
  }

  private String refusal(Resources resources) {
    JobSpec spec = JobSpec.of(resources, "true").key("mended");
    return assertThrows(ClusterException.class, () -> cluster().submit(spec)).getMessage();
  }

  /** The program of the second JVM. */
  static final class Attach {
    public static void main(String[] arguments) {
      Profile profile = Profile.ssh("cluster").sshConfig(Path.of(arguments[0])).scheduler("slurm");
      Job job = Cluster.connect(profile).job(arguments[1]);
      job.follow(System.out::println);
      System.out.println(job.await().state() + " " + job.await().exitCode().orElseThrow());
    }
  }
}
