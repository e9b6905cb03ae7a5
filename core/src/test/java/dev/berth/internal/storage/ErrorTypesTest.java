package dev.berth.internal.storage;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ErrorTypesTest extends RemovalFixture {
  @Test
  void whatIsMissingIsNotFound() {
    Sweep sweep = cluster.submit(sweep(cpu(1))).await();
    Job kept = cluster.submit(cpu(1), "true");
    Job gone = cluster.submit(cpu(1), "true");
    kept.await();
    gone.await();
    gone.delete();
    String none = work + "/none";

    List.<Executable>of(
            () -> cluster.job(gone.id()),
            () -> cluster.job(sweep.id() + ".7"),
            () -> cluster.job(kept.id() + ".7"),
            () -> cluster.job(sweep.id()),
            () -> cluster.sweep(gone.id()),
            () -> cluster.sweep(kept.id()),
            () -> cluster.allocation(gone.id()),
            () -> cluster.cancel(gone.id()),
            () -> cluster.submit(JobSpec.of(cpu(1), "true").afterEnd(gone)),
            gone::info,
            gone::retry,
            () -> cluster.history().latest("none"),
            () -> cluster.files().read(none),
            () -> cluster.files().list(none),
            () -> cluster.files().download(none, temp.resolve("copy")))
        .forEach(call -> assertThrows(NotFoundException.class, call));
  }

  @Test
  void whatTheSiteOrTheSchedulerRejectsIsRefused() {
    cluster = connect(profile().with("limits.batchTime", "1h"));
    for (Resources bad : List.of(cpu(100_000), cpu(1).nodes(2), cpu(1).time("2h"))) {
      assertThrows(RefusedException.class, () -> cluster.submit(bad, "true"));
      assertThrows(RefusedException.class, () -> cluster.submit(sweep(bad)));
      assertThrows(RefusedException.class, () -> cluster.allocate(bad));
    }
  }

  private static SweepSpec sweep(Resources resources) {
    return SweepSpec.of(Grid.of("n", 1, 2), point -> JobSpec.of(resources, "true"));
  }
}
