package dev.berth.integration.view;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.testkit.FaultyLink.Direction.FROM_CLUSTER;
import static dev.berth.testkit.FaultyLink.Direction.TO_CLUSTER;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Availability;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.NodeInfo;
import dev.berth.Profile;
import dev.berth.QueueEntry;
import dev.berth.QueueSnapshot;
import dev.berth.Resources;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ClusterTest
class ViewsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final String SUBMIT_HELD =
      "printf '%s\\n' executable=/bin/true hold=true queue | condor_submit -terse -batch-name by-hand";

  private final TestCluster site;

  ViewsTest(TestCluster site) {
    this.site = site;
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor", "direct"})
  void showsWhatRunsAndWaitsAndCancelsIt(String scheduler) {
    boolean shared = !scheduler.equals("direct");
    Login user = site.newUser();
    try (Cluster owner = Cluster.connect(profile(user, scheduler).with("queryInterval", "2s"));
        FaultyLink link = user.link();
        Cluster viewer = Cluster.connect(profile(link.login(), scheduler))) {
      assertEquals("No jobs in the queue.", viewer.queue().toString());
      Resources wanted = (shared ? gpu(1) : cpu(1)).time("10m");
      Job running = owner.submit(JobSpec.of(wanted, "sleep 600").name("train"));
      Job waiting = owner.submit(JobSpec.of(cpu(1).time("10m"), "true").after(running));
      await().until(() -> entry(viewer.queue(), running).state() == RUNNING);

      QueueSnapshot queue = viewer.queue();
      QueueEntry first = entry(queue, running);
      assertEquals(2, queue.entries().size(), queue::toString);
      assertEquals(user.user(), first.user());
      assertEquals(shared ? 1 : 0, first.gpus());
      assertEquals(Optional.of(Duration.ofMinutes(10)), first.timeLimit());
      assertEquals(JobState.PENDING, entry(queue, waiting).state());
      assertFalse(entry(queue, waiting).reason().isEmpty());
      assertShowsTheNodeAsUsed(viewer, first, shared);
      if (shared) {
        assertOthersSeeItAndCannotCancelIt(scheduler, running, first);
      }

      for (Runnable view :
          List.<Runnable>of(
              viewer::availability, viewer::queue, viewer::queueOfEveryone, viewer::storage)) {
        assertRoundTrips(1, link, view);
      }
      for (String notAnId : List.of(user.user(), "-all", "--me", "1 2", " ")) {
        assertThrows(IllegalArgumentException.class, () -> viewer.cancel(notAnId), notAnId);
      }
      assertRoundTrips(1, link, () -> viewer.cancel(entry(queue, waiting).schedulerId()));
      assertEquals(CANCELLED, waiting.await(PATIENCE).state());
      assertEquals(RUNNING, entry(viewer.queue(), running).state());

      if (shared) {
        user.exec(scheduler.equals("slurm") ? "sbatch --hold -J by-hand --wrap=true" : SUBMIT_HELD);
        QueueEntry foreign =
            viewer.queue().entries().stream().filter(e -> e.berthId().isEmpty()).findAny().get();
        assertEquals(List.of("by-hand", JobState.HELD), List.of(foreign.name(), foreign.state()));
      }
      owner.cancelAll();
      assertEquals(CANCELLED, running.await(PATIENCE).state());
      await().until(() -> viewer.queue().entries().isEmpty());
      // Two of them list and read the runs, to find sweeps with points that are in no queue yet.
      assertRoundTrips(3, link, viewer::cancelAll);
    }
  }

  private static void assertShowsTheNodeAsUsed(Cluster viewer, QueueEntry job, boolean hasGpus) {
    // HTCondor's collector hears of a claim a little after the queue does.
    await()
        .untilAsserted(
            () -> {
              Availability free = viewer.availability();
              NodeInfo node =
                  free.nodes().stream().filter(n -> job.nodes().contains(n.name())).findAny().get();
              assertTrue(node.takesJobs() && node.freeCpus() < node.totalCpus(), free::toString);
              assertTrue(node.freeMemoryBytes() < node.totalMemoryBytes(), free::toString);
              if (hasGpus) {
                assertEquals(2, free.nodes().size(), free::toString);
                assertEquals(4, free.totalGpus());
                assertTrue(free.freeGpus() < 4, free::toString);
                assertEquals(
                    Set.of("a100", "rtx6000"),
                    free.nodes().stream()
                        .flatMap(n -> n.totalGpusByModel().keySet().stream())
                        .map(model -> model.split("-", 2)[0])
                        .collect(Collectors.toSet()));
              }
            });
  }

  private void assertOthersSeeItAndCannotCancelIt(String scheduler, Job job, QueueEntry entry) {
    try (Cluster other = Cluster.connect(profile(site.newUser(), scheduler))) {
      assertEquals(List.of(), other.queue().entries());
      assertEquals(
          entry.user(), entry(other.queueOfEveryone().onNode(entry.nodes().get(0)), job).user());
      String refusal =
          assertThrows(ClusterException.class, () -> other.cancel(entry.schedulerId()))
              .getMessage();
      assertTrue(refusal.matches("(?is).*permission denied.*"), refusal);
    }
  }

  /** A keep-alive or a window update can add a turn, and nothing takes one away. */
  @SuppressWarnings("JdkObsolete") // The link's threads write to the buffer.
  private static void assertRoundTrips(int count, FaultyLink link, Runnable call) {
    StringBuffer traffic = new StringBuffer();
    link.cutWhen(TO_CLUSTER, () -> traffic.append('>').isEmpty());
    link.cutWhen(FROM_CLUSTER, () -> traffic.append('<').isEmpty());
    assertTrue(
        IntStream.range(0, 5)
            .anyMatch(
                attempt -> {
                  int start = traffic.length();
                  call.run();
                  return traffic.substring(start).matches("(>+<+){" + count + "}");
                }),
        traffic::toString);
  }

  private static Profile profile(Login login, String scheduler) {
    return scheduler.equals("condor") ? login.condor() : login.profile().scheduler(scheduler);
  }

  private static QueueEntry entry(QueueSnapshot queue, Job job) {
    return queue.entries().stream()
        .filter(entry -> entry.berthId().equals(Optional.of(job.id())))
        .findFirst()
        .orElseThrow(() -> new AssertionError("No " + job.id() + " in " + queue));
  }

  private static ConditionFactory await() {
    return Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofSeconds(1))
        .atMost(PATIENCE);
  }
}
