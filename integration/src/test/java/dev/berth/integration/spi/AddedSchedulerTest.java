package dev.berth.integration.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.Allocation;
import dev.berth.Check;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.spi.Sh;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What a scheduler gets that has only the required methods, and how its keys are checked. */
class AddedSchedulerTest extends Contract {
  @Override
  protected SchedulerFixture newFixture() {
    return new ToyFixture();
  }

  @Test
  void runsASweepWithNoArrays() {
    Sweep sweep =
        cluster()
            .submit(
                SweepSpec.of(
                    Grid.of("n", 1, 2, 3), point -> JobSpec.of(SMALL, "echo " + point.get("n"))));

    sweep.await(PATIENCE);
    assertThat(sweep.jobs().stream().map(job -> assertEnds(JobState.SUCCEEDED, job).stdout()))
        .containsExactly("1\n", "2\n", "3\n");
  }

  @Test
  void runsACommandInAnAllocation() {
    try (Allocation node = cluster().allocate(SMALL)) {
      assertThat(node.run(Command.of("echo", "inside")).stdout()).isEqualTo("inside\n");
      assertRefused(node::shellCommand, "shellCommand");
    }
    awaitEmptyQueue();
  }

  @Test
  void namesTheMethodThatACallNeeds() throws IOException {
    Path script = Files.writeString(Path.of(fixture().folder(), "own.sh"), "#!/bin/bash\ntrue\n");
    Job job = cluster().submit(SMALL, gate("go"));

    assertRefused(() -> cluster().availability(), "availability");
    assertRefused(() -> cluster().queue(), "queue");
    assertRefused(() -> cluster().submitScript(script), "planScript");
    assertRefused(job::releaseHold, "release");
    open("go");
    assertEnds(JobState.SUCCEEDED, job);
  }

  @Test
  void cancelAllEmptiesTheQueueOfOtherJobsToo() {
    fixture().exec("echo " + Sh.quote(gate("go")) + " >other.sh");
    fixture().exec("bin/qsub " + file("spool") + " submit other 1 other.sh");

    assertThat(fixture().queuedNames()).containsExactly("other");

    cluster().cancelAll();

    awaitEmptyQueue();
  }

  @Test
  void doctorSaysThatTheSchedulerWasNotChecked() {
    assertThat(cluster().doctor().checks())
        .filteredOn(check -> check.name().equals("toy"))
        .singleElement()
        .returns(Check.Status.WARNING, Check::status)
        .returns("was not checked", Check::detail);
  }

  @Test
  void checksDeclaredKeysOnConnecting() {
    Profile profile = fixture().profile();

    assertThatThrownBy(() -> connect(profile.with("schedulers.toy.spoool", "/x")))
        .isInstanceOf(ClusterException.class)
        .hasMessageContaining("Did you mean \"schedulers.toy.spool\"?");
    assertThatThrownBy(() -> connect(profile.with("schedulers.toy.spool", "here")))
        .isInstanceOf(ClusterException.class)
        .hasMessageContainingAll("schedulers.toy.spool", "an absolute path");
    assertThatThrownBy(() -> Cluster.connect(profile.scheduler("direct")))
        .isInstanceOf(ClusterException.class)
        .hasMessageContainingAll("schedulers.toy.spool", "add its scheduler");
  }

  private static void assertRefused(ThrowingCallable call, String method) {
    assertThatThrownBy(call)
        .isInstanceOf(ClusterException.class)
        .hasMessageContainingAll("\"toy\"", "Implement Scheduler." + method + " in");
  }
}
