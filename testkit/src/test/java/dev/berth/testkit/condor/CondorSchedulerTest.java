package dev.berth.testkit.condor;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.testkit.condor.Pool.CONDOR;
import static dev.berth.testkit.condor.Pool.eventually;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Check;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.spi.EventLog;
import dev.berth.spi.Explanation;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.NodeRow;
import dev.berth.spi.QueueRow;
import dev.berth.spi.Sh;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the scheduler promises the engine, in a work directory whose name is full of syntax. */
@ClusterTest
class CondorSchedulerTest {
  private static final String UNTIL_TOLD = "until [ -e go ]; do sleep 1; done";
  private final Pool pool;

  CondorSchedulerTest(TestCluster cluster) {
    pool = new Pool(cluster.newUser());
  }

  @AfterEach
  void emptyTheQueue() {
    pool.close();
  }

  @Test
  void aJobGetsItsLoginAndAnyTextInAnAttributeArrivesUnchanged() {
    List<String> bits =
        List.of(
            "$",
            "$$",
            "(",
            ")",
            "[",
            "\"",
            "\\",
            "'",
            " ",
            "DOLLAR",
            "ENV",
            "Cluster",
            "é",
            "#",
            "$(DOLLAR)");
    Random random = new Random(7);
    List<String> texts = new ArrayList<>();
    Resources request = cpu(3);
    for (int i = 0; i < 150; i++) {
      texts.add(
          "x"
              + random
                  .ints(random.nextInt(8), 0, bits.size())
                  .mapToObj(bits::get)
                  .collect(joining()));
      request = request.option("condor", "+Text" + i, texts.get(i));
    }
    String columns =
        IntStream.range(0, texts.size()).mapToObj(i -> "Text" + i).collect(joining(" "));
    String body =
        """
        condor_q -jobads "$_CONDOR_JOB_AD" -af:t %s >texts
        yes | head -n 1 >/dev/null
        echo "${PIPESTATUS[0]} $HOME $USER $BERTH_CPUS $berth_scheduler_id $berth_index" >seen
        printenv PATH >>seen
        """
            .formatted(columns);
    // A factory expands the submit file a second time, in the schedd.
    JobRef job = pool.submit(request, body, 2, 1, List.of()).get(1);
    pool.awaitState(job, SUCCEEDED);
    assertEquals(texts, pool.run(job, "tr '\\t' '\\n' <texts").lines().toList());
    assertEquals(
        pool.run(
            job, "echo 141 $HOME $USER 3 " + job.schedulerId().orElseThrow() + " 1; echo $PATH"),
        pool.run(job, "cat seen"));
    EventLog log = CONDOR.eventLog().orElseThrow();
    List<JobStatus> events =
        log.parse(
                pool.run(job, Sh.join("cat", log.path(pool.shell.workDir(), pool.shell.machine()))))
            .statuses();
    assertEquals(
        List.of(RUNNING, SUCCEEDED, RUNNING, SUCCEEDED),
        events.stream().map(JobStatus::state).toList());
    eventually().until(() -> CONDOR.consumption(pool.shell, job).elapsed().isPresent());
  }

  @Test
  void jobsOfAThrottledArrayWaitAndCanBeCancelledBeforeTheyExist() {
    List<JobRef> jobs =
        pool.submit(cpu(1), "touch ran.$berth_index; " + UNTIL_TOLD, 4, 1, List.of());
    pool.awaitState(jobs.get(0), RUNNING);
    assertEquals(Map.of(0, RUNNING, 1, PENDING, 2, PENDING, 3, PENDING), pool.live(jobs));
    pool.cancel(jobs.subList(2, 3));
    assertEquals(CANCELLED, pool.live(jobs).get(2));
    pool.run(jobs.get(0), "touch go");
    pool.awaitState(jobs.get(3), SUCCEEDED);
    assertEquals(CANCELLED, pool.logged(jobs.get(2)).state());
    assertEquals("ran.0 ran.1 ran.3\n", pool.run(jobs.get(0), "echo ran.*"));
  }

  @Test
  void cancellingAThrottledArrayLeavesNothingBehind() {
    List<JobRef> byId = pool.submit(cpu(1).constraint("false"), "true", 50, 2, List.of());
    List<JobRef> byName = pool.submit(cpu(1), "true", 50, 2, byId.subList(49, 50));
    CONDOR.cancelNamed(pool.shell, List.of(byName.get(0).jobName()));
    pool.cancel(byId);
    pool.awaitEmptyQueue();
    pool.awaitState(byId.get(49), CANCELLED);
    pool.awaitState(byName.get(49), CANCELLED);
    pool.cancel(byId);
  }

