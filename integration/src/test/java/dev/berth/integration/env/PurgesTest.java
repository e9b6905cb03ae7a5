package dev.berth.integration.env;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.Profile;
import dev.berth.apptainer.Apptainer;
import dev.berth.env.Venv;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ClusterTest
class PurgesTest {
  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void aJobThatLosesItsSpecKeepsItsVenvOutsideTheWorkDirectory(String scheduler, TestCluster site)
      throws Exception {
    Login user = Software.newUser(site);
    Profile profile = Software.profile(user, scheduler).with("envDir", "~/kept");
    Environment env =
        Apptainer.image(Software.SIF)
            .contained()
            .bindReadOnly("/usr", "/usr")
            .bind(Software.WHEELS)
            .then(Venv.of("greeter").pipOptions("--no-index", "--find-links", Software.WHEELS));
    String line = "until [ -e \"$BERTH_OUTPUT_DIR/go\" ]; do sleep 0.2; done; greeter";
    try (Cluster cluster = Cluster.connect(profile)) {
      Job job = cluster.submit(cpu(1).time("5m"), Command.shell(line).in(env));
      String run = profile.workDir() + "/runs/" + job.id();
      user.exec("rm " + run + "/spec.json");
      assertEquals(List.of(), cluster.storage().reclaim(Duration.ZERO));

      user.exec("mkdir -p %s/output && touch %1$s/output/go".formatted(run));
      JobResult result = job.await();
      assertEquals("hello from the wheel\n", result.stdout(), result.stderr());
      user.exec("ls kept/*/envs/venv-*/*/prefix/bin/greeter");
    }
  }
}
