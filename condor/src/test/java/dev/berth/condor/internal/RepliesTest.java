package dev.berth.condor.internal;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Check;
import dev.berth.ClusterException;
import dev.berth.spi.CheckRow;
import dev.berth.spi.Explanation;
import dev.berth.spi.NodeRow;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Shell;
import dev.berth.spi.SubmitOutcome;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RepliesTest {
  private final Scheduler condor = new CondorScheduler();

  @Test
  void theIdIsAWholeLineAndTheRestAreNotices() {
    assertEquals(
        new SubmitOutcome.Accepted("12", List.of("Welcome to 3.1 - 3.2 Hall", "WARNING: old")),
        outcome(0, "Welcome to 3.1 - 3.2 Hall\n12.0 - 12.4\n", "\nWARNING: old\n"));
  }

  @Test
  void onlyAFailureThatCertainlyQueuedNothingIsARefusal() {
    String commit = "ERROR: Failed to commit job submission into the queue.\n";
    Map.of(
            "ERROR: Parse error in expression: \n\tRequirements = (a b)",
            SubmitOutcome.Refused.class,
            commit + "ERROR: Set +Group",
            SubmitOutcome.Refused.class,
            commit + "ERROR: The timeout attribute is required",
            SubmitOutcome.Refused.class,
            "ERROR: Failed to connect to local queue manager\nAUTHENTICATE:1003:Failed",
            SubmitOutcome.Down.class,
            "bash: condor_submit: command not found",
            SubmitOutcome.Refused.class,
            "ERROR: Failed to create proc\nNumber of submitted jobs would exceed MAX_JOBS_PER_OWNER",
            SubmitOutcome.Full.class,
            "ERROR: Can't find address of local schedd",
            SubmitOutcome.Down.class,
            commit,
            SubmitOutcome.Unclear.class,
            commit + "CEDAR:6001:Connection timed out",
            SubmitOutcome.Unclear.class,
            "",
            SubmitOutcome.Unclear.class)
        .forEach((words, kind) -> assertInstanceOf(kind, outcome(1, "", words), words));
    for (String died :
        List.of("ERROR:", "ERROR: Failed to create cluster\n", "\nERROR: Failed to queue job.\n")) {
      assertInstanceOf(SubmitOutcome.Unclear.class, outcome(1, "", died), died);
    }
    String cutShort =
        "ERROR: Failed to connect to local queue manager\nAUTHENTICATE:1002:Failure performing handshake";
    assertInstanceOf(SubmitOutcome.Down.class, outcome(1, "", cutShort));
    assertInstanceOf(SubmitOutcome.Unclear.class, outcome(0, "Welcome\n", ""));
    assertInstanceOf(SubmitOutcome.Unclear.class, outcome(137, "", "ERROR"));
  }

  @Test
  void holdsForMemoryAndTimeAreEndingsAndOthersCanBeReleased() {
    assertEquals(
        OUT_OF_MEMORY, CondorEndings.held(34, "Job has gone over cgroup memory limit").state());
    assertEquals(OUT_OF_MEMORY, CondorEndings.held(26, "MemoryUsage > RequestMemory").state());
    assertEquals(
        TIMED_OUT, CondorEndings.held(47, "The job exceeded allowed execute duration").state());
    assertEquals(TIMED_OUT, CondorEndings.held(26, "Job exceeded its walltime").state());
    assertEquals(HELD, CondorEndings.held(34, "Job has exceeded request_disk").state());
    assertEquals(HELD, CondorEndings.held(14, "Cannot access /home/memory").state());
    assertTrue(CondorEndings.held(14, "Cannot access /home/me").stuck());
    assertFalse(CondorEndings.held(1, "memory looks wrong (by user me)").stuck());
  }

  @Test
  void aRemovalByAPolicyIsTheLimitThatItNamesAlone() {
    String quoted = "The system macro SYSTEM_PERIODIC_REMOVE expression '%s' evaluated to TRUE";
    Map.of(
            "Job removed by SYSTEM_PERIODIC_REMOVE due to wall time exceeded allowed max.",
            TIMED_OUT,
            quoted.formatted("RemoteWallClockTime > 60 || time() - JobCurrentStartDate > Budget"),
            TIMED_OUT,
            quoted.formatted("JobStatus == 2 && time() - EnteredCurrentStatus > Budget"),
            TIMED_OUT,
            quoted.formatted("ResidentSetSize > 2000 * RequestMemory"),
            OUT_OF_MEMORY,
            quoted.formatted("JobStatus == 5 && time() - EnteredCurrentStatus > 86400"),
            CANCELLED,
            quoted.formatted("RemoteWallClockTime > MaxRuntime || DiskUsage > RequestDisk"),
            CANCELLED,
            "its run time is too long (by user me)",
            CANCELLED)
        .forEach(
            (reason, state) -> assertEquals(state, CondorEndings.removed(reason).state(), reason));
  }

  @Test
  void liveListsUnmadeJobsAndSurvivesBannersAndLineBreaks() {
    String factory =
        """
        ClusterId = 5
        BerthName = "s.x"
        JobMaterializeNextProcId = 1
        TotalSubmitProcs = 3
        BerthCancel2 = true

        ~jobs~
        Maintenance on the 3rd
        """;
    String held =
        Samples.row(
            JobAds.ATTRIBUTES,
            Map.of("ClusterId", 5, "ProcId", 0, "JobStatus", 5, "HoldReason", "a\tb\nc"));
    String stopping =
        Samples.row(
            JobAds.ATTRIBUTES,
            Map.of("ClusterId", 6, "JobStatus", 3, "LastJobStatus", 2, "RemoteHost", "slot1_2@n1"));
    List<String> jobs =
        condor.live(Samples.answering(0, factory + held + stopping, ""), List.of()).stream()
            .map(
                job ->
                    String.join(
                        "|", job.schedulerId(), job.state().name(), job.node(), job.reason()))
            .toList();
    assertEquals(
        List.of(
            "5.1|PENDING||" + CondorQueue.WAITS_FOR_ITS_TURN,
            "5.2|CANCELLED||" + CondorEndings.CANCELLED_UNMADE,
            "5.0|HELD||a\tb\nc",
            "6.0|RUNNING|n1|being removed"),
        jobs);
  }

  @Test
  void aFailedQueryIsNeverAnEmptyAnswer() {
    Shell down = Samples.answering(1, "~jobs~\n", "Failed to fetch ads from: <10.0.0.1:9618>");
    assertThrows(ClusterException.class, () -> condor.live(down, List.of()));
    assertThrows(ClusterException.class, () -> condor.queue(down, true));
    assertThrows(ClusterException.class, () -> condor.availability(down));
    assertThrows(ClusterException.class, () -> condor.cancel(down, List.of("1.0")));
    assertThrows(ClusterException.class, () -> condor.history(down, List.of(Samples.job("1.0"))));
  }

  @Test
  void namesTheConditionThatNoMachineMeets() {
    MatchAnalysis gpus = MatchAnalysis.parse(Samples.captured("analysis-gpus"));
    assertEquals(
        new MatchAnalysis(2, 2, 0, List.of("TARGET.GPUs >= RequestGPUs (RequestGPUs = 8)")), gpus);
    assertTrue(CondorExplainer.idle(gpus, gpus).hopeless());
    assertEquals(
        List.of("Machine == \"gpu01\" && Machine == \"gpu02\""),
        MatchAnalysis.parse(Samples.captured("analysis-conflict")).unmet());
  }

  @Test
  void busyUnwillingOrAbsentMachinesAreNotHopeless() {
    MatchAnalysis taken = MatchAnalysis.parse(Samples.captured("analysis-gpus"));
    Explanation busy = CondorExplainer.idle(taken, new MatchAnalysis(2, 0, 0, List.of()));
    assertFalse(busy.hopeless());
    assertTrue(busy.text().contains("busy"), busy.text());
    assertFalse(CondorExplainer.idle(taken, new MatchAnalysis(2, 0, 2, List.of())).hopeless());
    assertFalse(CondorExplainer.idle(taken, MatchAnalysis.parse("")).hopeless());
  }

  @Test
  void staticSlotsAddUpToTheirMachine() {
    List<ClassAd> slots = Stream.of("Claimed", "Unclaimed").map(RepliesTest::slot).toList();
    assertEquals(
        List.of(
            new NodeRow(
                "n1",
                "mixed",
                true,
                List.of(),
                Map.of("eldar", 1),
                Map.of("eldar", 2),
                4,
                8,
                1 << 20,
                2 << 20)),
        PoolMachines.rows(slots, Map.of("eldar", "Eldar")));
  }

  @Test
  void theDoctorSaysWhatIsMissing() {
    assertEquals(
        List.of(
            Check.Status.WARNING, Check.Status.FAILED, Check.Status.FAILED, Check.Status.WARNING),
        CondorDoctor.read(
                "version 0 $CondorVersion: 8.8.1 $\nschedd 1 down\ndomain 0 a\ndomains 0 ab b\n")
            .stream()
            .map(CheckRow::status)
            .toList());
    assertTrue(CondorDoctor.read("version 127 not found\n").get(0).mend().contains("\"path\""));
  }

  private static ClassAd slot(String state) {
    return new ClassAd(
        Map.of(
            "Machine",
            "n1",
            "State",
            state,
            "Cpus",
            "4",
            "TotalCpus",
            "8.0",
            "Memory",
            "1",
            "TotalMemory",
            "2",
            "GPUs",
            "1",
            "TotalGPUs",
            "2",
            "Eldar",
            "true"));
  }

  private SubmitOutcome outcome(int exitCode, String stdout, String stderr) {
    Samples shell = Samples.answering(exitCode, stdout, stderr);
    return condor.readSubmitReply(shell, shell.reply());
  }
}
