package dev.berth.testkit.contract;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobFailedException;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Usage;
import dev.berth.WaitTimeoutException;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** How batch jobs are submitted, end, and are found again. For every scheduler. */
public abstract class BatchContract extends Contract {
  /** Makes the contract. */
  protected BatchContract() {}

  @Test
  void runsAJobAndReportsEachStep() throws Exception {
    String line = "echo out; echo err >&2; echo kept >\"$BERTH_OUTPUT_DIR/made\"; " + gate("go");
    Job job = cluster().submit(JobSpec.of(SMALL, line).name("my job (1)"));
    List<JobState> seen = new CopyOnWriteArrayList<>();
    job.onStateChange(seen::add);

    await().until(() -> seen.contains(RUNNING));
    assertEquals("my job (1)", job.name());
    assertTrue(fixture().queuedNames().get(0).endsWith(job.id()));
    assertThrows(WaitTimeoutException.class, () -> job.await(Duration.ofMillis(200)));
    assertThrows(JobException.class, job::delete);
    open("go");

    JobResult result = job.onExit().get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertEquals(OptionalInt.of(0), result.orThrow().exitCode());
    assertEquals(List.of("out\n", "err\n"), List.of(result.stdout(), result.stderr()));
    assertEquals(List.of(SUCCEEDED), attemptStates(result));
    assertEquals("kept\n", fixture().exec("cat " + Sh.quote(job.outputDirectory() + "/made")));
    await().until(() -> seen.contains(SUCCEEDED));
    assertEquals(List.of(RUNNING, SUCCEEDED), seen.stream().filter(s -> s != PENDING).toList());
    job.cancel();
    assertEquals(SUCCEEDED, job.state());
  }

  @Test
  void passesTextOnByteForByte() {
    String text = "say \"hi\" $(id) `x` it's \\ %j $(Cluster)\n#SBATCH --hold\nü日本 * ";
    Command command =
        Command.of("bash", "-c", "printf '%s|' \"$1\" \"$TEXT\" \"$SECRET\"; cat", "-", text)
            .env("TEXT", text)
            .secretEnv("SECRET", "hush")
            .stdin(text);
    JobSpec spec = JobSpec.of(SMALL, command).name("s=c(4,2*7)#1");
    Profile awkward = fixture().profile().workDir(fixture().folder() + "/user's 100%j folder");

    Job job = connect(awkward).submit(spec);

    assertEquals(text + "|" + text + "|hush|" + text, assertEnds(SUCCEEDED, job).stdout());
    // A preview knows only the schedulers that ServiceLoader finds.
    if (fixture().options().schedulers().isEmpty()) {
      assertFalse(Berth.preview(awkward, spec).toString().contains("hush"));
    }
  }

  @Test
  void tellsEndingsApart() {
    Job failed = cluster().submit(SMALL, "seq 500 >&2; echo the cause >&2; exit 7");
    Job slow = cluster().submit(SMALL.time("3s"), gate("never"));
    Job cancelled = cluster().submit(SMALL, "echo started; " + gate("never"));
    Job killed = cluster().submit(SMALL, "kill -KILL $PPID $$");
    awaitOutput(cancelled, "started");
    cancelled.cancel();

    JobResult failure = assertEnds(FAILED, failed);
    assertEquals(OptionalInt.of(7), failure.exitCode());
    assertMentions(
        assertThrows(JobFailedException.class, failure::orThrow).getMessage(), "7", "the cause");
    assertEnds(TIMED_OUT, slow);
    assertMentions(slow.explain(), "time");
    assertEquals("started\n", assertEnds(CANCELLED, cancelled).stdout());
    assertTrue(
        Set.of(FAILED, JobState.LOST).contains(killed.await(PATIENCE).state()), killed::explain);
    awaitEmptyQueue();

    Cluster later = connect(fixture().profile());
    for (Job job : List.of(failed, slow, cancelled, killed)) {
      assertEnds(job.state(), later.job(job.id()));
    }
  }

  @Test
  void givesOneJobForOneKeyEvenToRivalClients() {
    JobSpec spec = JobSpec.of(SMALL, "echo ran >>" + file("runs")).key("run 7");
    Cluster rival = connect(fixture().profile());
    Cluster own = cluster();

    CompletableFuture<Job> theirs = CompletableFuture.supplyAsync(() -> rival.submit(spec));
    Job job = own.submit(spec);

    assertEquals(job.id(), theirs.join().id());
    assertEquals(job.schedulerId(), theirs.join().schedulerId());
    assertEnds(SUCCEEDED, job);
    assertEnds(SUCCEEDED, rival.submit(spec));
    awaitEmptyQueue();
    assertEquals(List.of("ran"), lines("runs"));

    job.delete();
    assertEnds(SUCCEEDED, own.submit(spec));
    assertEquals(List.of("ran", "ran"), lines("runs"));
  }

  @Test
  void followsDependenciesWithNoClient() {
    Cluster first = connect(fixture().profile());
    Job good = first.submit(SMALL, gate("go") + "; echo good >>" + file("order"));
    Job bad = first.submit(SMALL, gate("go") + "; exit 1");
    Job next = first.submit(JobSpec.of(SMALL, "echo next >>" + file("order")).after(good));
    JobSpec never = JobSpec.of(SMALL, "echo never >>" + file("order"));
    Job doomed = first.submit(never.after(good, bad));
    Job withdrawn = first.submit(never.after(good));
    assertEquals(PENDING, next.state());
    await().untilAsserted(() -> assertMentions(next.explain(), "depend"));
    withdrawn.cancel();
    assertEquals(List.of(), assertEnds(CANCELLED, withdrawn).attempts());
    first.close();

    open("go");
    awaitEmptyQueue();

    assertEquals(List.of("good", "next"), lines("order"));
    assertEnds(SUCCEEDED, cluster().job(next.id()));
    assertMentions(assertEnds(CANCELLED, cluster().job(doomed.id())).reason(), "depend");
    assertEnds(SUCCEEDED, cluster().submit(JobSpec.of(SMALL, "true").after(good)));
    assertEnds(CANCELLED, cluster().submit(never.after(bad)));
  }

