package dev.berth.integration.jvm;

import static dev.berth.JobState.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Environment;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.apptainer.Apptainer;
import dev.berth.integration.StartsEarly;
import dev.berth.integration.env.Software;
import dev.berth.integration.jvm.Tasks.Seen;
import dev.berth.integration.login.Servers;
import dev.berth.jvm.Call;
import dev.berth.jvm.Jvm;
import dev.berth.jvm.Pool;
import dev.berth.jvm.TaskContext;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.FaultyLink.Direction;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

@ClusterTest
@StartsEarly
class SlurmJvmTest extends RemoteJvmTestBase {
  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(TestCluster.shared());
  }

  @Test
  void javaAndTheCodeAreBroughtOnceAndReclaimed() throws Exception {
    List<Progress> heard = new CopyOnWriteArrayList<>();
    ConnectOptions options = ConnectOptions.defaults().progress(heard::add);
    try (Cluster cluster = Cluster.connect(offline(fixture().linkedProfile()), options)) {
      Call<String> first = Jvm.on(cluster).submit(SMALL, () -> System.getProperty("java.home"));
      long sent = fixture().link().bytes(Direction.TO_CLUSTER);
      Call<Integer> second = Jvm.on(cluster).submit(SMALL, () -> Runtime.version().feature());

      assertThat(fixture().link().bytes(Direction.TO_CLUSTER) - sent).isLessThan(200_000);
      assertThat(heard).anyMatch(it -> it.message().contains("a copy of this machine's Java"));
      assertEquals(Runtime.version().feature(), value(second));
      String home = value(first);
      assertThat(home).startsWith(fixture().folder());
      assertThat(codeBytes(cluster)).isGreaterThan(50_000_000);
      assertThat(cluster.storage().reclaim()).doesNotContain(home);
      assertThat(cluster.storage().reclaim(Duration.ZERO)).contains(home);
      assertThat(codeBytes(cluster)).isLessThan(1_000_000);
    }
  }

  private static long codeBytes(Cluster cluster) {
    return cluster.storage().area("code").orElseThrow().usedBytes().orElseThrow();
  }

  @Test
  void theProfilesModuleGivesTheJava() throws Exception {
    Profile profile =
        withJava(fixture().profile())
            .without("path")
            .with("env.MODULEPATH", "~/modules")
            .with("java.modules", List.of("java"));
    fixture()
        .exec(
            "mkdir modules; echo 'prepend_path(\"PATH\", \"%s/bin\")' >modules/java.lua"
                .formatted(SHARED_JAVA));

    Call<String> call =
        Jvm.on(connect(profile)).submit(SMALL, () -> System.getProperty("java.home"));

    assertEquals(SHARED_JAVA, value(call));
  }

  @Test
  void aWarnedTaskSavesAndResumes() throws Exception {
    Call<String> call =
        Jvm.on(connect(withJava(fixture().profile())))
            .submit(
                SMALL.time("30m"),
                () -> {
                  Path saved = TaskContext.checkpointDirectory().resolve("step");
                  if (Files.exists(saved)) {
                    return Files.readString(saved);
                  }
                  System.out.println("training");
                  while (!TaskContext.isWarned()) {
                    Thread.sleep(100);
                  }
                  Files.writeString(saved, "step 7");
                  throw new InterruptedException("saved");
                },
                spec -> spec.resumable(2));
    awaitOutput(call.job(), "training");

    fixture().exec("scancel --batch --signal=USR1 " + call.job().schedulerId());

    assertEquals("step 7", value(call));
    assertThat(assertEnds(SUCCEEDED, call.job()).attempts()).hasSize(2);
  }

  @Test
  void aResultOutlivesAWorkerThatEndsDuringAnOutage() throws Exception {
    Cluster cluster = connect(withJava(fixture().linkedProfile()));
    Pool pool = pool(Jvm.on(cluster).pool(SMALL, 1));
    Future<Seen> task = pool.submit(Tasks.gated(fixture().folder(), "go"));
    awaitLines("go.runs", 1);
    String saved = cluster.jobs().get(0).outputDirectory() + "/.berth-java/undelivered";

    fixture().link().refuse();
    fixture().link().cut();
    open("go");
    await().until(() -> !fixture().exec("ls " + saved + " || true").isEmpty());
    fixture().exec("scancel --me");
    awaitEmptyQueue();
    fixture().link().restore();

    assertThat(value(task).jobId()).isEqualTo(cluster.jobs().get(0).id());
    assertThat(lines("go.runs")).hasSize(1);
  }

  @Test
  void afterACutAPoolStartsASecondFactorOnlyWhenSomebodyWaits() throws Exception {
    Login account = Servers.twoFactor(TestCluster.shared());
    Iterator<String> codes = Servers.CODES.iterator();
    ConnectOptions typing = ConnectOptions.defaults().prompter(prompt -> codes.next());
    try (FaultyLink link = account.link();
        Cluster cluster = Cluster.connect(withJava(link.login().slurm()), typing);
        Pool pool = Jvm.on(cluster).pool(SMALL, 1)) {
      assertEquals(1, value(pool.submit(() -> 1)));

      link.cut();
      Future<Integer> next = pool.submit(() -> 2);
      await().during(Duration.ofSeconds(4)).until(() -> Servers.pushes(account) == 1);

      assertEquals(2, value(next));
      assertEquals(2, Servers.pushes(account));
    }
  }

  @Test
  void aPoolRunsInAContainerThatHidesTheNodesFolders() throws Exception {
    assumeFalse(
        fixture().exec("command -v apptainer || true").isEmpty(),
        "This Debian suite has no Apptainer.");
    Software.make(TestCluster.shared());
    Profile profile = withJava(fixture().profile()).with("env.JAVA_HOME", SHARED_JAVA);
    Environment container =
        Apptainer.image(Software.SIF)
            .contained()
            .bindReadOnly(SHARED_JAVA, SHARED_JAVA)
            .bindReadOnly("/usr/lib", "/usr/lib");

    Pool pool = pool(Jvm.on(connect(profile)).in(container).pool(SMALL.memory("1G"), 1));

    assertEquals(Software.SIF, value(pool.submit(() -> System.getenv("APPTAINER_CONTAINER"))));
    assertThat(value(pool.submit(Tasks::look)).heapMb()).isBetween(512L, 1023L);
  }
}
