package dev.berth.integration.metrics;

import static dev.berth.JobState.RUNNING;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Axis;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Metrics;
import dev.berth.Point;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.contract.Contract;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A Python program's metrics on a real scheduler. */
abstract class MetricsTestBase extends Contract {
  private static final String REPORT =
      """
      import json, os, sys
      with open(os.environ["BERTH_METRICS"], "a") as file:
          print(json.dumps({"step": int(sys.argv[1]), "loss": float(sys.argv[2])}), file=file)
      """;

  @Test
  void aRandomSearchIsReadWhileItRunsAndItsBestPointHasNotDiverged() {
    Grid grid = Grid.random(1, 1, Axis.logUniform("lr", 1e-5, 1e-2)).and("end", "nan", "2");
    String line = "python3 -c \"$REPORT\" 1 $LR; %s; python3 -c \"$REPORT\" 2 $END";
    Command train = Command.shell(line.formatted(gate("go"))).env("REPORT", REPORT);
    Sweep sweep =
        cluster()
            .submit(
                SweepSpec.of(
                    grid,
                    p -> JobSpec.of(SMALL, train.env("LR", p.get("lr")).env("END", p.get("end")))));
    Point point = grid.points().get(0);
    Job diverges = sweep.jobs().get(0);

    await().until(() -> sweep.metrics().last(diverges, "loss").isPresent());
    awaitState(diverges, RUNNING);
    assertEquals(point.getDouble("lr"), sweep.metrics().last(diverges, "loss").orElseThrow());
    open("go");

    Metrics metrics = sweep.await(PATIENCE).metrics();
    assertEquals(
        List.of(point.getDouble("lr"), Double.NaN),
        List.copyOf(metrics.series(diverges, "loss").values()));
    assertEquals(sweep.jobs().get(1), metrics.lowest("loss"));
    assertEquals(List.of(), metrics.badLines());
  }
}
