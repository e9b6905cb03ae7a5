package dev.berth.integration.training;

import static dev.berth.Berth.gpu;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static java.util.Collections.nCopies;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.apptainer.Apptainer;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** PyTorch and Lightning themselves, which {@code scripts/test --real} installs. */
@Tag("real")
class RealTrainingTest {
  private static final String TORCH = "/home/torch";

  private record Run(Job job, int ranks) {}

  abstract static class Trainers extends TrainingTestBase {
    final TestCluster site = TestCluster.disruptible();

    /** Returns resources on one node, where a preemption leaves time to save. */
    abstract Resources preemptible(Resources resources);

    @BeforeEach
    void installTorch() {
      String folder = System.getProperty("berth.torch");
      assertNotNull(folder, "Run these tests with scripts/test --real.");
      if (site.exec("login", "ls " + TORCH + "/ready || true").isEmpty()) {
        site.copy(Path.of(folder), "login", "/home");
        site.exec("login", "chmod -R a+rX %s && echo >%1$s/ready".formatted(TORCH));
      }
    }

    Command torch(String line) {
      return shell(line).env("PATH", TORCH + "/bin:/usr/bin:/bin");
    }

    Apptainer container() {
      return Apptainer.image("docker-archive:" + site.baseImageArchive()).bind(TORCH);
    }

    Run submit(Resources resources, Command command, int ranks) {
      return new Run(cluster().submit(JobSpec.of(resources, command).resumable(3)), ranks);
    }

    List<Run> everyWay(Resources resources) {
      cluster().prepare(container());
      String trainer = "python torch_trainer.py";
      JobSpec exitsWithZero =
          JobSpec.of(resources, torch(trainer + " --exit 0 --workers spawn"))
              .resumable(3)
              .finishedWhen("$BERTH_CHECKPOINT_DIR/model.pt");
      return new ArrayList<>(
          List.of(
              submit(resources, torch(trainer), 1),
              new Run(cluster().submit(exitsWithZero), 1),
              submit(resources, torch(trainer + " 2>&1 | tee log"), 1),
              submit(
                  resources, torch("torchrun --standalone --nproc-per-node=2 torch_trainer.py"), 2),
              submit(resources, torch(trainer).in(container()), 1)));
    }

    @Test
    void resumesPastTheTimeLimit() {
      assertAll(
          everyWay(SMALL.time("100s")).stream().map(run -> () -> assertGoesOn(run, TIMED_OUT)));
    }

    @Test
    void resumesAfterPreemption() {
      List<Run> runs = everyWay(preemptible(SMALL.time("30m")));
      runs.forEach(run -> awaitRanks(run.job(), run.ranks()));

      preempt(runs.stream().map(Run::job).toList());

      assertAll(runs.stream().map(run -> () -> assertGoesOn(run, PREEMPTED)));
    }

    void preempt(List<Job> jobs) {
      jobs.forEach(fixture()::preempt);
    }

    @Test
    void lightningStartsARankOnEachGpuAndResumes() {
      Resources two = preemptible(gpu(2).cpus(2).time("30m"));
      Run run = submit(two, torch("python lightning_trainer.py --slow"), 2);
      awaitRanks(run.job(), 2);

      preempt(List.of(run.job()));

      assertMentions(assertGoesOn(run, PREEMPTED), "rank 0 of 2 finished", "rank 1 of 2 finished");
    }

