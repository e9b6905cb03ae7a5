package dev.berth.integration.metrics;

import static dev.berth.Berth.gpu;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.berth.Command;
import dev.berth.Job;
import dev.berth.apptainer.Apptainer;
import dev.berth.integration.env.Software;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@ClusterTest
class SlurmMetricsTest extends MetricsTestBase {
  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(TestCluster.shared());
  }

  @Test
  void onlyTheFirstRankIsReadAlsoFromAContainer(TestCluster site) throws URISyntaxException {
    assumeFalse(site.exec("gpu01", "command -v apptainer || true").isEmpty());
    Software.make(site);
    Command report =
        Command.shell("echo \"{\\\"rank\\\": $RANK}\" >>\"$BERTH_METRICS\"")
            .in(Apptainer.image(Software.SIF).contained())
            .onEachGpu();

    Job job = cluster().submit(gpu(1).nodes(2).time("5m"), report);

    assertEnds(SUCCEEDED, job);
    assertEquals(Map.of(0L, 0.0), job.metrics().series("rank"));
    String other = job.checkpointDirectory().replaceFirst("checkpoint$", "metrics.rank-1.jsonl");
    assertEquals("{\"rank\": 1}\n", cluster().files().read(other));
  }

  @Test
  void aJobOrAScriptDoesNotGetTheFileOfTheJobThatSubmitsIt(@TempDir Path folder)
      throws IOException {
    fixture().exec("echo 'export BERTH_METRICS=outer' >~/.bash_profile");
    String show = "echo ${BERTH_METRICS-unset}";
    Path script = Files.writeString(folder.resolve("job.sh"), "#!/bin/bash\n" + show + "\n");
    assertEquals("outer\n", cluster().login().run(show).stdout());

    Job job = cluster().submit(SMALL, show);
    Job ofScript = cluster().submitScript(script).get(0);

    assertMentions(assertEnds(SUCCEEDED, job).stdout(), job.id() + "/metrics.jsonl");
    assertEquals("unset\n", assertEnds(SUCCEEDED, ofScript).stdout());
    assertEquals(List.of(), ofScript.metrics().names());
  }
}
