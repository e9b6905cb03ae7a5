package dev.berth.integration.slurm;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.Faults;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

@Disruptive
class SlurmFaultsTest extends Contract {
  private final TestCluster site;

  SlurmFaultsTest(TestCluster site) {
    this.site = site;
  }

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(site);
  }

  @Test
  void resumesAfterGraceTimeAndWherePreemptionCancels() {
    site.exec(
        "login",
        "scontrol create PartitionName=cancelling Nodes=ALL PriorityTier=1 PreemptMode=CANCEL");
    Resources node = SMALL.onNode("gpu01");
    String saves =
        """
        cat "$BERTH_CHECKPOINT_DIR/state" 2>/dev/null && exit
        trap 'sleep 2; echo saved >"$BERTH_CHECKPOINT_DIR/state"; exit 1' USR2
        echo started
        """;
    Job warned =
        cluster().submit(JobSpec.of(node.partition("graceful"), saves + gate("never")).resumable());
    Job cancelled = cluster().submit(secondAttemptEnds(node.partition("cancelling")));
    String deafLine = "trap '' USR2; echo $BERTH_ATTEMPT; [ $BERTH_ATTEMPT = 2 ] && exit; ";
    Job deaf =
        cluster()
            .submit(JobSpec.of(node.partition("graceful"), deafLine + gate("never")).resumable());
    awaitOutput(deaf, "1");
    awaitOutput(warned, "started");
    awaitOutput(cancelled, "1");

    fixture().preempt(warned);

    assertEquals("started\nsaved\n", assertEnds(SUCCEEDED, warned).stdout());
    assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(warned.await()));
    assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(assertEnds(SUCCEEDED, cancelled)));
    // Slurm may start a job once more that it killed at the end of its grace time.
    awaitEmptyQueue();
    assertEquals("1\n2\n", assertEnds(SUCCEEDED, deaf).stdout());
    assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(deaf.await()));
    site.exec("login", "scontrol delete PartitionName=cancelling");
  }

  @Test
  void ridesOutAControllerRestartAndAKilledNode() {
    Job bystander = cluster().submit(SMALL.onNode("gpu02"), "echo 1; " + gate("go"));
    Job once = cluster().submit(SMALL.onNode("gpu01"), "echo 1; " + gate("never"));
    Job resumable = cluster().submit(secondAttemptEnds(SMALL.onNode("gpu01")));
    List.of(bystander, once, resumable).forEach(job -> awaitOutput(job, "1"));

    site.faults().restart(Faults.Daemon.SLURMCTLD);
    site.faults().killNode("gpu01");

    assertEquals("1\n", assertEnds(NODE_FAILED, once).stdout());
    awaitState(resumable, PENDING);
    site.faults().reviveNode("gpu01");
    assertEquals(List.of(NODE_FAILED, SUCCEEDED), attemptStates(assertEnds(SUCCEEDED, resumable)));
    assertEquals(RUNNING, bystander.state());
    open("go");
    assertEnds(SUCCEEDED, bystander);
  }

  @Test
  void tellsEndingsApartWithNoAccountingOnceSlurmHasForgottenThem() {
    Profile profile = fixture().profile();
    site.faults().accounting(false);
    site.exec("login", "echo MinJobAge=2 >>/etc/slurm/slurm.conf");
    site.faults().restart(Faults.Daemon.SLURMCTLD);
    Cluster first = connect(profile);
    Job good = first.submit(SMALL, gate("go"));
    Job bad = first.submit(SMALL, gate("go") + "; exit 5");
    Job slow = first.submit(SMALL.time("3s"), gate("never"));
    Job cancelled = first.submit(SMALL, "echo started; " + gate("never"));
    Job unstarted = first.submit(JobSpec.of(SMALL, "true").after(cancelled));
    Job killed = first.submit(SMALL, "trap '' TERM; echo started; " + gate("never"));
    Job silent = first.submit(SMALL.option("slurm", "hold", ""), "true");
    awaitOutput(cancelled, "started");
    awaitOutput(killed, "started");
    assertMentions(first.doctor().toString(), "keeps no records");
    first.close();

    fixture().cancel(cancelled);
    fixture().cancel(silent);
    fixture().cancel(killed);
    open("go");
    await().until(() -> fixture().exec("squeue --me -h -t all").isBlank());

    assertEquals(7, cluster().jobs().size());
    assertEnds(SUCCEEDED, cluster().job(good.id()));
    assertEquals(OptionalInt.of(5), assertEnds(FAILED, cluster().job(bad.id())).exitCode());
    assertEnds(TIMED_OUT, cluster().job(slow.id()));
    assertEnds(CANCELLED, cluster().job(cancelled.id()));
    assertMentions(
        assertEnds(CANCELLED, cluster().job(killed.id())).reason(), "Slurm keeps no record");
    assertMentions(assertEnds(CANCELLED, cluster().job(unstarted.id())).reason(), cancelled.id());
    assertEnds(JobState.LOST, cluster().job(silent.id()));
    assertEnds(SUCCEEDED, cluster().submit(JobSpec.of(SMALL, "true").after(good)));
  }

  private JobSpec secondAttemptEnds(Resources resources) {
    return JobSpec.of(
            resources, "echo $BERTH_ATTEMPT; [ $BERTH_ATTEMPT = 2 ] && exit; " + gate("never"))
        .resumable();
  }
}