  @Test
  void followsLogsLiveAndFromAnyOffset() throws IOException {
    // The two bytes of the ü come on either side of the gate.
    Job job =
        cluster()
            .submit(
                SMALL,
                "printf '10%%\\r50%%\\rcaf\\303'; echo warn >&2; "
                    + gate("go")
                    + "; printf '\\274\\nlast'");
    List<String> out = new CopyOnWriteArrayList<>();
    CompletableFuture<Void> following = job.stdoutLog().followAsync(0, out::add);

    await().until(() -> out.size() == 2);
    open("go");
    following.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();

    assertEquals(List.of("10%", "50%", "cafü", "last"), out);
    Job attached = connect(fixture().profile()).job(job.id());
    try (InputStream rest = attached.stdoutLog().open(8)) {
      assertEquals("cafü\nlast", new String(rest.readAllBytes(), UTF_8));
    }
    List<String> both = new ArrayList<>();
    attached.follow(both::add);
    assertTrue(both.remove("warn"), both::toString);
    assertEquals(out, both);
  }

  @Test
  void keepsLogsInTheirFolderAndRemovesOnlyFinishedRuns() {
    String logs = fixture().folder() + "/my logs";
    Job deleted = cluster().submit(JobSpec.of(SMALL, "echo kept").logDirectory(logs));
    Job pruned = cluster().submit(SMALL, "true");
    Job running = cluster().submit(SMALL, gate("go"));
    assertEquals("kept\n", assertEnds(SUCCEEDED, deleted).stdout());
    assertEnds(SUCCEEDED, pruned);
    assertEquals(3, cluster().jobs().size());

    deleted.delete();
    assertEquals(List.of(), cluster().prune(Duration.ofDays(1)));
    await().until(() -> cluster().prune(Duration.ZERO).equals(List.of(pruned.id())));

    assertEquals(List.of(running.id()), cluster().jobs().stream().map(Job::id).toList());
    assertMentions(
        assertThrows(ClusterException.class, () -> cluster().job(deleted.id())).getMessage(),
        deleted.id());
    assertEquals("kept", fixture().exec("cat " + file("my logs") + "/*.out").strip());
    open("go");
    assertEnds(SUCCEEDED, running);
  }

  @Test
  void refusesWhatCannotWork() {
    Cluster connected = cluster();
    JobSpec badLogs = JobSpec.of(SMALL, "true").logDirectory("/dev/null/logs");
    assertMentions(
        assertThrows(ClusterException.class, () -> connected.submit(badLogs)).getMessage(),
        "/dev/null/logs");
    Profile badWork = fixture().profile().workDir("/dev/null/work");
    assertMentions(
        assertThrows(ClusterException.class, () -> connect(badWork).submit(SMALL, "true"))
            .getMessage(),
        "/dev/null/work");
    assertEquals(List.of(), fixture().queuedNames());

    ClusterException tooBig =
        assertThrows(
            ClusterException.class,
            () -> connected.submit(SMALL.cpus(9999), "true").await(PATIENCE).orThrow());
    assertFalse(tooBig instanceof WaitTimeoutException, tooBig::toString);
  }

  @Test
  void refusesARunDirectoryOfANewerFormat() {
    Profile profile = fixture().profile().workDir(fixture().folder() + "/work");
    Job job = connect(profile).submit(SMALL, "true");
    assertEnds(SUCCEEDED, job);

    fixture().exec("echo '{\"format\": 99}' >\"$(find " + file("work") + " -name spec.json)\"");

    Cluster older = connect(profile);
    assertMentions(
        assertThrows(ClusterException.class, () -> older.job(job.id())).getMessage(),
        job.id(),
        "99");
  }

  @Test
  void grantsWhatWasAskedAndMeasuresItsUse() {
    Resources asked = SMALL.cpus(2).memory("200M").gpus(fixture().hasGpus() ? 1 : 0);
    String busy = "for ((i = 0; i < 30000; i++)); do :; done; sleep 2";
    String memory = "echo \"${BERTH_MEMORY_MB-unset}\" >&2; ";
    Job job =
        cluster()
            .submit(asked, "echo \"$BERTH_CPUS ${CUDA_VISIBLE_DEVICES:+gpu}\"; " + memory + busy);

    assertEquals(fixture().hasGpus() ? "2 gpu\n" : "2 \n", assertEnds(SUCCEEDED, job).stdout());
    // HTCondor rounds memory up, and an added scheduler need not tell it.
    boolean builtIn = List.of("slurm", "condor", "direct").contains(cluster().scheduler());
    String granted = job.await(PATIENCE).stderr();
    assertTrue(granted.matches(builtIn ? "(200|256)\n" : "([1-9]\\d*|unset)\n"), granted);
    Usage usage = job.usage();
    assertEquals(asked.memoryBytes(), usage.requested().memoryBytes());
    assertTrue(usage.elapsed().toSeconds() >= 1, usage::toString);
    assertTrue(usage.cpuTime().orElseThrow().toMillis() > 0, usage::toString);
  }
}
