package dev.berth.slurm.internal;

import static dev.berth.slurm.internal.CannedShell.SLURM;
import static dev.berth.slurm.internal.CannedShell.giving;
import static dev.berth.slurm.internal.CannedShell.ref;
import static dev.berth.slurm.internal.CannedShell.saying;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.spi.Consumption;
import dev.berth.spi.Explanation;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.QueueRow;
import dev.berth.spi.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueueTest {
  private static String line(String job, String task, String state, String exit, String reason) {
    String host =
        state.equals("PENDING") || reason.equals("BadConstraints")
            ? "n/a|" + exit + "|main|me|"
            : "gpu01|" + exit + "|main|me|gpu[01-02]";
    return "%s|%s|%s|%s|gpu01|2|cpu=2,mem=512M,node=2|gres/gpu:a100:2|N/A|1-02:03:04|3-00:00:00|1000600|(null)|%s|a|b%s\n"
        .formatted(job, task, state, host, reason, job);
  }

  private static JobStatus status(String state, String exit, String reason) {
    return SLURM
        .live(
            saying("@@ jobs \n" + line("7", "N/A", state, exit, reason)),
            List.of(ref("a|b7", 0, "7")))
        .get(0);
  }

  @ParameterizedTest
  @CsvSource({
    "PENDING,Priority,PENDING,false",
    "PENDING,'ReqNodeNotAvail, UnavailableNodes:gpu[01,03]',PENDING,false",
    "PENDING,QOSMaxJobsPerUserLimit,PENDING,false",
    "PENDING,AssocGrpGRES,PENDING,false",
    "PENDING,SomethingNew,PENDING,false",
    "PENDING,PartitionTimeLimit,PENDING,true",
    "PENDING,QOSMaxGRESPerJob,PENDING,true",
    "PENDING,AssocMaxWallDurationPerJobLimit,PENDING,true",
    "PENDING,DependencyNeverSatisfied,PENDING,true",
    "PENDING,JobHeldUser,HELD,false",
    "PENDING,launch failed requeued held,HELD,true",
    "COMPLETING,None,RUNNING,false",
    "A_NEW_STATE,None,RUNNING,false",
    "STOPPED,None,SUSPENDED,false",
    "TIMEOUT,TimeLimit,TIMED_OUT,false",
    "NODE_FAIL,NodeDown,NODE_FAILED,false"
  })
  void readsStatesAndWhatNeverClears(
      String state, String reason, JobState expected, boolean stuck) {
    JobStatus status = status(state, "0:0", reason);
    assertEquals(
        List.of(expected, stuck, "a|b7"),
        List.of(status.state(), status.stuck(), status.jobName()));
  }

  @Test
  void givesAnExitCodeOnlyForAnExit() {
    assertEquals(OptionalInt.of(3), status("FAILED", "3:0", "NonZeroExitCode").exitCode());
    assertEquals(OptionalInt.of(3), status("FAILED", "768", "NonZeroExitCode").exitCode());
    assertEquals(OptionalInt.empty(), status("OUT_OF_MEMORY", "0:125", "OutOfMemory").exitCode());
    assertEquals(OptionalInt.empty(), status("CANCELLED", "0:0", "None").exitCode());
    assertTrue(status("FAILED", "0:53", "JobLaunchFailure").reason().contains("not shared"));
  }

  @Test
  void asksOnceAndNeverPassesOffAFailureAsAnEmptyQueue() {
    CannedShell shell =
        giving(Reply.of(1, "@@ jobs \n", "slurm_load_jobs error: Socket timed out"));
    assertThrows(
        ClusterException.class,
        () -> SLURM.live(shell, List.of(ref("a", 0, "1"), ref("b", 0, "2"))));
    assertEquals(1, shell.requests().size());
  }

  @Test
  void leavesOutWhatARefusalLeftBehind() {
    String ghost = "@@ jobs \n" + line("7", "N/A", "FAILED", "0:1", "BadConstraints");
    assertEquals(List.of(), SLURM.live(saying(ghost), List.of(ref("a|b7", 0, ""))));
    assertEquals(JobState.FAILED, status("FAILED", "0:1", "BadConstraints").state());
  }

  @Test
  void asksTheClustersThatHoldTheJobs() {
    String job = line("7", "2", "RUNNING", "0:0", "None");
    CannedShell shell = saying("@@ jobs \n" + job + "@@ jobs alpha\nCLUSTER: alpha\n" + job);

    List<JobStatus> live =
        SLURM.live(shell, List.of(ref("x", 0, "1"), ref("a|b7", 2, "7_2;alpha")));

    assertEquals(List.of("7_2;alpha"), live.stream().map(JobStatus::schedulerId).toList());
    assertEquals("-,alpha", shell.requests().get(0).get(0));
  }

  @Test
  void listsJobsWithTheirNodesAndGpus() {
    List<QueueRow> rows =
        SLURM.queue(
            saying(
                "@@ jobs \n"
                    + line("7", "N/A", "RUNNING", "0:0", "None")
                    + line("8", "3-9%2", "PENDING", "0:0", "Priority")),
            true);

    assertEquals(
        new QueueRow(
            "7",
            "a|b7",
            "me",
            JobState.RUNNING,
            "",
            List.of("gpu01", "gpu02"),
            4,
            Duration.parse("PT26H3M4S"),
            Optional.of(Duration.ofDays(3))),
        rows.get(0));
    assertEquals("8_[3-9]", rows.get(1).schedulerId());
  }

  @Test
  void explainsWithTheOwnJobInTheWayAndTheEstimate() {
    String queue =
        "@@ jobs \n"
            + line("7", "N/A", "RUNNING", "0:0", "None")
            + line("8", "N/A", "PENDING", "0:0", "Resources")
            + "@@ now \n1000000\n";

    assertEquals(
        new Explanation(
            "It waits: the resources that it asks for are in use (Resources). Your own job 7 (a|b7) runs on gpu[01-02], the node that this one asks for."
                + " cluster.availability() shows what is free. Slurm's estimated start is 1970-01-12T13:56:40Z, in 10m.",
            false),
        SLURM.explain(saying(queue), ref("a|b8", 0, "8")));
  }

  @Test
  void readsAttemptsAndPassesOverOldJobsWithTheSameId() {
    String records =
        """
        @@ records
        42|COMPLETED|0:0|old7|last year
        42|REQUEUED|0:0|gpu[02-03]|mine
        42|CANCELLED by 1060|0:0|None assigned|mine
        43_[1,4-8:4%2]|CANCELLED by 0|0:0|None assigned|array
        @@ users
        1060|ada
        """;

    List<JobStatus> history =
        SLURM.history(saying(records), List.of(ref("mine", 0, "42"), ref("array", 8, "43_8")));

    assertEquals(
        List.of("42 PREEMPTED gpu02", "42 CANCELLED ", "43_8 CANCELLED "),
        history.stream()
            .map(each -> each.schedulerId() + " " + each.state() + " " + each.node())
            .toList());
    assertEquals("by ada", history.get(1).reason());
    assertEquals(3, SLURM.history(saying(records), List.of(ref("array", 0, ""))).size());
  }

  @Test
  void tellsAccountingThatIsOffFromAccountingThatIsDown() {
    List<JobRef> jobs = List.of(ref("mine", 0, "42"));
    assertEquals(
        List.of(),
        SLURM.history(
            giving(Reply.of(1, "", "Slurm accounting storage is disabled\n")),
            List.of(ref("mine", 0, ""))));
    assertThrows(
        ClusterException.class,
        () -> SLURM.history(giving(Reply.of(1, "", "sacct: error: Connection refused")), jobs));
  }

  @Test
  void addsUpWhatStepsUsed() {
    String measured =
        """
        @@ queued
        34|RUNNING|1:06
        @@ running
        213503982334-14:25:51|1|
        00:10.000|2|1.50G
        @@ recorded
        34|00:01:00|00:00.060||mine
        34.0|00:00:06|00:00.060|51200K|python
        """;

    assertEquals(
        new Consumption(
            Optional.of(Duration.ofSeconds(66)),
            Optional.of(Duration.ofMillis(20_060)),
            OptionalLong.of(3L << 29)),
        SLURM.consumption(saying(measured), ref("mine", 0, "34")));
  }

  @Test
  void cancelsAnArrayInOneWordAndForgivesEndedJobs() {
    CannedShell shell =
        giving(
            Reply.of(
                1, "", "scancel: error: Kill job error on job id 5: Invalid job id specified\n"));
    SLURM.cancel(shell, List.of("7_1", "5", "7_[3-4%2]", "9;alpha"));

    assertEquals(
        List.of(List.of("-", "cancel", "7_[1,3-4]", "5"), List.of("alpha", "cancel", "9")),
        shell.requests());
    assertThrows(IllegalArgumentException.class, () -> SLURM.cancel(shell, List.of("--me")));
    assertThrows(
        ClusterException.class,
        () ->
            SLURM.cancel(
                giving(
                    Reply.of(
                        0,
                        "",
                        "scancel: error: Kill job error on job id 5: Access/permission denied")),
                List.of("5")));
  }
}
