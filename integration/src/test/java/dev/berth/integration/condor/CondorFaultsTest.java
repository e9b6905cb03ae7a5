package dev.berth.integration.condor;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.Faults;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Disruptive
class CondorFaultsTest extends PoolTestBase {
  private static final Resources NOWHERE = SMALL.constraint("false");

  CondorFaultsTest(TestCluster site) {
    super(site);
  }

  @Test
  void tellsClashingIdsApartAndPassesOverAScheddThatIsFullOrDown(@TempDir Path folder)
      throws IOException {
    Login other = site.secondSubmitHost().as(login().user());
    int highest = Math.max(useUpIds(other, 0), useUpIds(login(), 0)) + 1;
    useUpIds(other, highest);
    useUpIds(login(), highest);
    Cluster pool = connect(twoHosts(folder, other, login()));
    Job one = pool.submit(NOWHERE, "true");
    Job twin = cluster().submit(NOWHERE, "true");
    String id = one.schedulerId();
    assertEquals(id, twin.schedulerId());

    assertMentions(
        assertThrows(IllegalArgumentException.class, () -> pool.cancel(id)).getMessage(),
        id + "@first",
        id + "@second");
    pool.cancel(id + "@second");
    assertEnds(CANCELLED, twin);
    assertEquals(PENDING, one.state());

    try {
      configureOther("MAX_JOBS_PER_OWNER = 1", "condor_reconfig");
      await().until(() -> other.exec("condor_config_val -schedd MAX_JOBS_PER_OWNER").equals("1\n"));
      Job spilled = pool.submit(NOWHERE, "true");
      assertMentions(queuedOn(login()), spilled.id());
      Cluster cornered = connect(other.condor());
      assertMentions(
          assertThrows(ClusterException.class, () -> cornered.submit(SMALL, "true")).getMessage(),
          "MAX_JOBS_PER_OWNER");

      configureOther("", "condor_off -fast -schedd");
      await().until(() -> other.exec("pgrep condor_schedd || true").isEmpty());
      Job diverted = pool.submit(NOWHERE, "true");
      assertMentions(queuedOn(login()), diverted.id());
      pool.cancel(diverted.schedulerId());
      assertEnds(CANCELLED, diverted);
      assertEquals(1, pool.queue().entries().size());
      assertEquals(PENDING, one.state());
    } finally {
      configureOther("", "condor_reconfig; condor_on -schedd");
    }
    one.cancel();
    assertEnds(CANCELLED, one);
  }

  @Test
  void ridesOutAScheddCrashAndResumesAfterAKilledNode() {
    // HTCondor gives a silent machine until the job's lease ends, by default 40 minutes.
    Resources doomed = SMALL.onNode("gpu01").option("condor", "job_lease_duration", "20");
    String line = "echo $BERTH_ATTEMPT; [ $BERTH_ATTEMPT = 2 ] && exit; " + gate("never");
    Job bystander = cluster().submit(SMALL.onNode("gpu02"), "echo 1; " + gate("go"));
    Job next = cluster().submit(JobSpec.of(SMALL, "true").after(bystander));
    Job once = cluster().submit(doomed, line);
    Job resumable = cluster().submit(JobSpec.of(doomed, line).resumable());
    List.of(bystander, once, resumable).forEach(job -> awaitOutput(job, "1"));

    site.faults().killNode("gpu01");
    site.faults().reviveNode("gpu01");
    site.faults().restart(Faults.Daemon.CONDOR_SCHEDD);

    assertEquals("1\n", assertEnds(NODE_FAILED, once).stdout());
    assertEquals(List.of(NODE_FAILED, SUCCEEDED), attemptStates(assertEnds(SUCCEEDED, resumable)));
    assertEquals(List.of(RUNNING, PENDING), List.of(bystander.state(), next.state()));
    open("go");
    assertEquals(1, assertEnds(SUCCEEDED, bystander).attempts().size());
    assertEnds(SUCCEEDED, next);
  }

  private void configureOther(String setting, String command) {
    site.exec("submit2", "echo '" + setting + "' >/etc/condor/config.d/99-test; " + command);
  }

  /** Submits and removes jobs, at least one, until a host has given out this id or a later one. */
  private static int useUpIds(Login host, int wanted) {
    String script =
        """
        for _ in {1..1000}; do
          id=$(condor_submit -terse executable=/bin/true hold=true -queue 1 </dev/null) || exit
          [ "${id%%%%.*}" -lt %d ] || break
        done
        condor_rm $USER >/dev/null
        echo "${id%%%%.*}"
        """;
    return Integer.parseInt(host.exec(script.formatted(wanted)).strip());
  }
}
