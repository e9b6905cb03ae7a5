package dev.berth.integration.strict;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NfsMetricsTest extends StrictTestBase {
  @Test
  void eachLineIsReadAtOnceThoughTheFileWasMissingAndThenShorter() {
    String report = "echo '{\"x\": 1}' >>\"$BERTH_METRICS\"; echo ";
    String line =
        String.join(
            "; ", "echo ready", gate("first"), report + "one", gate("second"), report + "two");
    Sweep sweep = cluster().submit(SweepSpec.of(Grid.of("n", 1), p -> JobSpec.of(SMALL, line)));
    Job job = sweep.jobs().get(0);

    awaitOutput(job, "ready");
    assertEquals(List.of(), sweep.metrics().names());
    open("first");
    awaitOutput(job, "one");
    assertEquals(Map.of(0L, 1.0), sweep.metrics().series("x"));
    open("second");
    awaitOutput(job, "two");
    assertEquals(Map.of(0L, 1.0, 1L, 1.0), sweep.metrics().series("x"));
  }
}
