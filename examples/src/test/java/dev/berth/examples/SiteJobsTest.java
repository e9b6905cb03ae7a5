package dev.berth.examples;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.JobFailedException;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples that submit jobs, each under its site's profile. */
@ClusterTest
class SiteJobsTest {
  // It takes the same options as examples/project, and needs no PyTorch.
  private static final Path PROJECT = Path.of("src/test/resources/dev/berth/examples/project");

  private final TestCluster containers;
  private final Sites sites;
  private final Transcript said = new Transcript();
  @TempDir Path folder;

  SiteJobsTest(TestCluster containers) throws Exception {
    this.containers = containers;
    this.sites = new Sites(containers);
  }

  @Test
  void ethBatchRunsInCondaOnTheNodeThatHasTheCode() throws Exception {
    String greet = "import os; os.system('greeter; echo in $PWD with $HF_HOME')\n";
    Files.writeString(
        folder.resolve("train.py"), greet + Files.readString(PROJECT.resolve("train.py")));
    Files.writeString(
        folder.resolve("environment.yml"),
        "channels: [%s]\ndependencies: [greeter]\n".formatted(Sites.CHANNEL));
    Login user = containers.login().as("typed");
    Profile eth = sites.eth(user).with("conda.installer", sites.micromamba());
    try (Cluster cluster =
        Cluster.connect(eth, ConnectOptions.defaults().prompter(prompt -> Login.PASSWORD))) {
      EthBatch.run(cluster, folder, true, said.out);
    }

    String host = said.expect("^The code is in (gpu0.):");
    String code = said.expect("^The code is in gpu0.:(/scratch/typed/code/.*)");
    String id = said.expect("^Following (.*)");
    said.expect("^hello from the channel, activated$");
    said.expect("^in " + code + " with /itet-stor/typed/net_scratch/cache/huggingface$");
    said.expect("^starting after epoch 0 on GPU [01]$");
    said.expect("^environments ");
    containers.exec(host, "ls " + code + "/train.py");
    user.exec("! ls " + code);
    String log = user.exec("cat /itet-stor/typed/net_scratch/logs/*" + id + ".out");
    assertTrue(log.endsWith("epoch 5: slope 2.999\n"), log);
    // Home is small: it gets conda's list of environments, and no cache.
    assertEquals(
        "./.conda/environments.txt\n", user.exec("find . -type f | grep 'conda\\|mamba\\|cache'"));
  }

  @Test
  void utcsSweepRunsOnHtcondorWithTheSitesAttributes() throws Exception {
    Login user = containers.newUser();
    sweepOn(sites.utcs(user));
    String ads = "condor_history %s -af Group Project GPUJob NotifyUser".formatted(user.user());
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () -> assertEquals("GRAD AI_ROBOTICS true me@localhost\n".repeat(4), user.exec(ads)));
  }

  @Test
  void theSameSweepRunsOnSlurm() throws Exception {
    Login user = containers.newUser();
    sweepOn(sites.narval(user));
    String scripts =
        user.exec(
            "grep -rh '^#SBATCH' %s/users/%s/berth/runs".formatted(Sites.FOLDER, user.user()));
    assertTrue(scripts.contains("--gpus-per-node=a100:1") && scripts.contains("END,FAIL"), scripts);
  }

  @Test
  void aSweepWhoseFirstPointFailsIsCancelled() throws Exception {
    Files.writeString(
        folder.resolve("train.py"),
        "import sys, time\nassert sys.argv[2::2] != ['0.1', '1'], 'a typo'\ntime.sleep(300)\n");
    Files.copy(PROJECT.resolve("requirements.txt"), folder.resolve("requirements.txt"));
    try (Cluster cluster = Cluster.connect(sites.utcs(containers.newUser()))) {
      JobFailedException failure =
          assertThrows(
              JobFailedException.class,
              () -> UtcsSweep.run(cluster, folder, "me@localhost", folder, said.out));
      assertTrue(failure.getMessage().contains("a typo"), failure.getMessage());
      assertEquals(
          Map.of(JobState.FAILED, 1, JobState.CANCELLED, 3),
          cluster.sweep(said.expect("^Submitted (.*)")).await().counts());
    }
  }

  private void sweepOn(Profile profile) throws Exception {
    try (Cluster cluster = Cluster.connect(profile)) {
      UtcsSweep.run(cluster, PROJECT, "me@localhost", folder, said.out);
    }
    said.expect("^lr=0.1,seed=1 \\| epoch 5: slope 2.999$");
    for (String point : List.of("0.1,seed=1", "0.1,seed=2", "0.01,seed=1", "0.01,seed=2")) {
      said.expect("^lr=" + point + ": SUCCEEDED$");
      String model = Files.readString(folder.resolve("lr=" + point + "/model.json"));
      assertTrue(model.startsWith("{\"lr\": " + point.replace(",seed=", ", \"seed\": ")), model);
    }
    assertTrue(said.toString().strip().matches("(?s).*\nThe best point is lr=0.1,seed=[12]"));
  }
}
