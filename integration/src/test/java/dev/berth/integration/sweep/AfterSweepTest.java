package dev.berth.integration.sweep;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.RefusedException;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

@StartsEarly
class AfterSweepTest {
  abstract static class Cases extends Contract {
    Sweep sweep(Cluster cluster, String... lines) {
      return cluster.submit(
          SweepSpec.of(
                  Grid.of("line", List.of(lines)), point -> JobSpec.of(SMALL, point.get("line")))
              .maxParallel(1));
    }

    @Test
    void evaluatesWithNoClientAfterAPointHasFailedOrWasCancelled() {
      Cluster first = connect(fixture().profile());
      String good = gate("go") + "; echo good >>" + file("order");
      Sweep mixed = sweep(first, gate("go") + "; exit 1", "echo never", good);
      Sweep fine = sweep(first, good, "true");
      JobSpec evaluate = JobSpec.of(SMALL, "cat " + file("order"));
      Job anyway = first.submit(evaluate.afterEnd(mixed).after(fine));
      Job doomed = first.submit(evaluate.after(mixed));
      Job ofUnstarted = first.submit(evaluate.after(mixed.jobs().get(1)));
      Job tidy = first.submit(JobSpec.of(SMALL, "true").afterEnd(mixed.jobs().get(0)));
      mixed.jobs().get(1).cancel();
      first.close();

      open("go");
      awaitEmptyQueue();

      assertEquals("good\ngood\n", assertEnds(SUCCEEDED, cluster().job(anyway.id())).stdout());
      assertEnds(SUCCEEDED, cluster().job(tidy.id()));
      for (Job job : List.of(doomed, ofUnstarted)) {
        assertMentions(assertEnds(CANCELLED, cluster().job(job.id())).reason(), "depend");
        assertEquals(List.of(), cluster().job(job.id()).attempts());
      }
      assertMentions(
          assertEnds(CANCELLED, cluster().submit(evaluate.after(mixed))).reason(), mixed.id());
    }
  }

  @Nested
  class Local extends Cases {
    @Override
    protected SchedulerFixture newFixture() {
      return new LocalFixture();
    }

    @Test
    void countsAPointByItsLastRetry() {
      String secondTime = "[ -e %s ] || { : >%1$s; exit 1; }; ".formatted(file("tried"));
      Sweep sweep = sweep(cluster(), "true", secondTime + gate("go") + "; echo 2 >" + file("out"));
      assertEnds(FAILED, sweep.jobs().get(1));
      sweep.retryFailed();

      Job next = cluster().submit(JobSpec.of(SMALL, "cat " + file("out")).after(sweep));
      open("go");

      assertEquals("2\n", assertEnds(SUCCEEDED, next).stdout());
    }

    @Test
    void refusesASweepThatIsNotAllQueued() {
      Cluster limited = connect(fixture().profile().with("limits.jobs", "1"));
      Sweep sweep = sweep(limited, gate("go"), "true");

      JobSpec next = JobSpec.of(SMALL, "true").afterEnd(sweep);
      assertMentions(
          assertThrows(RefusedException.class, () -> limited.submit(next)).getMessage(),
          "needsClient");
      open("go");
      sweep.await(PATIENCE);
    }
  }

  @Nested
  @ClusterTest
  class Slurm extends Cases {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }

  @Nested
  @ClusterTest
  class Condor extends Cases {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(TestCluster.shared());
    }
  }
}
