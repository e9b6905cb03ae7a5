package dev.berth.integration.allocation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Result;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** An idle holder starts the next command's supervisor early, and no command may notice. */
@EnabledOnOs(OS.LINUX)
class SpareSupervisorTest extends Contract {
  private static final String SURROUNDINGS =
      "echo $PPID; ls /proc/$$/fd; grep '^Sig[BI]' /proc/self/status; umask; pwd; env | sort";

  private String spool;

  @Override
  protected SchedulerFixture newFixture() {
    return new LocalFixture();
  }

  @Test
  void aSparesCommandHasTheSameSurroundingsAsTheFirst() {
    try (Allocation node = cluster().allocate(SMALL)) {
      String first = node.run(SURROUNDINGS).orThrow().stdout();
      findSpool(node);
      List<String> spare = awaitSpare();

      String[] second = node.run(SURROUNDINGS).orThrow().stdout().split("\n", 2);

      assertTrue(spare.contains(second[0]), second[0] + " is none of " + spare);
      assertEquals(first.split("\n", 2)[1], second[1]);
    }
  }

  @Test
  void aSpareFeedsInputAndStopsItsCommand() throws IOException {
    try (Allocation node = cluster().allocate(SMALL)) {
      findSpool(node);
      awaitSpare();
      Execution echo = node.start("cat");
      try (OutputStream input = echo.stdin()) {
        input.write('x');
      }
      assertEquals("x", echo.await(PATIENCE).stdout());
      awaitSpare();
      assertTrue(node.run(Command.of("sleep", "600").timeout(Duration.ofMillis(100))).timedOut());
      awaitSpare();
      Execution killed = node.start("sleep 600");
      killed.kill();
      assertEquals(143, killed.await(PATIENCE).exitCode());
    }
  }

  @Test
  void aSpareThatWasHarmedWhileItWaitedLosesNoOutput() {
    try (Allocation node = cluster().allocate(SMALL)) {
      findSpool(node);
      for (String victims : List.of("cat", "bash", ".")) {
        String pids = String.join(" ", awaitSpare());
        fixture()
            .exec(
                """
                for pid in %s; do ! grep -qs '%s' /proc/$pid/comm || victims+=" $pid"; done
                kill -KILL $victims
                for pid in $victims; do while [ -e /proc/$pid/fd/0 ]; do sleep 0.1; done; done
                """
                    .formatted(pids, victims));
        if (victims.equals("cat")) {
          await().until(() -> fixture().exec("cat " + spool + "/*.output").contains("lost"));
        }
        assertWhole(node);
      }
      for (String files : List.of("*.out", "spare")) {
        awaitSpare();
        fixture().exec("rm " + spool + "/" + files);
        assertWhole(node);
      }
    }
  }

  @Test
  void aSpareGivesWayToAnotherClientsCommand() {
    try (Allocation node = cluster().allocate(SMALL)) {
      findSpool(node);
      Allocation other = connect(fixture().profile()).allocation(node.id());
      for (int turn = 0; turn < 6; turn++) {
        awaitSpare();
        assertWhole(turn % 2 == 0 ? other : node);
      }
      awaitSpare();
      other.start("sleep 600");
      await().until(() -> spareProcesses().isEmpty());
    }
  }

  private static void assertWhole(Allocation node) {
    Result result = node.run("echo out; echo err >/dev/stderr").orThrow();
    assertEquals("out\nerr\n", result.stdout() + result.stderr());
    assertFalse(result.truncated());
  }

  private void findSpool(Allocation node) {
    spool = node.run("dirname $(readlink /proc/$PPID/fd/3)").orThrow().stdout().strip();
  }

  /** Returns the five processes of a spare whose command has not started. */
  private List<String> awaitSpare() {
    return await().until(this::spareProcesses, pids -> pids.size() == 5);
  }

  private List<String> spareProcesses() {
    String find =
        """
        for fifo in %s/*.copying; do
          [ -e "${fifo%%.*}.state" ] || for fd in /proc/[0-9]*/fd/9; do
            [ ! $fd -ef "$fifo" ] || echo $fd | cut -d/ -f3
          done
        done
        """
            .formatted(spool);
    return fixture().exec(find).lines().toList();
  }
}
