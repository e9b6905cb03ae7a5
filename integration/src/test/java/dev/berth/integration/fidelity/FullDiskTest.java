package dev.berth.integration.fidelity;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Result;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class FullDiskTest {
  private static final String FILL = "cat /dev/zero >/small/filling 2>/dev/null; true";

  abstract static class Jobs extends Contract {
    @AfterEach
    void empty() {
      TestCluster.disruptible().exec("login", "rm -rf /small/*");
    }

    @Test
    void aFullWorkDirectoryHidesNoEndingAndStartsNothingThatItCannotRecord() {
      Cluster cluster = connect(fixture().profile().workDir("/small/work"));
      String begins = "echo $BERTH_JOB_ID >>" + file("runs") + "; echo ready; ";
      Job prints = cluster.submit(SMALL, begins + gate("full") + "; seq 20000");
      Job fails = cluster.submit(SMALL, begins + gate("full") + "; exit 3");
      Job outlasts =
          cluster.submit(
              SMALL,
              begins
                  + gate("full")
                  + "; seq 20000; echo >%s; %s; sleep 0.2; echo last"
                      .formatted(file("printed"), gate("free")));
      Job queued = cluster.submit(JobSpec.of(SMALL, Command.shell(begins)).after(prints));
      Job resumes =
          cluster.submit(
              JobSpec.of(SMALL, Command.shell("trap 'exit 1' USR2; " + begins + gate("never")))
                  .resumable(2));
      List<Job> running = List.of(prints, fails, outlasts, resumes);
      running.forEach(job -> awaitOutput(job, "ready"));
      fixture().exec(FILL);
      open("full");
      warn(resumes);

      JobResult printed = assertEnds(SUCCEEDED, prints);
      assertTrue(printed.truncated());
      assertMentions(printed.reason(), "some of its output could not be stored");
      assertMentions(printed.stdout(), "some output is missing", "ready\n1\n");
      JobResult failed = assertEnds(FAILED, fails);
      assertEquals(List.of(3, false), List.of(failed.exitCode().getAsInt(), failed.truncated()));
      assertMentions(assertEnds(FAILED, queued).reason(), "attempt 1 did not start", "full");
      assertMentions(assertEnds(FAILED, resumes).reason(), "attempt 2 did not start", "full");
      assertEquals(
          running.stream().map(Job::id).sorted().toList(),
          lines("runs").stream().sorted().toList());

      await().until(() -> !lines("printed").isEmpty());
      fixture().exec("rm /small/filling");
      open("free");
      assertMentions(
          assertEnds(SUCCEEDED, outlasts).stdout(), "could not store some output here]\nlast\n");
    }

    @Test
    void aTimeLimitOnAFullDiskIsATimeLimit() {
      Job job =
          connect(fixture().profile().workDir("/small/work"))
              .submit(cpu(1).time("3s"), FILL + "; seq 20000; sleep 600");

      assertTrue(assertEnds(TIMED_OUT, job).truncated());
    }

    @Test
    void aJobThatIsKilledAfterItLostOutputSaysSo() {
      // More than a pipe holds, so that a write has failed by the time of the kill.
      Job job =
          connect(fixture().profile().workDir("/small/work"))
              .submit(SMALL, FILL + "; seq 200000; rm /small/filling; kill -KILL $PPID");

      JobResult killed = assertEnds(FAILED, job);
      assertTrue(killed.truncated());
      assertMentions(killed.reason(), "some of its output could not be stored");
      Cluster later = connect(fixture().profile().workDir("/small/work"));
      assertTrue(assertEnds(FAILED, later.job(job.id())).truncated());
    }

    abstract void warn(Job job);
  }

  @Nested
  @Disruptive
  class OnSlurm extends Jobs {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.disruptible());
    }

    @Override
    void warn(Job job) {
      fixture().exec("scancel --batch --signal=USR2 " + job.schedulerId());
    }

    @Test
    void anAllocationOutlivesAFullTemporaryFolder() {
      Cluster cluster = connect(fixture().profile().with("loginEnv.TMPDIR", "/small"));
      try (Allocation node = cluster.allocate(SMALL)) {
        Result filled = node.run(FILL + "; seq 20000");
        assertEquals(0, filled.exitCode());
        assertTrue(filled.truncated());
        assertMentions(filled.stdout(), "some output is missing");

        try (Allocation later = cluster.allocate(SMALL)) {
          assertEquals(20000, later.run("seq 20000").stdout().lines().count());
        }
        assertFalse(node.run("rm -v /small/filling").orThrow().truncated());
      }
    }
  }

  @Nested
  @Disruptive
  class OnCondor extends Jobs {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(TestCluster.disruptible());
    }

    @Override
    void warn(Job job) {
      fixture().preempt(job);
    }
  }
}
