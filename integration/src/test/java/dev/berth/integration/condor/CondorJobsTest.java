package dev.berth.integration.condor;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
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
import dev.berth.NodeInfo;
import dev.berth.Profile;
import dev.berth.QueueEntry;
import dev.berth.Resources;
import dev.berth.WaitTimeoutException;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@ClusterTest
class CondorJobsTest extends PoolTestBase {
  private static final Duration MOMENT = Duration.ofNanos(1);

  CondorJobsTest(TestCluster site) {
    super(site);
  }

  @Test
  void pruneKeepsAnEndedRunWhoseJobWaitsToRunAgain() {
    Job job = cluster().submit(JobSpec.of(SMALL, "echo 1; " + gate("go")).resumable());
    String id = job.schedulerId();
    String shadow = stopShadow(job);
    try {
      finish(job);
      login().exec("condor_hold " + id + " && condor_qedit " + id + " Requirements false");
    } finally {
      site.exec("login", "kill -KILL " + shadow);
    }
    // As after a crash of the schedd, the exit is lost and the job waits to run again.
    login().exec("condor_release " + id);
    await().until(() -> login().exec("condor_q -af JobStatus").equals("1\n"));

    assertEquals(List.of(), cluster().prune(MOMENT));

    login().exec("condor_qedit " + id + " Requirements true && condor_reschedule");
    await().until(() -> login().exec("condor_q -af JobStatus").isEmpty());
    assertEquals(List.of(job.id()), cluster().prune(MOMENT));
  }

  @Test
  void pruneKeepsAnEndedRunWhoseJobStillCountsAsRunning() {
    Job job = cluster().submit(SMALL, "echo 1; " + gate("go"));
    String shadow = stopShadow(job);
    try {
      finish(job);

      assertEquals(List.of(), cluster().prune(MOMENT));
    } finally {
      site.exec("login", "kill -CONT " + shadow);
    }
    await().until(() -> cluster().prune(MOMENT).equals(List.of(job.id())));
  }

  /** Lets a job end, and waits until its end is in the past by the cluster's whole seconds. */
  private void finish(Job job) {
    open("go");
    assertEnds(SUCCEEDED, job);
    login().exec("sleep 1");
  }

  /** Stops the process through which the schedd hears of a job's exit, and returns its pid. */
  private String stopShadow(Job job) {
    awaitOutput(job, "1");
    String pid = login().exec("pgrep -f '^condor_shadow.* " + job.schedulerId() + " '").strip();
    site.exec("login", "kill -STOP " + pid);
    return pid;
  }

  @Test
  void carriesTheProfileAndTheRequestIntoTheJob() {
    Profile utcs =
        Profile.named("utcs")
            .with("hosts", List.of(Login.ALIAS))
            .sshConfig(login().sshConfig())
            .workDir("~/a $(b) \"c' é#")
            .with("options.condor.+Group", "GRAD")
            .with("options.condor.+Project", "AI_ROBOTICS")
            .with("options.condor.rank", "TARGET.Cpus");
    Resources request =
        gpu(1, "nandor")
            .cpus(3)
            .memory("2G")
            .onNode("gpu02")
            .constraint("TARGET.Disk > 1")
            .option("condor", "rank", "TARGET.Memory")
            .option("condor", "+ProjectDescription", "costs $(Cluster) \"now\"");
    String line =
        """
        condor_q -jobads "$_CONDOR_JOB_AD" -af RequestGPUs RequestCpus RequestMemory GPUJob Group \
          Project NotifyUser JobNotification ProjectDescription
        grep -E '^(Rank|Requirements) ' "$_CONDOR_JOB_AD" >&2
        ignored=$(grep ^SigIgn /proc/self/status | cut -f 2)
        echo "$((16#$ignored & 0xffff)) $HOME $USER $HOSTNAME"
        """;
    Cluster pool = connect(utcs);

    JobResult result =
        assertEnds(SUCCEEDED, pool.submit(JobSpec.of(request, line).mailOnFailure("me@localhost")));

    assertEquals(
        List.of(
            "1 3 2048 true GRAD AI_ROBOTICS me@localhost 3 costs $(Cluster) \"now\"",
            "0 %s %s gpu02".formatted(fixture().folder(), login().user())),
        result.stdout().lines().toList());
    assertMentions(
        result.stderr(), "(TARGET.Cpus) + (TARGET.Memory)", "GPUSlot", "Nandor", "Disk > 1");
    assertMentions(refusal(cluster(), cpu(1).nodes(2)), "one node", "parallel universe");
    assertThrows(IllegalArgumentException.class, () -> cluster().cancel("-all"));
  }

