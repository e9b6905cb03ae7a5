package dev.berth.integration.slurm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.spi.Sh;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spellings, variables and answers of other sites, which stand-ins for Slurm's tools give. */
@ClusterTest
class SlurmAnswersTest extends Contract {
  private static final Resources HELD = SMALL.option("slurm", "hold", "");
  private static final String INVALID_ACCOUNT = "$real \"$@\" | sed s/JobHeldUser/InvalidAccount/";

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(TestCluster.shared());
  }

  @Test
  void findsAGpuModelInAnyCase() {
    Job job = cluster().submit(HELD.gpus(1, "A100"), "true");

    assertMentions(
        fixture().exec("squeue -h -O tres-per-node: -j " + job.schedulerId()), "gpu:a100:1");
    assertMentions(
        assertThrows(ClusterException.class, () -> cluster().submit(SMALL.gpus(1, "A101"), "true"))
            .getMessage(),
        "GPU models: a100");
  }

  @Test
  void leavesTheLoginsVariablesAloneInAJobThatWaitsForAnother() {
    Cluster cluster = connect(fixture().profile().with("loginEnv.after", "mine"));
    Job first = cluster.submit(SMALL, gate("go"));
    Job second = cluster.submit(JobSpec.of(SMALL, "echo $after").after(first));
    open("go");

    assertEquals("mine\n", assertEnds(JobState.SUCCEEDED, second).stdout());
  }

  @Test
  void waitsOutAnInvalidAccountUnlessTheAccountIsGone() {
    standIn("squeue", INVALID_ACCOUNT);
    Job job = connectToStandIns().submit(HELD, "true");
    await().until(() -> job.toString().contains("InvalidAccount"));
    assertMentions(job.explain(), "It waits: Slurm could not check its account");

    standIn("sacctmgr", "true");
    assertMentions(
        assertThrows(JobException.class, () -> job.await(PATIENCE)).getMessage(), "InvalidAccount");

    standIn("scontrol", "$real \"$@\" | sed '/^AccountingStorageEnforce/s/=.*/= none/'");
    assertMentions(job.explain(), "It waits: Slurm could not check its account");
  }

  @Test
  void seesThatAStepOfAFailedJobRanOutOfMemory(@TempDir Path folder) throws IOException {
    // The stand-in waits for the record, which may lag behind the queue. Slurm 22.05 first names it
    // "allocation".
    standIn(
        "sacct",
        "for _ in {1..60}; do $real \"$@\" | grep FAILED | grep -qv '|allocation$' && break; sleep 1; done\n$real \"$@\" | sed -E 's/^([0-9]+\\.0)\\|.*/\\1|OUT_OF_MEMORY/'");
    Path script =
        Files.writeString(folder.resolve("step.sh"), "#!/bin/bash\n#SBATCH -t 5\nsrun false\n");

    Job job = connectToStandIns().submitScript(script).get(0);

    assertMentions(assertEnds(JobState.OUT_OF_MEMORY, job).reason(), job.schedulerId() + ".0");
  }

  private void standIn(String tool, String lines) {
    String script = "#!/bin/bash\nreal=/usr/bin/" + tool + "\n" + lines + "\n";
    fixture()
        .exec(
            "mkdir -p %s && cd %1$s && printf %%s %s >new && chmod +x new && mv new %s"
                .formatted(file("tools"), Sh.quote(script), tool));
  }

  private Cluster connectToStandIns() {
    return connect(fixture().profile().with("path", fixture().folder() + "/tools"));
  }
}
