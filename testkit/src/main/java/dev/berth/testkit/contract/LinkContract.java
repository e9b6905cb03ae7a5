package dev.berth.testkit.contract;

import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.FaultyLink.Direction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How batch jobs fare when the SSH link fails. For every scheduler that is reached over SSH. */
public abstract class LinkContract extends Contract {
  /** Makes the contract. */
  protected LinkContract() {}

  @Test
  void submitsOnceWhereverTheLinkIsCut() {
    FaultyLink link = fixture().link();
    Cluster cluster = connect(fixture().linkedProfile());
    List<Job> jobs = new ArrayList<>(List.of(cluster.submit(counted(0))));
    int connections = link.connections();

    // Before the request, within it, in place of the reply, and within the reply.
    for (Direction direction : Direction.values()) {
      for (long bytes :
          direction == Direction.TO_CLUSTER ? List.of(0, 300, 3000) : List.of(0, 60)) {
        link.cutAfter(direction, bytes);
        jobs.add(cluster.submit(counted(jobs.size())));
        link.restore();
      }
    }
    // After the scheduler has taken the job, with the reply lost.
    link.stall(Direction.FROM_CLUSTER);
    CompletableFuture<Job> unanswered =
        CompletableFuture.supplyAsync(() -> cluster.submit(counted(6)));
    await().until(() -> fixture().queuedNames().size() == 7);
    link.cut();
    link.restore();
    jobs.add(unanswered.join());

    assertTrue(link.connections() >= connections + 5, () -> link.connections() + " connections");
    assertEquals(7, fixture().queuedNames().size());
    open("go");
    jobs.forEach(job -> assertEnds(SUCCEEDED, job));
    awaitEmptyQueue();
    assertEquals(
        List.of("0", "1", "2", "3", "4", "5", "6"), lines("runs").stream().sorted().toList());
  }

  @Test
  void givesUpWithTheIdAndFindsTheSameJobByItsKey() {
    FaultyLink link = fixture().link();
    Cluster doomed = connect(fixture().linkedProfile().with("outageTimeout", "3s"));
    assertEnds(SUCCEEDED, doomed.submit(SMALL, "true"));
    awaitEmptyQueue();
    JobSpec spec = counted(0).key("only once");

    link.cutWhen(Direction.FROM_CLUSTER, () -> !fixture().queuedNames().isEmpty());
    link.refuse();
    JobException outage = assertThrows(JobException.class, () -> doomed.submit(spec));

    Job job = cluster().submit(spec);
    assertEquals(outage.id(), job.id());
    assertEquals(1, fixture().queuedNames().size());
    open("go");
    assertEnds(SUCCEEDED, job);
    assertEquals(List.of("0"), lines("runs"));
  }

  @Test
  void losesNoLineAndEndsNoJobInAnOutage() {
    FaultyLink link = fixture().link();
    Job job =
        connect(fixture().linkedProfile())
            .submit(SMALL, "seq 20000; " + gate("go") + "; seq 20001 40000; " + gate("end"));
    List<String> lines = Collections.synchronizedList(new ArrayList<>());
    link.cutAfter(Direction.FROM_CLUSTER, 30_000);
    CompletableFuture<Void> following = job.followAsync(lines::add);
    await().until(() -> lines.size() == 20_000 && job.state() == RUNNING);

    link.refuse();
    link.cut();
    int connections = link.connections();
    open("go");
    await().until(() -> link.connections() >= connections + 3);
    assertEquals(RUNNING, job.state());
    link.restore();
    open("end");

    following.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    assertEquals(IntStream.rangeClosed(1, 40_000).mapToObj(Integer::toString).toList(), lines);
    assertEnds(SUCCEEDED, job);
  }

  private JobSpec counted(int number) {
    return JobSpec.of(SMALL, "echo " + number + " >>" + file("runs") + "; " + gate("go"));
  }
}