  @Test
  void aJobThatNamesNoMemoryGetsTheProfilesOrAUsableAmount() {
    Cluster generous = connect(fixture().profile().with("defaults.memory", "3G"));
    String line = "condor_q -jobads \"$_CONDOR_JOB_AD\" -af RequestMemory";

    List<Job> jobs =
        List.of(
            cluster().submit(cpu(2), line),
            cluster().submit(gpu(1), line),
            generous.submit(cpu(1), line),
            generous.submit(cpu(1).option("condor", "request_memory", "1G"), line),
            cluster().submit(cpu(1).option("condor", "+RequestMemory", "512"), line));

    String tooLarge = cluster().submit(cpu(99), line).schedulerId();
    String onAMachine =
        "condor_q %s -l | grep ^RequestMemory >job; echo TotalMemory = 160000 >machine; classad_eval -quiet -my-file job -target-file machine RequestMemory";
    assertEquals("120000\n", fixture().exec(onAMachine.formatted(tooLarge)));
    assertEquals(
        List.of("4000", "8000", "3072", "1024", "512"),
        jobs.stream().map(job -> assertEnds(SUCCEEDED, job).stdout().strip()).toList());
  }

  @Test
  void readsAHoldForMemoryOrTimeAsThatEnding() {
    Job memory = cluster().submit(JobSpec.of(heldFor("over its memory limit"), gate("never")));
    Job resumable =
        cluster().submit(JobSpec.of(heldFor("over its memory limit"), gate("never")).resumable());
    Job time = cluster().submit(SMALL.option("condor", "allowed_job_duration", "2"), gate("never"));
    Cluster absent = connect(fixture().profile());
    String unwatched = absent.submit(heldFor("over its wall time"), gate("never")).id();
    String unlogged = absent.submit(heldFor("over its memory limit"), gate("never")).id();
    absent.close();

    assertMentions(assertEnds(OUT_OF_MEMORY, memory).reason(), "over its memory limit");
    assertMentions(memory.explain(), "memory(...)");
    // On a busy machine the hold can come before the first line, and so leave no attempt.
    assertTrue(assertEnds(OUT_OF_MEMORY, resumable).attempts().size() <= 1);
    assertEnds(TIMED_OUT, time);
    awaitEmptyQueue();
    assertMentions(assertEnds(TIMED_OUT, cluster().job(unwatched)).reason(), "wall time");
    // This leaves only the schedd's history.
    fixture().exec("rm .berth/runs/" + unlogged + "/events.log");
    assertEnds(OUT_OF_MEMORY, cluster().job(unlogged));
  }

  @Test
  void tellsARequestThatNothingCanMeetFromOneThatMustWait() {
    Resources most = SMALL.memory("90G").onNode("gpu02");
    Job running = cluster().submit(most, gate("go"));
    Job eight = cluster().submit(gpu(8), "true");
    Job unknownModel = cluster().submit(gpu(1, "a10"), "true");
    awaitState(running, RUNNING);
    Job waiting = cluster().submit(most, "true");

    assertMentions(eight.explain(), "No machine can ever match", "GPUs >= RequestGPUs", "= 8");
    assertMentions(unknownModel.explain(), "none meets the GPU model a10.");
    await().untilAsserted(() -> assertMentions(waiting.explain(), "busy", "Memory"));
    assertThrows(WaitTimeoutException.class, () -> waiting.await(Duration.ofSeconds(13)));
    assertMentions(
        assertThrows(JobException.class, () -> eight.await(PATIENCE)).getMessage(),
        "No machine can ever match");
    assertEquals(PENDING, eight.state());

    NodeInfo node = cluster().availability().nodes().get(1);
    assertEquals(
        List.of("gpu02", "mixed", Map.of("rtx6000", 2)),
        List.of(node.name(), node.state(), node.totalGpusByModel()));
    assertTrue(node.totalMemoryBytes() - node.freeMemoryBytes() >= 90L << 30, node::toString);
    assertEquals(
        List.of(Optional.of(running.id())),
        cluster().queue().onNode("gpu02").entries().stream().map(QueueEntry::berthId).toList());
    open("go");
    assertEnds(SUCCEEDED, waiting);
  }

