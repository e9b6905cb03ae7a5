package dev.berth.integration.condor;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.FaultyLink.Direction;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A profile with two submit hosts, of which the first is behind a link that can fail. */
@ClusterTest
class SubmitHostsTest extends PoolTestBase {
  private static final Resources NOWHERE = SMALL.constraint("false");

  private final FaultyLink link;
  private final Login second;
  private final Profile both;

  SubmitHostsTest(TestCluster site, @TempDir Path folder) throws IOException {
    super(site);
    link = fixture().link();
    second = site.secondSubmitHost().as(login().user());
    both = twoHosts(folder, link.login(), second);
  }

  @AfterEach
  void emptyBothQueues() {
    List.of(login(), second).forEach(host -> host.exec("condor_rm $USER || true"));
  }

  @Test
  void goesOnThroughTheNextHostWhenOneIsUnreachable() {
    Cluster pool = connect(both.with("outageTimeout", "4s"));
    Job early = pool.submit(SMALL, "echo 1; " + gate("go") + "; echo 2");
    Job doomed = pool.submit(NOWHERE, "true");
    awaitOutput(early, "1");

    cutOffTheFirstHost();

    assertEquals("submit2\n", pool.login().run("hostname").stdout());
    pool.files().write("note", "written");
    assertEquals(List.of("written"), lines("note"));
    Job late = pool.submit(JobSpec.of(SMALL, "echo late").after(early));
    assertMentions(queuedOn(second), late.id());
    assertMentions(
        assertThrows(ClusterException.class, doomed::cancel).getMessage(), "could not be told");

    Allocation node = pool.request(SMALL);

    List<String> news = new CopyOnWriteArrayList<>();
    ConnectOptions listening = ConnectOptions.defaults().progress(it -> news.add(it.message()));
    try (Cluster fresh = Cluster.connect(both, listening)) {
      assertEquals(List.of(late.id(), node.id()), queuedIds(fresh));
      assertMentions(news.toString(), "first is out of reach");
      assertEquals(RUNNING, fresh.job(early.id()).state());
    }
    open("go");
    assertEquals("1\n2\n", assertEnds(SUCCEEDED, early).stdout());
    assertEquals("late\n", assertEnds(SUCCEEDED, late).stdout());
    assertMentions(node.run("hostname").stdout(), "gpu0");
    assertMentions(assertThrows(ClusterException.class, pool::cancelAll).getMessage(), "first");
  }

  @Test
  void submitsOnceWhenAHostGoesAwayDuringTheCall() {
    JobSpec spec = JobSpec.of(SMALL, "echo ran >>" + file("runs") + "; " + gate("go"));
    Profile impatient = both.with("outageTimeout", "2s");
    Cluster beforeTheRequest = connect(impatient);
    link.refuse();
    link.cutAfter(Direction.TO_CLUSTER, 0);
    Job moved = beforeTheRequest.submit(spec);
    beforeTheRequest.close();

    link.restore();
    Cluster beforeTheReply = connect(impatient);
    link.refuse();
    link.cutWhen(Direction.FROM_CLUSTER, () -> !queuedOn(login()).isEmpty());
    Job stayed = beforeTheReply.submit(spec);

    assertEquals(0, link.openConnections());
    assertTrue(queuedOn(second).matches("\\S+" + moved.id() + "\n"), () -> queuedOn(second));
    assertTrue(queuedOn(login()).matches("\\S+" + stayed.id() + "\n"), () -> queuedOn(login()));
    open("go");
    assertEnds(SUCCEEDED, stayed);
    assertEnds(SUCCEEDED, beforeTheReply.job(moved.id()));
    assertEquals(List.of("ran", "ran"), lines("runs"));
  }

