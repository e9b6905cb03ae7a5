package dev.berth.integration.view;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Berth;
import dev.berth.Check;
import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Diagnosis;
import dev.berth.Profile;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ClusterTest
class DoctorTest {
  private final TestCluster cluster;

  DoctorTest(TestCluster cluster) {
    this.cluster = cluster;
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor", "direct"})
  void findsAWorkingClusterHealthyAndLeavesNoFile(String scheduler) {
    Login login = cluster.newUser();
    Profile profile =
        scheduler.equals("condor") ? login.condor() : login.profile().scheduler(scheduler);
    try (Cluster connected = Cluster.connect(profile)) {
      Diagnosis found = connected.doctor();

      assertTrue(found.isHealthy(), found.toString());
      assertTrue(check(found, "login").detail().startsWith(login.user()), found.toString());
      assertTrue(check(found, "work directory").detail().contains("free"), found.toString());
      assertTrue(check(found, "tools").detail().startsWith("bash "), found.toString());
      assertEquals("", login.exec("find . -name '.berth-doctor*'"));
    }
  }

  @Test
  void saysWhatToMend() {
    Diagnosis found =
        Berth.doctor(
            cluster
                .slurm()
                .account("def-nobody")
                .workDir("/etc/berth")
                .with("scratch", "/no/scratch")
                .with("rules.requiredOptions", "slurm.comment"));

    assertFalse(found.isHealthy());
    assertEquals(
        "cannot write in /etc: Permission denied", check(found, "work directory").detail());
    assertEquals(Check.Status.WARNING, check(found, "scratch").status());
    assertTrue(check(found, "profile").mend().contains("options.slurm.comment"), found.toString());
    assertTrue(found.toString().contains("def-lab"), found.toString());
  }

  @Test
  void warnsOfAWorkDirectoryThatTheNodesDoNotShare() {
    Diagnosis found = Berth.doctor(cluster.slurm().workDir("/tmp/berth"));

    assertEquals(Check.Status.WARNING, check(found, "work directory").status());
  }

  @Test
  void reportsAFailedLoginAsARow() {
    Diagnosis refused =
        Berth.doctor(
            cluster.login().as("typed").slurm(),
            ConnectOptions.defaults().prompter(prompt -> null));
    assertEquals(Check.Status.FAILED, check(refused, "login").status());

    try (FaultyLink link = cluster.login().link()) {
      link.refuse();
      Diagnosis unreachable = Berth.doctor(link.login().slurm().with("vpn", "the lab VPN"));
      assertTrue(
          check(unreachable, "login").mend().contains("the lab VPN"), unreachable.toString());
    }
  }

  private static Check check(Diagnosis found, String name) {
    return found.checks().stream()
        .filter(check -> check.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError("No check of " + name + " in " + found));
  }
}
