package dev.berth.integration.sweep;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Sweep;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.JobFaults;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

@StartsEarly
class PackedSweepTest {
  @Nested
  class Local extends PackedTestBase {
    @Override
    protected SchedulerFixture newFixture() {
      return new LocalFixture();
    }

    @Override
    protected void preempt(Job point) {
      JobFaults.preempt(cluster(), point);
    }
  }

  abstract static class OnCluster extends PackedTestBase {
    @Test
    void requeuesAWorkerWhoseTimeDoesNotFitTheNextPoint() {
      // After one point, the 50 s that a worker can use have no room for another.
      Sweep sweep =
          cluster()
              .submit(
                  points(
                          2,
                          n ->
                              point(n, "sleep 3; echo $BERTH_PACKED").resources(cpu(1).time("48s")))
                      .packed(cpu(1).time("1m"), 1));

      assertEquals(Map.of(SUCCEEDED, 2), sweep.await(PATIENCE).counts());
      assertEquals(List.of("0.1", "1.1"), starts());
      assertEquals(1, sweep.jobs().stream().map(Job::schedulerId).distinct().count());
      assertEquals(
          2,
          sweep.jobs().stream().map(it -> it.await().stdout().split("/", 2)[0]).distinct().count());
    }

    @Test
    void thePointsOfAWorkerThatTheUserCancelsAreCancelled() {
      Sweep sweep =
          cluster().submit(points(3, n -> point(n, "echo up; " + gate("never"))).packed(WORKER, 1));
      awaitOutput(sweep.jobs().get(0), "up");
      // The log can be read before the client has learnt of the start, and so of the worker's id.
      awaitState(sweep.jobs().get(0), RUNNING);

      fixture().cancel(sweep.jobs().get(0));

      assertEquals(Map.of(CANCELLED, 3), sweep.await(PATIENCE).counts());
      assertFalse(sweep.needsClient());
    }
  }

  @Nested
  @ClusterTest
  class Slurm extends OnCluster {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }

    @Override
    protected void preempt(Job point) {
      fixture().exec("scontrol requeue " + point.schedulerId());
    }

    /** Submits two held workers, and releases one. */
    private Sweep withASpareWorker(IntFunction<JobSpec> jobs) {
      Sweep sweep =
          cluster()
              .submit(points(3, jobs).key("spare").packed(WORKER.option("slurm", "hold", ""), 2));
      await().until(() -> sweep.counts().equals(Map.of(HELD, 3)));
      assertMentions(sweep.jobs().get(2).explain(), "No worker runs");
      fixture().exec("scontrol release $(squeue --me --noheader --array --format=%i | tail -1)");
      return sweep;
    }

    @Test
    void dismissesAWorkerThatWasNotNeeded() {
      Sweep sweep = withASpareWorker(n -> point(n, "true"));

      assertEquals(Map.of(SUCCEEDED, 3), sweep.await(PATIENCE).counts());
      awaitEmptyQueue();
    }

    @Test
    void pruningDismissesItToo() {
      Sweep sweep = withASpareWorker(n -> point(n, "true"));
      sweep.jobs().forEach(job -> assertEnds(SUCCEEDED, job));

      assertEquals(List.of(sweep.id()), cluster().prune(Duration.ZERO));
      awaitEmptyQueue();
    }

    @Test
    void aWorkerOfARemovedSweepRunsNoPointOfANewOneWithItsKey() {
      Sweep old = withASpareWorker(n -> JobSpec.of(cpu(1), "true"));
      old.jobs().forEach(job -> assertEnds(SUCCEEDED, job));
      await().until(() -> fixture().queuedNames().size() == 1);
      String spare = fixture().exec("squeue --me --noheader --array --format=%i").strip();
      fixture().exec("rm -r \"$(dirname " + old.outputDirectory() + ")\"");
      Sweep next =
          connect(fixture().profile())
              .submit(
                  points(1, n -> point(n, "true"))
                      .key("spare")
                      .packed(WORKER.option("slurm", "hold", ""), 1));

      fixture().exec("scontrol release " + spare);

      await().until(() -> fixture().queuedNames().size() == 1);
      assertEquals(List.of(), starts());
      next.cancel();
    }

    @Test
    void cancellingASpareWorkerDoesNotMakeALaterCrashACancel() {
      String dies =
          FIND_WORKER
              + "((BERTH_ATTEMPT > 1)) || { "
              + gate("kill")
              + "; kill -KILL $worker; sleep 300; }";
      Sweep sweep = withASpareWorker(n -> point(n, n == 0 ? dies : "true"));
      awaitState(sweep.jobs().get(0), RUNNING);

      fixture().exec("scancel --me --state=PENDING");
      open("kill");

      await()
          .until(
              () -> sweep.jobs().get(0).state() == HELD || sweep.jobs().get(0).state().isFinal());
      sweep.jobs().get(0).releaseHold();
      assertEquals(Map.of(SUCCEEDED, 3), sweep.await(PATIENCE).counts());
    }
  }

  @Nested
  @ClusterTest
  class Condor extends OnCluster {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(TestCluster.shared());
    }

    @Override
    protected void preempt(Job point) {
      fixture().preempt(point);
    }
  }
}