    static String assertGoesOn(Run run, JobState cause) {
      JobResult result = assertEnds(SUCCEEDED, run.job());
      String log = result.stdout() + result.stderr();
      // How often a job meets its time limit depends on the machine's speed.
      int stops = cause == TIMED_OUT ? Math.max(1, result.attempts().size() - 1) : 1;
      assertEquals(nCopies(stops, cause), attemptStates(result).subList(0, stops), log);
      assertEquals(stops + 1, result.attempts().size(), log);
      for (int rank = 0; rank < run.ranks(); rank++) {
        Matcher saves = Pattern.compile("rank " + rank + " saved step (\\d+)").matcher(log);
        List<String> steps = saves.results().map(save -> save.group(1)).toList();
        assertTrue(!steps.isEmpty() && steps.size() <= stops, log);
        for (String step : steps) {
          Pattern resumed = Pattern.compile("rank " + rank + " resumed step " + step + "(?!\\d)");
          assertTrue(Integer.parseInt(step) >= 3 && resumed.matcher(log).find(), log);
        }
        assertTrue(
            Pattern.compile("rank " + rank + "( of \\d)? finished step \\d+ with slope 3.0")
                .matcher(log)
                .find(),
            log);
      }
      return log;
    }
  }

  @Nested
  @Disruptive
  class OnCondor extends Trainers {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(site);
    }

    @Override
    Resources preemptible(Resources resources) {
      return resources;
    }
  }

  @Nested
  @Disruptive
  class OnSlurm extends Trainers {
    private final Resources fourGpus = gpu(2).cpus(4).nodes(2).time("30m");

    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(site);
    }

    @Override
    Resources preemptible(Resources resources) {
      return resources.onNode("gpu01").partition("graceful");
    }

    @Override
    List<Run> everyWay(Resources resources) {
      List<Run> runs = super.everyWay(resources);
      runs.add(submit(resources, torch("srun python torch_trainer.py"), 1));
      return runs;
    }

    /** One urgent job takes the whole node. */
    @Override
    void preempt(List<Job> jobs) {
      fixture().preempt(jobs.get(0));
    }

    @Test
    void fourRanksOnTwoNodesAgree() {
      List<String> agreed =
          IntStream.range(0, 4).mapToObj(rank -> "rank " + rank + " sum 6 threads 2").toList();
      List<Command> commands =
          List.of(
              torch("python torch_reduce.py").onEachGpu(),
              torch("torchrun --nproc-per-node=2 torch_reduce.py").onEachNode());
      try (Allocation nodes = cluster().allocate(fourGpus)) {
        for (Command command : commands) {
          assertEquals(
              agreed,
              sortedLines(nodes.run(command.timeout(Duration.ofMinutes(3))).orThrow().stdout()));
        }
      }
      Environment apart = container().contained().home(fixture().folder());
      Job job = cluster().submit(fourGpus, commands.get(1).in(apart));
      assertEquals(agreed, sortedLines(assertEnds(SUCCEEDED, job).stdout()));
    }

    @Test
    void lightningTrainsOnTwoNodes() {
      Command train = torch("python lightning_trainer.py");
      for (Command command : List.of(train.onEachNode(), train.onEachGpu())) {
        String output = assertEnds(SUCCEEDED, cluster().submit(fourGpus, command)).stdout();
        IntStream.range(0, 4)
            .forEach(
                rank -> assertMentions(output, rank + " of 4 finished step 120 with slope 3.0"));
      }
    }

    @Test
    void theExampleProjectResumesOnTwoNodesToTheResultOfAnUnbrokenRun() {
      String code = cluster().files().sync(Path.of("../examples/project")).remotePath();
      Command train = torch("python train.py --epochs 30").directory(code).onEachGpu();
      Job unbroken = cluster().submit(fourGpus, train);
      Job broken = submit(fourGpus, train, 4).job();
      awaitOutput(broken, "epoch 1 of");
      fixture().exec("scancel --batch --signal=USR2 " + broken.schedulerId());

      String expected = assertEnds(SUCCEEDED, unbroken).stdout().replaceFirst("(?s).*finished", "");
      JobResult resumed = assertEnds(SUCCEEDED, broken);
      assertTrue(expected.matches(" at step 480 with accuracy (0.9|1.0)\\d+\n"), expected);
      assertEquals(2, resumed.attempts().size());
      assertTrue(
          resumed.stdout().matches("(?s).*saved step (\\d+)\nstarting at step \\1 on 4 x cpu.*"),
          resumed.stdout());
      assertTrue(resumed.stdout().endsWith(expected), resumed.stdout());
    }
  }
}
