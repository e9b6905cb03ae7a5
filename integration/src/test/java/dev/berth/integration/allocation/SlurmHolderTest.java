package dev.berth.integration.allocation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Execution;
import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.integration.StartsEarly;
import dev.berth.slurm.Slurm;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What the contracts cannot ask of every scheduler. */
@ClusterTest
@StartsEarly
class SlurmHolderTest extends Contract {
  private final TestCluster site;

  SlurmHolderTest(TestCluster site) {
    this.site = site;
  }

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(site);
  }

  @Test
  void runsCommandsWithNoControllerCallAndLetsThemUseSrun() {
    try (Cluster usual = Cluster.connect(fixture().profile());
        Allocation nodes = usual.allocate(Slurm.resources("salloc -N2 -c2 --mem=500 -t 5"))) {
      nodes.run("true").orThrow();
      int before = controllerCalls();
      for (int command = 0; command < 50; command++) {
        nodes.run("true").orThrow();
      }

      // One query of the monitor's may fall into that time.
      int calls = controllerCalls() - before;
      assertTrue(calls <= 4, calls + " calls");
      assertEquals("gpu01\ngpu02\n", nodes.run("srun hostname | sort").orThrow().stdout());
    }
  }

  private int controllerCalls() {
    String user = fixture().exec("id -nu").strip();
    Matcher count =
        Pattern.compile("\\b" + user + "\\s+\\(\\s*\\d+\\) count:(\\d+)")
            .matcher(site.exec("login", "sdiag"));
    assertTrue(count.find());
    return Integer.parseInt(count.group(1));
  }

  @Test
  void saysThatTheSiteForbidsTheBridgeAndGivesTheNodeBack() {
    fixture()
        .exec(
            """
        mkdir bin; cat >bin/srun <<'END'; chmod +x bin/srun
        #!/bin/sh
        echo >>~/tries; echo 'srun: error: Access/permission denied' >&2; exit 1
        END
        """);
    Cluster strict = connect(fixture().profile().with("path", "~/bin"));

    JobException refusal = assertThrows(JobException.class, () -> strict.allocate(SMALL));

    assertMentions(
        refusal.getMessage(), "does not let Berth in", "submit(...)", "Access/permission denied");
    assertTrue(lines("tries").size() <= 12, lines("tries").size() + " tries");
    awaitEmptyQueue();
  }

  @Test
  void aCommandOutlivesItsBridgeAndSaysWhenItsJobIsCancelledByHand() {
    try (Allocation node = cluster().allocate(SMALL)) {
      Execution patient = node.start("echo before; " + gate("go") + "; echo after");
      String step = "$(squeue -h -s -j %s -o '%%i %%j' | awk '/berth-bridge/ { print $1 }')";
      fixture().exec("scancel --signal=KILL " + step.formatted(node.job().schedulerId()));
      open("go");
      assertEquals("before\nafter\n", patient.await().orThrow().stdout());

      Execution doomed = node.start("sleep 600");
      fixture().exec("scancel " + node.job().schedulerId());
      assertMentions(assertThrows(JobException.class, doomed::await).getMessage(), "cancelled");
    }
  }

  @Test
  @Disruptive
  void aCommandSaysThatItsNodeDied() {
    try (Allocation node = cluster().allocate(SMALL)) {
      Execution running = node.start("sleep 600");

      site.faults().killNode(node.host());

      assertMentions(
          assertThrows(JobException.class, running::await).getMessage(), "lost its node");
      assertEquals(JobState.NODE_FAILED, node.job().state());
      assertFalse(running.isRunning());
    }
    awaitEmptyQueue();
  }
}
