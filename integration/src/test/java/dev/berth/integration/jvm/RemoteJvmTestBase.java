package dev.berth.integration.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.integration.jvm.Tasks.Seen;
import dev.berth.jvm.Jvm;
import dev.berth.jvm.Pool;
import dev.berth.testkit.FaultyLink.Direction;
import dev.berth.testkit.TestCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** What holds on every scheduler that is reached over SSH. */
abstract class RemoteJvmTestBase extends JvmTestBase {
  static final String SHARED_JAVA = "/home/java";

  @Override
  Profile withJava(Profile profile) {
    installJava();
    return offline(profile).with("path", SHARED_JAVA + "/bin");
  }

  /** Where a test finds no Java, it must fail and not try to download one. */
  static Profile offline(Profile profile) {
    return profile.with("conda.installer", "/no/micromamba");
  }

  /** One copy for all accounts spares each test the upload. */
  private static synchronized void installJava() {
    TestCluster site = TestCluster.shared();
    if (site.exec("login", "ls " + SHARED_JAVA + " || true").isEmpty()) {
      try (Cluster cluster = Cluster.connect(site.newUser().slurm())) {
        Path home = Path.of(System.getProperty("java.home"));
        String copy = cluster.files().store(List.of(home), path -> !path.endsWith("jmods")).get(0);
        site.exec("login", "chmod -R a+rX %s && mv %1$s %s".formatted(copy, SHARED_JAVA));
      }
    }
  }

  @Test
  void cutLinksLoseNoTaskAndRunNoneTwice() throws Exception {
    Cluster cluster = connect(withJava(fixture().linkedProfile()));
    Pool pool = pool(Jvm.on(cluster).pool(SMALL.cpus(2), 1));
    Future<Seen> running = pool.submit(Tasks.gated(fixture().folder(), "go"));
    awaitLines("go.runs", 1);
    fixture().link().cutAfter(Direction.FROM_CLUSTER, 20_000);
    assertSquares(submitSquares(pool, 1000));

    fixture().link().refuse();
    fixture().link().cut();
    open("go");
    awaitLines("go.ends", 1);
    fixture().link().restore();

    assertThat(value(running).jobId()).isEqualTo(cluster.jobs().get(0).id());
    assertThat(cluster.jobs()).hasSize(1);
    assertThat(lines("go.runs")).hasSize(1);
    assertThat(fixture().link().connections()).isGreaterThan(2);
  }
}
