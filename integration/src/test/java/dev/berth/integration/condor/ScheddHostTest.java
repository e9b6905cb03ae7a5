package dev.berth.integration.condor;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Logins whose SCHEDD_HOST names a schedd on another machine, and users who switch it. */
@ClusterTest
class ScheddHostTest extends PoolTestBase {
  private static final Resources NOWHERE = SMALL.constraint("false");

  private final Login second;
  private final String far;

  ScheddHostTest(TestCluster site) {
    super(site);
    second = site.secondSubmitHost().as(login().user());
    // The tools take a name with neither a dot nor an @ for an unknown host, so this gives it one.
    far = login().user() + "@submit2";
    await().until(() -> second.exec("condor_status -schedd -af Name").contains("submit2"));
    second.exec(
        "condor_status -schedd -long -constraint 'Name == \"submit2\"' | sed 's/^Name = .*/Name = \"%s\"/' | condor_advertise UPDATE_SCHEDD_AD -"
            .formatted(far));
    await().until(() -> second.exec("condor_status -schedd -af Name").contains(far));
  }

  @AfterEach
  void emptyBothQueues() {
    switchTo("");
    List.of(login(), second).forEach(host -> host.exec("condor_rm $USER || true"));
  }

  @Test
  void aJobRemembersItsScheddAfterASwitchEitherWay() {
    Job near = cluster().submit(SMALL, "echo started; " + gate("never"));
    switchTo(far);
    Cluster switched = connect(login().condor());
    Job remote = switched.submit(SMALL, "echo started; " + gate("go"));
    Job next = switched.submit(JobSpec.of(SMALL, "true").after(remote, near));
    Job waiting = switched.submit(NOWHERE, "true");
    assertMentions(queuedOn(second), remote.id(), next.id());
    awaitOutput(near, "started");
    awaitOutput(remote, "started");
    cluster().close();

    switched.job(near.id()).cancel();
    assertEnds(JobState.CANCELLED, switched.job(near.id()));
    assertEnds(JobState.CANCELLED, next);
    switched.close();
    switchTo("");
    Cluster back = connect(login().condor());
    assertEquals(JobState.RUNNING, back.job(remote.id()).state());
    Job doomed = back.job(waiting.id());
    assertMentions(
        assertThrows(JobException.class, () -> doomed.await(PATIENCE)).getMessage(),
        "No machine can ever match");
    open("go");
    assertEnds(JobState.SUCCEEDED, back.job(remote.id()));
    back.cancelAll();
    await().untilAsserted(() -> assertEquals("", queuedOn(second) + queuedOn(login())));
  }

  @Test
  void anotherLoginNodeCancelsAJobOfTheSameSchedd() {
    switchTo(far);
    Job job = cluster().submit(SMALL, "echo started; " + gate("never"));
    awaitOutput(job, "started");
    cluster().close();

    Job seen = connect(second.condor()).job(job.id());
    seen.cancel();

    assertEnds(JobState.CANCELLED, seen);
    await().untilAsserted(() -> assertEquals("", queuedOn(second)));
  }

  private void switchTo(String schedd) {
    login().exec("mkdir -p .condor && echo 'SCHEDD_HOST = " + schedd + "' >.condor/user_config");
  }
}