  @Test
  void followsJobsFromAHostThatCannotSeeTheirQueue() {
    Job running = cluster().submit(SMALL, "echo started; " + gate("never"));
    Job waiting = cluster().submit(NOWHERE, "true");
    Job first = cluster().submit(SMALL, gate("go"));
    Job held = cluster().submit(JobSpec.of(SMALL, "echo ran").after(first));
    fixture().hold(held);
    Cluster elsewhere = connect(second.condor());
    Job spared = elsewhere.submit(JobSpec.of(SMALL, "true").after(held));
    Job doomed = elsewhere.submit(JobSpec.of(SMALL, "true").after(waiting));
    awaitOutput(running, "started");
    cluster().close();

    List<Job> seen =
        List.of(running, waiting, held).stream().map(job -> elsewhere.job(job.id())).toList();
    // This outlasts the grace period, for the client and for the gates.
    await()
        .during(Duration.ofSeconds(16))
        .untilAsserted(
            () ->
                assertEquals(
                    List.of(RUNNING, PENDING, HELD, PENDING),
                    List.of(
                        seen.get(0).state(),
                        seen.get(1).state(),
                        seen.get(2).state(),
                        spared.state())));
    assertMentions(seen.get(1).explain(), "login", "does not reach");

    fixture().cancel(running);
    fixture().cancel(waiting);
    open("go");
    fixture().exec("condor_release " + held.schedulerId());

    assertMentions(assertEnds(CANCELLED, seen.get(0)).reason(), login().user());
    assertEnds(CANCELLED, seen.get(1));
    assertEquals("ran\n", assertEnds(SUCCEEDED, seen.get(2)).stdout());
    assertEnds(SUCCEEDED, spared);
    assertEnds(CANCELLED, doomed);
  }

  @Test
  void spillsOverAtTheJobLimitAndShowsBothQueuesAsOne() {
    Cluster pool = connect(both.with("limits.jobs", "2"));
    List<Job> jobs = IntStream.range(0, 4).mapToObj(i -> pool.submit(NOWHERE, "true")).toList();

    assertMentions(queuedOn(login()), jobs.get(0).id(), jobs.get(1).id());
    assertMentions(queuedOn(second), jobs.get(2).id(), jobs.get(3).id());
    assertEquals(jobs.stream().map(Job::id).toList(), queuedIds(pool));

    Cluster later = connect(both);
    assertMentions(later.job(jobs.get(2).id()).explain(), "No machine can ever match");
    later.job(jobs.get(2).id()).cancel();
    later.cancel(jobs.get(0).schedulerId() + "@first");
    assertEnds(CANCELLED, jobs.get(0));
    assertEnds(CANCELLED, jobs.get(2));
    later.cancelAll();
    jobs.forEach(job -> assertEnds(CANCELLED, job));

    await().untilAsserted(() -> assertEquals("", queuedOn(login()) + queuedOn(second)));
    Sweep sweep =
        connect(both.with("limits.jobs", "2"))
            .submit(SweepSpec.of(Grid.of("n", 1, 2, 3), point -> JobSpec.of(SMALL, gate("go"))));
    assertEquals(
        List.of(2L, 1L),
        List.of(queuedOn(login()).lines().count(), queuedOn(second).lines().count()));
    open("go");
    assertEquals(Map.of(SUCCEEDED, 3), sweep.await(PATIENCE).counts());
  }

  @Test
  void ridesOutAnOutageOfEveryHost(@TempDir Path folder) throws IOException {
    try (FaultyLink other = second.link()) {
      link.refuse();
      Cluster pool = connect(twoHosts(folder, link.login(), other.login()));
      Job job = pool.submit(NOWHERE, "true");
      int tries = other.connections();
      other.refuse();
      other.cut();
      await().until(() -> other.connections() > tries);

      CompletableFuture<Void> cancelling = CompletableFuture.runAsync(job::cancel);
      await().until(() -> other.connections() > tries + 2);
      other.restore();

      cancelling.join();
      assertEnds(CANCELLED, job);
    }
  }

  private void cutOffTheFirstHost() {
    int tries = link.connections();
    link.refuse();
    link.cut();
    await().until(() -> link.connections() > tries);
  }

  private static List<String> queuedIds(Cluster cluster) {
    return cluster.queue().entries().stream().flatMap(entry -> entry.berthId().stream()).toList();
  }
}
