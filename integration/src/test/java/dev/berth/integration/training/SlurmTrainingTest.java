package dev.berth.integration.training;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Progress;
import dev.berth.Resources;
import dev.berth.SweepSpec;
import dev.berth.integration.StartsEarly;
import dev.berth.slurm.Slurm;
import dev.berth.spi.Sh;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.Faults;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Steps, tasks and Slurm's own clock. */
@ClusterTest
@StartsEarly
class SlurmTrainingTest extends TrainingTestBase {
  private static final String ON_TERMINAL =
      "import pty, sys; pty.spawn(['bash', '-c', sys.argv[1]])";

  private final TestCluster site;

  SlurmTrainingTest(TestCluster site) {
    this.site = site;
  }

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(site);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "USR2; srun python3 saver.py --workers fork",
        "USR2; srun bash -c 'python3 saver.py --exit 0 | cat'",
        "TERM; srun python3 saver.py --workers fork --signal TERM | tee log"
      })
  void theTasksOfSrunAreWarnedOnBothNodes(String signal, String line) {
    JobSpec spec = JobSpec.of(SMALL.nodes(2).time("30m"), shell(line));
    Job job = cluster().submit(spec.resumable(2).warningSignal(signal));
    awaitRanks(job, 2);

    fixture().exec("scancel --batch --signal=" + signal + " " + job.schedulerId());

    assertResumed(job, 2);
  }

  @Test
  void aProgramThatSavesOnSlurmsOwnTermGetsNoSecondOneAndItsZeroIsNoFinish() {
    JobSpec spec = JobSpec.of(SMALL, shell("python3 saver.py --signal TERM --exit 0"));
    Job job = cluster().submit(spec.resumable(2));
    awaitRanks(job, 1);

    fixture().exec("scontrol requeue " + job.schedulerId());

    assertResumed(job, 1);
  }

  @Test
  void theWarningFollowsALimitThatIsShortenedOrLengthened() {
    JobSpec hour = JobSpec.of(SMALL.time("1h"), shell("python3 saver.py")).resumable(2);
    Job shortened = cluster().submit(hour);
    Job lengthened =
        cluster().submit(JobSpec.of(SMALL.time("30s"), "echo ran; " + gate("go")).resumable(2));
    awaitOutput(lengthened, "ran");
    site.exec("login", "scontrol update TimeLimit=60 JobId=" + lengthened.schedulerId());
    awaitRanks(shortened, 1);
    fixture().exec("scontrol update TimeLimit=1 JobId=" + shortened.schedulerId());

    assertEquals(List.of(TIMED_OUT, SUCCEEDED), attemptStates(assertResumed(shortened, 1)));
    open("go");
    assertEquals(List.of(SUCCEEDED), attemptStates(assertEnds(SUCCEEDED, lengthened)));
  }

  @Test
  @Disruptive
  void aTermThatOnlyTheStepsGetAtPreemptionIsAPreemption() {
    String config = site.exec("login", "cat /etc/slurm/slurm.conf");
    site.exec("login", "sed -i /send_user_signal/d /etc/slurm/slurm.conf");
    try {
      site.faults().restart(Faults.Daemon.SLURMCTLD);
      Resources node = SMALL.onNode("gpu01").partition("graceful");
      String step = "srun python3 saver.py --signal TERM --exit ";
      Job resumable = cluster().submit(JobSpec.of(node, shell(step + 1)).resumable(2));
      Job once = cluster().submit(node, shell(step + 0));
      // It ends by itself in the grace time, and only names srun.
      Job stepless =
          cluster()
              .submit(
                  node,
                  "echo no srun; until squeue -hj $SLURM_JOB_ID -O PreemptTime | grep -q :; do sleep 1; done");
      Job point =
          cluster()
              .submit(
                  SweepSpec.of(
                          Grid.of("n", 1),
                          p -> JobSpec.of(cpu(1), shell("((BERTH_ATTEMPT > 1)) || " + step + 0)))
                      .packed(node, 1))
              .jobs()
              .get(0);
      awaitRanks(resumable, 1);
      awaitRanks(once, 1);
      awaitRanks(point, 1);
      awaitOutput(stepless, "no srun");

      fixture().preempt(once);

      assertEnds(PREEMPTED, once);
      assertEnds(SUCCEEDED, stepless);
      assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(assertEnds(SUCCEEDED, point)));
      assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(assertResumed(resumable, 1)));
    } finally {
      site.exec("login", "printf %s " + Sh.quote(config) + " >/etc/slurm/slurm.conf");
      site.faults().restart(Faults.Daemon.SLURMCTLD);
    }
  }

  @Test
  void tasksAreCountedOnlyWhereTheUserCountsThemAndShareTheThreads() {
    String show = "echo ${SLURM_NTASKS-none} $BERTH_NODES $(srun printenv OMP_NUM_THREADS)";
    Job plain = cluster().submit(cpu(4).time("5m"), show);
    Job tasks = cluster().submit(Slurm.resources("-t5 --ntasks-per-node=4 -c2"), show);
    Job spread = cluster().submit(Slurm.resources("-t5 --ntasks=4 --ntasks-per-node=2"), show);
    Resources raw = SMALL.option("slurm", "ntasks", "2").option("slurm", "ntasks-per-node", "1");
    Job rawSpread = cluster().submit(raw, show);
    Job torchrun = cluster().submit(cpu(8).time("5m"), ": torchrun --nproc-per-node=4; " + show);

    assertEquals("none 1 4\n", assertEnds(SUCCEEDED, plain).stdout());
    assertEquals("4 1 2 2 2 2\n", assertEnds(SUCCEEDED, tasks).stdout());
    assertEquals("4 2 1 1 1 1\n", assertEnds(SUCCEEDED, spread).stdout());
    assertEquals("2 2 1 1\n", assertEnds(SUCCEEDED, rawSpread).stdout());
    assertEquals("none 1 2\n", assertEnds(SUCCEEDED, torchrun).stdout());
  }

  @Test
  @Disruptive
  void gpusAreWhatWasGrantedHoweverTheyWereAskedFor() {
    Resources raw = SMALL.option("slurm", "gpus-per-task", "a100:1");
    assertEquals("1\n", assertEnds(SUCCEEDED, cluster().submit(raw, "echo $BERTH_GPUS")).stdout());

    Resources bound = Slurm.resources("-t5 -N2 --ntasks-per-node=2 --gpus-per-task=1 -c2");
    Job ranks = cluster().submit(bound, shell("python3 reduce.py").onEachGpu());
    assertMentions(assertEnds(SUCCEEDED, ranks).stdout(), "rank 3 local 1 sum 6 gpus 2 threads 2");

    Cluster byTotal = connect(fixture().profile().with("slurm.gpuStyle", "gpus"));
    try (Allocation node = byTotal.allocate(gpu(2).nodes(2).time("5m"))) {
      // A terminal drops what was typed before its program is ready, so it is typed again.
      String typed = "echo \"gpus=$CUDA_VISIBLE_DEVICES tasks=$SLURM_NTASKS.\"; exit";
      String typing =
          "for n in {1..120}; do echo " + Sh.quote(typed) + " && sleep 1 || break; done";
      try (LocalFixture laptop = new LocalFixture()) {
        String terminal = Sh.join("python3", "-c", ON_TERMINAL, node.shellCommand());
        assertMentions(laptop.exec(typing + " | " + terminal), "gpus=0,1 tasks=.");
      }
    }
  }

  @Test
  void aPlainCommandOnTwoNodesGetsANotice() {
    List<String> notices = new CopyOnWriteArrayList<>();
    ConnectOptions options =
        ConnectOptions.defaults()
            .progress(
                news -> {
                  if (news.kind() == Progress.Kind.NOTICE) {
                    notices.add(news.message());
                  }
                });
    try (Cluster cluster = Cluster.connect(fixture().profile(), options);
        Allocation node = cluster.allocate(SMALL.nodes(2))) {
      cluster.submit(SMALL.nodes(2), "srun hostname");
      node.run(shell("hostname").onEachNode().timeout(Duration.ofMinutes(2))).orThrow();
      assertEquals(List.of(), notices);

      cluster.submit(SMALL.nodes(2), "hostname");
      node.run("hostname");
      node.run("hostname");
    }
    assertEquals(2, notices.size(), notices::toString);
    notices.forEach(notice -> assertMentions(notice, "first of 2 nodes", "onEachNode()"));
  }
}