  @Test
  void aThrottledArrayCanWaitForAJobThatDoesNotExistYet() {
    String body = UNTIL_TOLD + "; [ $berth_index = 0 ] || echo SUCCEEDED >done";
    List<JobRef> first = pool.submit(cpu(1), body, 2, 1, List.of());
    List<JobRef> second = pool.submit(cpu(1), "true", 2, 1, first.subList(1, 2));
    pool.awaitState(first.get(0), RUNNING);
    assertEquals(Map.of(0, PENDING, 1, PENDING), pool.live(second));
    pool.run(first.get(0), "touch go");
    pool.awaitState(second.get(1), SUCCEEDED);
    pool.awaitEmptyQueue();
  }

  @Test
  void anOpenBridgeDoesNotKeepTheSlotOnceTheJobHasExited() {
    JobRef job = pool.submit(cpu(1), UNTIL_TOLD);
    String node = pool.awaitState(job, RUNNING).node();
    String bridge = CONDOR.bridgeCommand(pool.shell, job, node);
    eventually()
        .ignoreExceptions()
        .until(() -> pool.run(job, "echo hostname | " + bridge).endsWith(node + "\n"));
    String terminal = CONDOR.shellCommand(pool.shell, job, node);
    assertTrue(
        pool.run(job, "echo 'tty; exit' | " + Sh.join("script", "-qc", terminal, "/dev/null"))
            .contains("/dev/pts/"));
    pool.run(job, "{ echo 'touch go; sleep 1000' | " + bridge + " & } >/dev/null 2>&1");
    pool.awaitState(job, SUCCEEDED);
  }

  @Test
  void aHoldForMemoryOrTimeIsThatEndingAndTheJobLeavesTheQueue() {
    JobRef memory = pool.submit(heldFor("over its memory limit"), UNTIL_TOLD);
    JobRef time = pool.submit(heldFor("over its wall time"), UNTIL_TOLD);
    assertTrue(pool.awaitState(memory, JobState.OUT_OF_MEMORY).reason().contains("memory limit"));
    pool.awaitState(time, JobState.TIMED_OUT);
    pool.awaitEmptyQueue();
    assertEquals(1, CONDOR.history(pool.shell, List.of(memory)).size());
    pool.run(memory, "rm events.log");
    assertEquals(JobState.OUT_OF_MEMORY, pool.logged(memory).state(), "from the schedd's history");
  }

  @Test
  void aBusyMachineIsNotHopelessAndShowsWhatIsLeftOfIt() {
    Resources most = cpu(1).memory("90G").onNode("gpu02");
    pool.awaitState(pool.submit(most, UNTIL_TOLD), RUNNING);
    JobRef second = pool.submit(most.time("1h"), "true");
    eventually()
        .untilAsserted(
            () -> {
              Explanation why = CONDOR.explain(pool.shell, second);
              assertFalse(why.hopeless(), why.text());
              assertTrue(why.text().contains("busy") && why.text().contains("Memory"), why.text());
            });
    NodeRow node = CONDOR.availability(pool.shell).get(1);
    assertEquals(
        List.of("gpu02", "mixed", Map.of("rtx6000", 2)),
        List.of(node.name(), node.state(), node.totalGpus()));
    assertTrue(node.totalMemoryBytes() - node.freeMemoryBytes() >= 90L << 30, node.toString());
    List<QueueRow> queue = CONDOR.queue(pool.shell, false);
    assertEquals(
        List.of(List.of("gpu02"), List.of()), queue.stream().map(QueueRow::nodes).toList());
    assertEquals(Optional.of(Duration.ofHours(1)), queue.get(1).limit());
    assertTrue(CONDOR.queue(pool.shell, true).contains(queue.get(1)));
    CONDOR
        .diagnose(pool.shell)
        .forEach(row -> assertEquals(Check.Status.OK, row.status(), row.toString()));
  }

  private static Resources heldFor(String reason) {
    return cpu(1)
        .option("condor", "periodic_hold", "JobStatus == 2")
        .option("condor", "periodic_hold_reason", '"' + reason + '"');
  }
}
