package dev.berth.integration.files;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.NotFoundException;
import dev.berth.Profile;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@ClusterTest
class ScriptFolderTest {
  @TempDir Path project;

  @Test
  void anSbatchScriptStartsInTheFolder(TestCluster containers) throws IOException {
    assertRuns(
        containers.newUser().slurm(),
        "#!/bin/bash\n#SBATCH -o logs/out.txt\ncat $(basename \"$SLURM_SUBMIT_DIR/config.txt\")\n");
  }

  @Test
  void aSubmitFileStartsInTheFolder(TestCluster containers) throws IOException {
    assertRuns(
        containers.newUser().condor(),
        "executable = /bin/cat\ninput = config.txt\noutput = logs/out.txt\nqueue\n");
  }

  @Test
  void aPlainScriptStartsInTheFolder(TestCluster containers) throws IOException {
    assertRuns(containers.newUser().direct(), "tee logs/out.txt <config.txt\n");
  }

  private void assertRuns(Profile profile, String text) throws IOException {
    Path script = Files.writeString(project.resolve("job"), text);
    Files.writeString(project.resolve("config.txt"), "lr 0.1\n");
    Files.createDirectory(project.resolve("logs"));
    try (Cluster cluster = Cluster.connect(profile)) {
      String code = cluster.files().sync(project, "~/it's-code").remotePath();

      Job job = cluster.submitScript(script, code).get(0);

      assertEquals("lr 0.1\n", job.await(Duration.ofMinutes(3)).orThrow().stdout());
      assertEquals("lr 0.1\n", cluster.files().read(code + "/logs/out.txt"));
      for (String none : new String[] {"typo", code + "/config.txt"}) {
        Exception missing =
            assertThrows(NotFoundException.class, () -> cluster.submitScript(script, none));
        assertTrue(missing.getMessage().contains(none), missing::getMessage);
      }
    }
  }
}