  @Test
  void resumesAfterAVacateWithNoClientWhileItsDependentHoldsNoSlot() {
    String saves =
        """
        cat "$BERTH_CHECKPOINT_DIR/state" 2>/dev/null && exit
        trap 'sleep 1; echo saved >"$BERTH_CHECKPOINT_DIR/state"; exit 1' USR2
        echo started
        """;
    Cluster first = connect(fixture().profile());
    Job job = first.submit(JobSpec.of(SMALL, saves + gate("never")).resumable());
    Job next = first.submit(JobSpec.of(SMALL, "echo next").after(job));
    awaitOutput(job, "started");
    assertMentions(next.explain(), "holds no slot");
    first.close();

    String slots = "condor_status -constraint 'RemoteOwner == \"%s@lab\"' -af JobId";
    await()
        .untilAsserted(
            () ->
                assertEquals(
                    job.schedulerId(), fixture().exec(slots.formatted(login().user())).strip()));
    fixture().preempt(job);
    await().untilAsserted(() -> assertEquals("", queuedOn(login())));

    JobResult resumed = assertEnds(SUCCEEDED, cluster().job(job.id()));
    assertEquals("started\nsaved\n", resumed.stdout());
    assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(resumed));
    assertEquals("next\n", assertEnds(SUCCEEDED, cluster().job(next.id())).stdout());
  }

  @Test
  void takesASubmitFileWhoseJobIsHeldUntilItsInputExists(@TempDir Path folder) throws IOException {
    String text =
        """
        executable = /bin/cat
        should_transfer_files = NO
        input = in.$(Process)
        output = out.$(Process)
        queue 3
        """;
    fixture().exec("echo a >in.0; echo b >in.1; echo c >in.2; chmod 0 in.1");
    Path file = Files.writeString(folder.resolve("three.sub"), "skip_filechecks = true\n" + text);

    List<Job> jobs = cluster().submitScript(file);
    Job next = cluster().submit(JobSpec.of(SMALL, "cat ~/out.1").after(jobs.get(1)));

    assertEquals(3, jobs.size());
    assertEquals("a\n", assertEnds(SUCCEEDED, jobs.get(0)).stdout());
    assertEquals("c\n", assertEnds(SUCCEEDED, jobs.get(2)).stdout());
    Job held = jobs.get(1);
    assertMentions(
        assertThrows(JobException.class, () -> held.await(PATIENCE)).getMessage(),
        "in.1",
        "Permission denied",
        "releaseHold()");
    assertEquals(HELD, connect(fixture().profile()).job(held.id()).state());
    QueueEntry entry = cluster().queue().entries().get(0);
    assertEquals(List.of(held.schedulerId(), HELD), List.of(entry.schedulerId(), entry.state()));
    assertMentions(entry.reason(), "in.1");

    fixture().exec("chmod 600 in.1");
    held.releaseHold();

    assertEquals("b\n", assertEnds(SUCCEEDED, held).stdout());
    assertEquals("b\n", assertEnds(SUCCEEDED, next).stdout());
  }

  @Test
  void saysWhenTheMachinesDoNotShareItsFiles() {
    Cluster island =
        connect(fixture().profile().with("loginEnv._CONDOR_FILESYSTEM_DOMAIN", "isle"));
    assertMentions(refusal(island, SMALL), "isle", "file system that the submit host shares");
    assertFalse(island.doctor().isHealthy());
    assertEquals(List.of(), island.jobs());
    assertEquals("", queuedOn(login()));
    assertTrue(cluster().doctor().isHealthy(), () -> cluster().doctor().toString());

    String local = "/var/local/" + login().user();
    site.exec("login", "install -d -o " + login().user() + " " + local);
    Job job = connect(fixture().profile().workDir(local)).submit(SMALL, "true");

    assertMentions(
        assertThrows(JobException.class, () -> job.await(PATIENCE)).getMessage(),
        local,
        "shared file system");
  }

  @Test
  void followsJobsThroughTheEventLogWithFewQueries() {
    fixture()
        .exec(
            """
            mkdir spies
            for tool in condor_q condor_history; do
              printf '#!/bin/sh\\necho %s >>~/calls\\nexec /usr/bin/%s "$@"\\n' $tool $tool >spies/$tool
            done
            chmod +x spies/*
            mkdir .berth && truncate -s 17M .berth/condor-login.log
            """);
    Profile spied =
        fixture().profile().with("path", List.of("~/spies")).with("queryInterval", "1h");
    try (Cluster pool = Cluster.connect(spied)) {
      List<Job> jobs = IntStream.range(0, 6).mapToObj(i -> pool.submit(SMALL, gate("go"))).toList();
      Job held = pool.submit(SMALL.constraint("false"), "true");
      jobs.forEach(job -> awaitState(job, RUNNING));
      // New jobs are asked about until the scheduler has listed them.
      await().during(Duration.ofSeconds(3)).until(() -> held.state() == PENDING);
      List<String> calls = lines("calls");
      assertTrue(calls.size() <= jobs.size() + 2, calls::toString);

      fixture().hold(held);
      awaitState(held, HELD);
      fixture().exec("condor_release " + held.schedulerId());
      awaitState(held, PENDING);
      open("go");
      jobs.forEach(job -> assertEnds(SUCCEEDED, job));
      assertEquals(calls, lines("calls"));

      fixture().cancel(held);
      assertEnds(CANCELLED, held);
      assertFalse(lines("calls").contains("condor_history"));
      assertEquals("", fixture().exec("find .berth -size +1M"));
    }
  }

  private static String refusal(Cluster cluster, Resources resources) {
    return assertThrows(ClusterException.class, () -> cluster.submit(resources, "true"))
        .getMessage();
  }

  private static Resources heldFor(String reason) {
    return SMALL
        .option("condor", "periodic_hold", "JobStatus == 2 && time() - EnteredCurrentStatus > 3")
        .option("condor", "periodic_hold_reason", '"' + reason + '"');
  }
}
