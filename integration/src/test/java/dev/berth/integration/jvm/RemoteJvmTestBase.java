package dev.berth.integration.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.integration.jvm.Tasks.Seen;
import dev.berth.jvm.Jvm;
import dev.berth.jvm.Pool;
import dev.berth.testkit.FaultyLink.Direction;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.lang.ProcessBuilder.Redirect;
import java.util.concurrent.Future;
import org.apache.commons.io.function.Uncheck;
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

  /**
   * One copy for all accounts spares each test the upload. It goes through tar and ssh, since this
   * JVM would take minutes over it while it runs many other tests.
   */
  private static synchronized void installJava() {
    TestCluster site = TestCluster.shared();
    if (site.exec("login", "ls " + SHARED_JAVA + " || true").isEmpty()) {
      Login user = site.newUser();
      // Debian's JDK has links that lead nowhere, so the copy is checked by starting it.
      String send =
          "tar -ch --exclude=jmods -C \"$0\" . 2>/dev/null | ssh -F \"$1\" cluster 'mkdir java && tar -xC java'";
      ProcessBuilder copy =
          new ProcessBuilder(
              "bash", "-c", send, System.getProperty("java.home"), user.sshConfig().toString());
      Uncheck.get(copy.redirectErrorStream(true).redirectOutput(Redirect.DISCARD)::start)
          .onExit()
          .join();
      String home = user.exec("java/bin/java -version >&2 && pwd").strip();
      site.exec("login", "chmod -R a+rX %s/java && mv %1$s/java %s".formatted(home, SHARED_JAVA));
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
