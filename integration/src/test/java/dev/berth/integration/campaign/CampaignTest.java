package dev.berth.integration.campaign;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.integration.StartsEarly;
import dev.berth.integration.campaign.Campaign.Fault;
import dev.berth.integration.campaign.Campaign.Target;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Faults;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** scripts/campaign runs this at any size and with any seed. */
@ClusterTest
@StartsEarly
class CampaignTest {
  private static final int JOBS = Integer.getInteger("campaign.jobs", 24);
  private static final long SEED = Long.getLong("campaign.seed", 1);

  @Test
  @Timeout(value = 3, unit = TimeUnit.HOURS)
  void noFaultLosesOrDoublesAJobOrItsOutput(@TempDir Path folder) throws Exception {
    // With a cluster of its own, it does not keep the disruptive tests waiting for minutes.
    try (TestCluster containers = TestCluster.start()) {
      run(containers, folder);
    }
  }

  /**
   * A slurmctld that ends just as it starts a job never tells the node, and the next one shows the
   * job as running. This requeues such a job, as an admin would.
   */
  private static void requeueLostLaunches(TestCluster containers) {
    String longRunning =
        """
        SLURM_TIME_FORMAT=%s squeue -h -t R -o '%A %B %S' |
          awk -v old=$(($(date +%s) - 60)) '$3 < old { print $1, $2 }'
        """;
    String lacksItsScript = "[ -d /var/spool/slurmd/job%05d ] || echo yes";
    // A job that has ended by itself since the first list is not in the second.
    String requeue =
        "! squeue -h -t R -o %%A | grep -qx %d || { scontrol update job=%1$d requeue=1; scontrol requeue %1$d; } || :";
    for (String line : containers.exec("login", longRunning).lines().toList()) {
      String[] idAndNode = line.split(" ", 2);
      int id = Integer.parseInt(idAndNode[0]);
      if (!containers.exec(idAndNode[1], lacksItsScript.formatted(id)).isBlank()) {
        System.out.println("Slurm has lost the launch of job " + id);
        containers.exec("login", requeue.formatted(id));
      }
    }
  }

  /**
   * A step that cannot report its end sleeps for a minute. If that happens twice as its job is
   * killed, Slurm takes it for unkillable and drains the node. This resumes such a node, and fails
   * for a step that had another reason, which could be Berth's doing.
   */
  private static void resumeDrainedNodes(TestCluster containers) {
    String unexplained =
        """
        awk '/failed sending step completion/ { unheard[$2] }
          /STEPD TERMINATED/ && !($2 in unheard)' /var/log/slurm/slurmd.log
        """;
    String drained = "sinfo -h -N -o '%N %E' | awk '/Kill task failed/ { print $1 }' | sort -u";
    for (String node : containers.exec("login", drained).lines().toList()) {
      assertEquals("", containers.exec(node, unexplained), "Slurm has drained " + node);
      System.out.println("Slurm has drained " + node + " while its controller did not answer");
      containers.exec("login", "scontrol update state=resume nodename=" + node);
    }
  }

  private static void run(TestCluster containers, Path folder) throws Exception {
    Target onSlurm =
        new Target(
            "slurm",
            new SlurmFixture(containers),
            Faults.Daemon.SLURMCTLD,
            "sbatch -p urgent --exclusive -w gpu01 -t 1 -o /dev/null --wrap true",
            "squeue --me -o '%i %j %T %r'; sinfo -R -o '%N %T %E'",
            () -> {
              requeueLostLaunches(containers);
              resumeDrainedNodes(containers);
            });
    Target onCondor =
        new Target(
            "condor",
            new CondorFixture(containers),
            Faults.Daemon.CONDOR_SCHEDD,
            "condor_vacate_job -constraint 'JobStatus == 2 && ClusterId % 2 == 0' || true",
            "condor_q -nobatch; condor_q -hold",
            () -> {});
    try (Campaign slurm = new Campaign(onSlurm, folder, SEED, JOBS);
        Campaign condor = new Campaign(onCondor, folder, SEED, JOBS)) {
      Map<Fault, Integer> struck =
          Campaign.strike(List.of(slurm, condor), containers.faults(), SEED);

      System.out.println("Seed " + SEED + ": " + struck);
      assertAll(() -> System.out.println(slurm.audit()), () -> System.out.println(condor.audit()));
      assertEquals(Set.of(Fault.values()), struck.keySet());
    }
  }
}
