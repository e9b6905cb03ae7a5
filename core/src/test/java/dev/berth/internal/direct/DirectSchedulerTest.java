package dev.berth.internal.direct;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.internal.direct.Box.GATE;
import static dev.berth.internal.direct.Box.eventually;
import static dev.berth.internal.direct.Box.file;
import static dev.berth.internal.direct.Box.open;
import static dev.berth.internal.direct.Box.read;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Check;
import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.NodeRow;
import dev.berth.spi.Script;
import dev.berth.spi.ScriptJob;
import dev.berth.spi.SubmitOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Order(1)
class DirectSchedulerTest {
  private static final String SHOW_GPUS = "echo \"[$CUDA_VISIBLE_DEVICES]\" >gpus\n";

  @TempDir Path root;
  private Box box;

  @BeforeEach
  void connect() throws IOException {
    box = new Box(root, false, profile -> profile);
  }

  @AfterEach
  void close() {
    box.close();
  }

  private Box.Draft job(Resources resources, String body) throws IOException {
    return box.job(body).with(job -> job.resources = resources);
  }

  @Test
  void aJobsEndStartsTheNextWithItsOwnSubmittersVariables() throws IOException {
    JobRef first = job(cpu(2), GATE + "exit 3").submit();
    try (Box other = new Box(root, false, profile -> profile.with("loginEnv.name", "it's  mine"))) {
      JobRef second = other.job("echo \"$name $BERTH_CPUS $berth_scheduler_id\" >said").submit();
      assertEquals("waiting for free CPUs", box.live(second).get(0).reason());
      assertTrue(box.direct.explain(box.host, second).text().contains(first.jobName()));
      open(first);
      assertEquals("it's  mine 1 2", read(second, "said"));
      assertEquals(JobState.SUCCEEDED, box.ending(second).state());
      assertFalse(Files.exists(file(second, "direct/environment.sh")));
    }
    assertEquals(OptionalInt.of(3), box.ending(first).exitCode());
    assertTrue(box.direct.consumption(box.host, first).cpuTime().isPresent());
  }

  @Test
  void givesEachJobItsOwnGpusOfTheModel() throws IOException {
    JobRef a100s = job(gpu(2, "a100"), SHOW_GPUS + GATE).submit();
    JobRef waiting = job(gpu(1, "A100"), SHOW_GPUS).submit();
    assertEquals("[0,2]", read(a100s, "gpus"));
    assertEquals("[1]", read(job(gpu(1, "rtx3090"), SHOW_GPUS).submit(), "gpus"));
    JobRef none = job(cpu(1), SHOW_GPUS).submit();
    assertEquals("[]", read(none, "gpus"));
    box.ending(none);
    assertEquals("waiting for free GPUs", box.live(waiting).get(0).reason());
    NodeRow node = box.direct.availability(box.host).get(0);
    assertEquals(Map.of("a100-sxm4-40gb", 0, "geforce-rtx-3090", 1), node.freeGpusByModel());
    assertEquals(1, node.freeCpus());
    assertEquals(2, box.direct.queue(box.host, false).size());
    open(a100s);
    assertEquals("[0]", read(waiting, "gpus"));
  }

  @Test
  void keepsWithinTheSessionsOwnDevices() throws IOException {
    String visible = "loginEnv.CUDA_VISIBLE_DEVICES";
    try (Box some = new Box(root, false, profile -> profile.with(visible, "GPU-ccc,MIG-ddd0"))) {
      JobRef job = some.job(SHOW_GPUS).with(draft -> draft.resources = gpu(2)).submit();
      assertEquals("[MIG-ddd0,2]", read(job, "gpus"));
    }
    try (Box none = new Box(root, false, profile -> profile.with(visible, ""))) {
      assertRefused(none.job("").with(draft -> draft.resources = gpu(1)), "has none (CUDA_VISIBLE");
    }
  }

  @Test
  void refusesWhatTheMachineCannotGive() throws IOException {
    assertRefused(job(cpu(3), ""), "asks for 3 CPUs");
    assertRefused(job(gpu(4), ""), "has 3. Ask for what it has: NVIDIA A100");
    assertRefused(job(gpu(1, "a10"), ""), "1 a10 GPU(s)");
    assertRefused(job(cpu(1).onNode("elsewhere"), ""), "asks for elsewhere");
    assertThrows(ClusterException.class, job(cpu(1).nodes(2), "")::offer);
    Files.writeString(root.resolve("bin/nvidia-smi"), "#!/bin/sh\necho No driver; exit 9\n");
    assertRefused(job(gpu(1), ""), "has none (nvidia-smi says: No driver)");
    assertTrue(
        box.direct.diagnose(box.host).stream().allMatch(row -> row.status() == Check.Status.OK));
  }

  private static void assertRefused(Box.Draft job, String words) throws IOException {
    SubmitOutcome outcome = job.offer();
    assertTrue(
        outcome instanceof SubmitOutcome.Refused refused && refused.message().contains(words),
        outcome.toString());
  }

  @Test
  void submittingAgainGivesTheSameJob() throws IOException {
    Box.Draft draft = box.job("echo once >>runs");
    JobRef job = draft.submit();
    box.ending(job);
    assertEquals(job.schedulerId(), draft.submit().schedulerId());
    box.ending(job);
    assertEquals("once", read(job, "runs"));
  }

