package dev.berth.integration.allocation;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.env.Venv;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.contract.AllocationContract;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import java.time.Duration;
import org.junit.jupiter.api.Test;

@StartsEarly
class LocalAllocationTest extends AllocationContract {
  @Override
  protected SchedulerFixture newFixture() {
    return new LocalFixture();
  }

  @Test
  void aCommandThatEndsJustAsItIsStoppedHasAnExitCode() {
    try (Allocation node = cluster().allocate(SMALL)) {
      // USR1 is how kill() reaches the bash that watches the command.
      Command both =
          Command.shell("sleep 0.05; kill -USR1 $PPID; exit 7").timeout(Duration.ofHours(1));
      for (int i = 0; i < 10; i++) {
        int code = node.start(both).await(PATIENCE).exitCode();
        assertTrue(code == 7 || code == 143, "exit " + code);
      }
    }
  }

  @Test
  void aBuildOnTheLoginNodeAndCallsForFilesCountAsUse() {
    Duration idle = Duration.ofSeconds(8);
    fixture()
        .exec(
            "printf '#!/bin/sh\\nsleep 12; echo too slow >&2; exit 1' >bin/python3; chmod +x bin/python3");
    try (Allocation node =
        connect(fixture().profile().idleTimeout(idle).with("buildOn", "login")).allocate(SMALL)) {
      Command slowToBuild = Command.of("true").in(Venv.of("anything"));
      assertMentions(
          assertThrows(ClusterException.class, () -> node.run(slowToBuild)).getMessage(),
          "too slow");
      await()
          .during(idle.plusSeconds(4))
          .until(() -> !node.files().list(fixture().folder()).isEmpty());
      assertTrue(node.run("true").succeeded());
    }
  }
}
