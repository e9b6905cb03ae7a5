package dev.berth.testkit.contract;

import dev.berth.Job;
import dev.berth.testkit.Faults;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Slurm on a {@link TestCluster}. */
public final class SlurmFixture extends LoginFixture {
  private final TestCluster cluster;

  /** Takes a new account on the cluster. */
  public SlurmFixture(TestCluster cluster) {
    super(cluster, Login::slurm);
    this.cluster = cluster;
  }

  @Override
  public List<String> queuedNames() {
    return exec("squeue --me --noheader --array --format=%j").lines().toList();
  }

  @Override
  public boolean hasGpus() {
    return true;
  }

  @Override
  public void hold(Job job) {
    exec("scontrol uhold " + job.schedulerId());
  }

  @Override
  public void cancel(Job job) {
    exec("scancel " + job.schedulerId());
  }

  @Override
  public Path ownScript(Path localFolder) throws IOException {
    return Files.writeString(
        localFolder.resolve("own.sh"),
        """
        #!/bin/bash
        #SBATCH --job-name=mine --time=5
        #SBATCH --array=0-1
        #SBATCH -o %x-%A_%a.out
        #SBATCH -e %N-%j.err
        echo "out $SLURM_ARRAY_TASK_ID"
        echo "err $SLURM_ARRAY_TASK_ID" >&2
        exit "$SLURM_ARRAY_TASK_ID"
        """);
  }

  /** Runs a short job that needs all of the node, in the partition {@code urgent}. */
  @Override
  public void preempt(Job job) {
    exec(
        "sbatch -p urgent --exclusive -t 1 -o /dev/null --wrap true -w \"$(squeue -h -o %%B -j %s)\""
            .formatted(job.schedulerId()));
  }

  @Override
  public void stallController(boolean stalled) {
    if (stalled) {
      cluster.faults().pause(Faults.Daemon.SLURMCTLD);
    } else {
      cluster.faults().resume(Faults.Daemon.SLURMCTLD);
    }
  }

  @Override
  public synchronized void close() {
    exec("scancel --me || true");
    super.close();
  }
}
