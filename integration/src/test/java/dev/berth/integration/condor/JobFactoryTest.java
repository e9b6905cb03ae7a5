package dev.berth.integration.condor;

import static dev.berth.Berth.gpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Sweeps with {@code maxParallel}, whose jobs HTCondor makes only when their turn comes. */
@ClusterTest
class JobFactoryTest extends PoolTestBase {
  private static final List<String> SYNTAX =
      List.of("$|$$|(|)|[|\"|\\|'| |DOLLAR|ENV|Cluster|é|#|$(DOLLAR)".split("\\|", -1));

  JobFactoryTest(TestCluster site) {
    super(site);
  }

  // A factory expands the submit file a second time, in the schedd.
  @Test
  void passesAnyTextInAnAttributeAndWaitsForAJobThatDoesNotExistYet() {
    Random random = new Random(7);
    List<String> texts = new ArrayList<>();
    Resources request = SMALL;
    StringBuilder line = new StringBuilder("condor_q -jobads \"$_CONDOR_JOB_AD\" -af:t");
    for (int i = 0; i < 150; i++) {
      IntStream picks = random.ints(random.nextInt(8), 0, SYNTAX.size());
      texts.add("x" + picks.mapToObj(SYNTAX::get).collect(joining()));
      request = request.option("condor", "+Text" + i, texts.get(i));
      line.append(" Text").append(i);
    }
    List<Job> first = throttled(2, JobSpec.of(SMALL, gate("go"))).jobs();
    List<Job> second =
        throttled(2, JobSpec.of(request, line + " | tr '\\t' '\\n'").after(first.get(1))).jobs();

    awaitState(first.get(0), RUNNING);
    assertEquals(List.of(PENDING, PENDING), second.stream().map(Job::state).toList());
    open("go");

    assertEquals(texts, assertEnds(SUCCEEDED, second.get(1)).stdout().lines().toList());
    assertEquals(SUCCEEDED, first.get(1).state());
    awaitNothingLeft();
  }

  @Test
  void doesNotWaitForPointsThatNoMachineMatchesAndCancelsThemWithoutTrace() {
    Sweep hopeless = throttled(50, JobSpec.of(gpu(8), "true"));
    Sweep dependent = throttled(50, JobSpec.of(SMALL, "true").after(hopeless.jobs().get(49)));

    assertMentions(
        assertThrows(JobException.class, () -> hopeless.await(PATIENCE)).getMessage(),
        "No machine can ever match");
    hopeless.cancel();

    assertEquals(Map.of(CANCELLED, 50), hopeless.await(PATIENCE).counts());
    assertEquals(Map.of(CANCELLED, 50), dependent.await(PATIENCE).counts());
    awaitNothingLeft();
  }

  private Sweep throttled(int size, JobSpec each) {
    Grid grid = Grid.of("n", IntStream.range(0, size).boxed().toList());
    return cluster().submit(SweepSpec.of(grid, point -> each).maxParallel(1));
  }

  private void awaitNothingLeft() {
    String factories = "condor_q -factory -constraint \"Owner == \\\"$USER\\\"\" -af ClusterId";
    await().untilAsserted(() -> assertEquals("", queuedOn(login()) + fixture().exec(factories)));
  }
}
