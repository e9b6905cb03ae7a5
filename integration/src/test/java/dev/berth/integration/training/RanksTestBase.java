package dev.berth.integration.training;

import static dev.berth.Berth.gpu;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.Result;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Commands on each GPU and each node, for every scheduler. Each node has two GPUs. */
abstract class RanksTestBase extends TrainingTestBase {
  abstract int nodes();

  /** Has the scheduler warn a running job. */
  abstract void warn(Job job);

  Resources whole() {
    return gpu(2).cpus(4).nodes(nodes()).time("30m");
  }

  int world() {
    return 2 * nodes();
  }

  List<String> reduced() {
    return IntStream.range(0, world())
        .mapToObj(
            rank ->
                "rank %d local %d sum %d gpus 2 threads 2"
                    .formatted(rank, rank % 2, world() * (world() - 1) / 2))
        .toList();
  }

  @Test
  void ranksOfAnAllocationMeetAndWriteWholeLines() {
    try (Allocation node = cluster().allocate(whole())) {
      Result met = node.run(shell("python3 reduce.py").onEachGpu());
      assertEquals(reduced(), sortedLines(met.stdout()), met.stderr());
      assertEquals("", withoutSlurmsRemark(met.orThrow().stderr()));

      assertGivesTorchrunItsOptions(node);
      assertKeepsLinesWhole(node);
      assertPassesTextAsItIs(node);
      assertKillsEveryRank(node);
    }
  }

  private void assertGivesTorchrunItsOptions(Allocation node) {
    String line =
        """
        : torchrun --nproc-per-node=4
        [ $PET_MASTER_ADDR:$PET_MASTER_PORT = $MASTER_ADDR:$MASTER_PORT ] &&
          echo $NODE_RANK $PET_NODE_RANK $PET_NNODES $OMP_NUM_THREADS ${LOCAL_RANK-}${SLURM_NTASKS-}.
        """;
    assertEquals(
        IntStream.range(0, nodes()).mapToObj(n -> n + " " + n + " " + nodes() + " 1 .").toList(),
        sortedLines(node.run(shell(line).onEachNode()).orThrow().stdout()));
  }

  private void assertKeepsLinesWhole(Allocation node) {
    String program =
        """
        import os, sys
        for length in [0, 1, 479, 480, 481, 960, 5000] * 5:
            for stream in sys.stdout, sys.stderr:
                for _ in range(length):
                    stream.write(os.environ["RANK"])
                stream.write("\\n")
        print("unfinished", end="")
        """;
    Result result = node.run(Command.of("python3", "-").stdin(program).onEachGpu()).orThrow();
    Map<String, Long> expected =
        IntStream.range(0, world() * 5)
            .boxed()
            .flatMap(
                i ->
                    IntStream.of(0, 1, 479, 480, 481, 960, 5000)
                        .mapToObj(Integer.toString(i % world())::repeat))
            .collect(Collectors.groupingBy(Function.identity(), Collectors.counting()));
    assertEquals(expected, counts(withoutSlurmsRemark(result.stderr())));
    expected.put("unfinished", (long) world());
    assertEquals(expected, counts(result.stdout()));
  }

  /** Slurm 22.05 says this of {@code --cpu-bind=none} on a cluster that binds nothing. */
  private static String withoutSlurmsRemark(String stderr) {
    return stderr.replace("srun: cluster configuration lacks support for cpu binding\n", "");
  }

  private static Map<String, Long> counts(String text) {
    return text.lines().collect(Collectors.groupingBy(Function.identity(), Collectors.counting()));
  }

  private void assertPassesTextAsItIs(Allocation node) {
    String odd = " it's  \"$(no)\" %s \\n * é日 ".repeat(40);
    // The process that stays behind holds the rank's output open.
    Command show =
        Command.of("bash", "-c", "sleep 300 & printf '%s\\n' \"$0$A$B$MASTER_PORT\"", odd)
            .env("A", odd)
            .secretEnv("B", odd)
            .env("MASTER_PORT", "7");
    assertEquals(
        (odd + odd + odd + "7\n").repeat(world()), node.run(show.onEachGpu()).orThrow().stdout());
  }

  private void assertKillsEveryRank(Allocation node) {
    String line = "trap 'echo $RANK >>ended; exit 1' TERM; echo >>started; sleep 300 & wait";
    Execution running = node.start(shell(line).onEachGpu());
    await().until(() -> lines("started").size() == world());
    running.kill();
    assertFalse(running.await(PATIENCE).succeeded());
    assertEquals(world(), lines("ended").size());
  }

  @Test
  void oneRanksFailureEndsTheOthersAndIsNamed() {
    int last = world() - 1;
    String line =
        """
        [ $RANK != 0 ] || trap '' TERM
        echo >>started
        until [ $(wc -l <started) = $WORLD_SIZE ]; do sleep 0.1; done
        [ $RANK != %d ] || { echo "bad batch" >&2; exit 7; }
        sleep 600
        """
            .formatted(last);

    JobResult result = assertEnds(FAILED, cluster().submit(whole(), shell(line).onEachGpu()));

    assertEquals(OptionalInt.of(7), result.exitCode());
    assertTrue(
        result.reason().matches("rank " + last + " on \\S+ failed with exit code 7"),
        result.reason());
    assertEquals(
        "bad batch\nberth: " + result.reason() + "\n", withoutSlurmsRemark(result.stderr()));
  }

  @Test
  void everyRankIsWarnedAndTheFirstToSaveDoesNotEndTheOthers() {
    Command train = shell("python3 saver.py --workers fork | cat").onEachGpu();
    Job job =
        cluster()
            .submit(JobSpec.of(whole(), train).resumable(2).warningTime(Duration.ofMinutes(10)));
    awaitRanks(job, world());

    warn(job);

    assertEquals("", assertResumed(job, world()).reason());
  }

  @Test
  void onEachGpuSaysSoWhenThereIsNone() {
    Job job = cluster().submit(SMALL, shell("echo ran").onEachGpu());

    assertMentions(assertEnds(FAILED, job).stderr(), "no GPU", "gpu(n)");
    assertEquals(
        "ran\n",
        assertEnds(SUCCEEDED, cluster().submit(SMALL, shell("echo ran").onEachNode())).stdout());
  }
}
