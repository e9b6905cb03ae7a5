package dev.berth.integration.strict;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Workers on two nodes, each with its own NFS caches, share the points of a packed sweep. */
class NfsPackedTest extends StrictTestBase {
  private static final Resources WHOLE_NODE = cpu(2).time("30m").option("slurm", "exclusive", "");

  private Sweep submit(Resources worker, int workers, List<String> lines) {
    Grid grid = Grid.of("n", IntStream.range(0, lines.size()).boxed().toList());
    return cluster()
        .submit(
            SweepSpec.of(grid, p -> JobSpec.of(cpu(1), lines.get(p.getInt("n"))))
                .packed(worker, workers)
                .maxParallel(2 * workers));
  }

  @Test
  void twoNodesThatRaceForPointsRunEachOnce() {
    String line = gate("go") + "; mktemp " + file("ran-$BERTH_JOB_ID") + ".XXXXXX";
    Sweep sweep = submit(WHOLE_NODE, 2, Collections.nCopies(24, line));
    await()
        .until(() -> sweep.jobs().stream().filter(job -> !job.attempts().isEmpty()).count() == 4);

    open("go");

    assertEquals(Map.of(SUCCEEDED, 24), sweep.await(PATIENCE.multipliedBy(3)).counts());
    assertEquals("24", fixture().exec("ls " + file("ran-") + "* | wc -l").strip());
    assertEquals(
        2, sweep.jobs().stream().map(job -> job.attempts().get(0).node()).distinct().count());
  }

  @Test
  void aWorkerSeesACancelThatTheLoginNodeWrote() {
    Sweep sweep =
        submit(cpu(1).time("30m"), 1, List.of("echo up; " + gate("never"), "true", "true"));
    List<Job> points = sweep.jobs();
    awaitOutput(points.get(0), "up");

    points.get(1).cancel();
    points.get(0).cancel();

    assertEquals(Map.of(CANCELLED, 2, SUCCEEDED, 1), sweep.await(PATIENCE).counts());
    assertEquals(List.of(), cluster().job(points.get(1).id()).attempts());
  }

  @Test
  void onlyThePointThatTheKernelKillsIsOutOfMemory() {
    List<String> lines =
        List.of(
            "echo up; " + gate("go") + "; exit 3", gate("eat") + "; exec tail /dev/zero", "true");
    Sweep sweep = submit(cpu(2).memory("200M").time("30m"), 1, lines);
    awaitOutput(sweep.jobs().get(0), "up");

    open("eat");
    assertEnds(OUT_OF_MEMORY, sweep.jobs().get(1));
    open("go");

    assertEnds(FAILED, sweep.jobs().get(0));
    assertEnds(SUCCEEDED, sweep.jobs().get(2));
  }
}