  @Test
  void aLargeArrayWaitsWithoutProcessesAndLetsAnAllocationPass() throws IOException {
    JobRef array =
        box.job("echo $berth_scheduler_id >id.$berth_index\n" + GATE)
            .with(job -> job.size = OptionalInt.of(10_000))
            .submit();
    JobRef holder = box.job(GATE).with(job -> job.interactive = true).submit();
    assertEquals("1_1", read(array, "id.1"));
    box.direct.cancel(box.host, List.of("1_2", "1_0"));
    eventually(() -> box.state(holder) == JobState.RUNNING);
    assertEquals(9_998, box.live(array).size());
    open(holder);
    assertEquals("1_3", read(array, "id.3"));
    box.direct.cancel(box.host, IntStream.range(0, 10_000).mapToObj(i -> "1_" + i).toList());
    assertEquals(JobState.CANCELLED, box.ending(array).state());
    assertFalse(Files.exists(file(array, "id.2")) || Files.exists(file(array, "id.4")));
  }

  @Test
  void runsEachJobOfAnArrayOnceWithinItsLimit() throws IOException {
    JobRef array =
        box.job("mkdir alone && echo -n $berth_index >>order && rmdir alone")
            .with(job -> job.size = OptionalInt.of(8))
            .with(job -> job.parallel = OptionalInt.of(1))
            .submit();
    box.ending(array);
    assertEquals("01234567", Files.readString(file(array, "order")));
  }

  @Test
  void waitsForDependenciesAndPassesTheirFailureOn() throws IOException {
    JobRef good = box.job(GATE + "echo SUCCEEDED 0 >done").submit();
    JobRef next = box.job(GATE).with(job -> job.after = List.of(good)).submit();
    JobRef last = box.job("").with(job -> job.after = List.of(good, next)).submit();
    assertEquals(JobState.PENDING, box.state(next));
    open(good);
    eventually(() -> box.state(next) == JobState.RUNNING);
    box.direct.cancelNamed(box.host, List.of(next.jobName()));
    assertEquals("a job that it depends on did not succeed", box.ending(last).reason());
    assertEquals(JobState.CANCELLED, box.ending(last).state());
  }

  @Test
  void runsAgainWhenAskedButNotAfterACancel() throws IOException {
    JobRef job =
        box.job(
                """
                [ -e second ] || { touch second; berth_requeue limit; exit 143; }
                trap 'berth_requeue terminated; echo $? >refused; exit 143' TERM
                echo >ready
                """
                    + GATE)
            .submit();
    read(job, "ready");
    box.cancel(job);
    assertTrue(box.ending(job).reason().startsWith("cancelled by "));
    assertEquals(
        List.of(JobState.TIMED_OUT, JobState.CANCELLED),
        box.history(job).stream().map(JobStatus::state).toList());
    assertEquals("1", read(job, "refused"));
  }

  @Test
  void cancelKillsWhatIgnoresTheSignal() throws IOException {
    JobRef job = box.job("trap '' TERM; set -m; sleep 300 & echo $! >child; wait").submit();
    String child = read(job, "child");
    box.cancel(job);
    assertEquals(JobState.CANCELLED, box.ending(job).state());
    eventually(() -> hasEnded(child));
  }

  @Test
  void tellsOfASignalAndEndsWhatTheJobLeftBehind() throws IOException {
    JobRef job = box.job("sleep 300 & echo $! >child; kill -9 $$").submit();
    assertEquals("killed by signal KILL", box.ending(job).reason());
    assertTrue(hasEnded(read(job, "child")));
  }

  private boolean hasEnded(String pid) {
    String state = box.host.run(Script.line("ps -o stat= -p " + pid)).stdout().strip();
    return state.isEmpty() || state.startsWith("Z");
  }

  @Test
  void aRebootEndsJobsThoughTheirPidsAreInUseAndFreesTheLock() throws IOException {
    JobRef job =
        box.job("[ -e first ] && exit; echo $PPID $$ >first\n" + GATE)
            .with(draft -> draft.resumable = true)
            .submit();
    box.host.run(Script.line("kill -9 " + read(job, "first")));
    Path state = Path.of(QueueScript.stateFolder(box.host));
    String stranger = ProcessHandle.current().pid() + "@1@earlier-boot";
    Files.write(state.resolve("running/1_0"), List.of("1 - 0", stranger, stranger));
    Files.move(state.resolve("lock/free"), state.resolve("lock/" + stranger));
    assertEquals(JobState.SUCCEEDED, box.ending(job).state());
    assertEquals(JobState.NODE_FAILED, box.history(job).get(0).state());
    assertEquals("the machine restarted", box.history(job).get(0).reason());
  }

  @Test
  void runsAnOwnScriptWhereALoginStarts() throws IOException {
    JobRef job = box.job("#SBATCH --time=1\npwd; echo oops >&2; exit 4\n").submitAsOwnScript();
    assertEquals(OptionalInt.of(4), box.ending(job).exitCode());
    ScriptJob made = box.direct.scriptJobs(box.host, job).get(0);
    assertEquals(box.host.expand(".") + "\n", Files.readString(Path.of(made.stdout())));
    assertEquals("oops\n", Files.readString(Path.of(made.stderr())));
  }

  @Test
  void worksWithPsWhereThereIsNoProc() throws IOException {
    try (Box mac = new Box(root.resolve("mac"), true, profile -> profile)) {
      JobRef first =
          mac.job("sleep 300 & echo $! >child\n" + GATE)
              .with(job -> job.resources = cpu(2))
              .submit();
      JobRef second = mac.job("echo started >said").submit();
      String child = read(first, "child");
      assertFalse(Files.exists(file(second, "said")));
      open(first);
      assertEquals("started", read(second, "said"));
      assertTrue(hasEnded(child));
      assertEquals("SUCCEEDED 0", read(first, "direct/ended/0"));
    }
  }
}
