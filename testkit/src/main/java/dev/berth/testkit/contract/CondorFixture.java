package dev.berth.testkit.contract;

import dev.berth.Job;
import dev.berth.testkit.Faults;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** HTCondor on a {@link TestCluster}. */
public final class CondorFixture extends LoginFixture {
  private final TestCluster cluster;

  /** Takes a new account on the cluster, or aborts the test if it has no HTCondor. */
  public CondorFixture(TestCluster cluster) {
    super(cluster, Login::condor);
    this.cluster = cluster;
    cluster.condor();
  }

  @Override
  public List<String> queuedNames() {
    return exec("condor_q $USER -constraint 'JobUniverse == 5 && JobStatus != 4' -af JobBatchName")
        .lines()
        .toList();
  }

  @Override
  public boolean hasGpus() {
    return true;
  }

  @Override
  public void hold(Job job) {
    exec("condor_hold " + job.schedulerId());
  }

  @Override
  public void cancel(Job job) {
    exec("condor_rm " + job.schedulerId());
  }

  @Override
  public Path ownScript(Path localFolder) throws IOException {
    return Files.writeString(
        localFolder.resolve("own.sub"),
        """
        executable = /bin/sh
        arguments = "-c 'echo out $(Process); echo err $(Process) >&2; exit $(Process)'"
        output = mine-$(Cluster).$(Process).out
        error = mine-$(Cluster).$(Process).err
        log = mine.log
        queue 2
        """);
  }

  @Override
  public void preempt(Job job) {
    exec("condor_vacate_job " + job.schedulerId());
  }

  @Override
  public void stallController(boolean stalled) {
    if (stalled) {
      cluster.faults().pause(Faults.Daemon.CONDOR_SCHEDD);
    } else {
      cluster.faults().resume(Faults.Daemon.CONDOR_SCHEDD);
    }
  }

  @Override
  public synchronized void close() {
    exec("condor_rm $USER || true");
    super.close();
  }
}
