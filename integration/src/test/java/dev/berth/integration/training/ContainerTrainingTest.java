package dev.berth.integration.training;

import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.apptainer.Apptainer;
import dev.berth.integration.env.Software;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Warnings and ranks inside a container, which borrows the node's Python. */
@ClusterTest
class ContainerTrainingTest extends TrainingTestBase {
  private static final Apptainer IMAGE = Apptainer.image(Software.SIF).bindReadOnly("/usr", "/usr");

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(TestCluster.shared());
  }

  @BeforeEach
  void makeImage(TestCluster site) throws URISyntaxException {
    Assumptions.assumeFalse(site.exec("gpu01", "command -v apptainer || true").isEmpty());
    Software.make(site);
  }

  @Test
  void theWarningReachesTheTrainerAloneAndTheContainerIsNoHandler() {
    Apptainer apart = IMAGE.contained().home(fixture().folder());
    JobSpec piped = spec(shell("python3 saver.py --workers fork | cat").in(apart));
    JobSpec mounted = spec(shell("python3 saver.py --signal TERM").in(IMAGE.unpacked(false)));
    Job handles = cluster().submit(piped);
    Job handlesTerm = cluster().submit(mounted.warningTime(Duration.ofSeconds(16)));
    for (Job job : List.of(handles, handlesTerm)) {
      awaitRanks(job, 1);
      fixture().exec("scancel --batch --signal=USR2 " + job.schedulerId());
    }

    assertResumed(handles, 1);
    assertResumed(handlesTerm, 1);
    assertFalse(handles.explain().contains("nothing handled"), handles.explain());
    assertMentions(handlesTerm.explain(), "nothing handled");
  }

  @Test
  void eachNodeEntersTheContainerWithItsOwnVariables() {
    String line = "echo $(cat /etc/inside) $NODE_RANK $PET_NNODES ${MASTER_PORT:+port} $WORD";
    Command show = shell(line).secretEnv("WORD", "hush").in(IMAGE.contained()).onEachNode();

    assertEquals(
        List.of("tiny 0 2 port hush", "tiny 1 2 port hush"),
        sortedLines(assertEnds(SUCCEEDED, cluster().submit(SMALL.nodes(2), show)).stdout()));
  }

  private static JobSpec spec(Command command) {
    return JobSpec.of(SMALL.time("30m"), command).resumable(2);
  }
}
