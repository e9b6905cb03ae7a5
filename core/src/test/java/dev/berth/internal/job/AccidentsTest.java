package dev.berth.internal.job;

import static dev.berth.Berth.cpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What crashes, failing file systems and users themselves do to Berth's files and processes. */
class AccidentsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final Path work;
  private final Cluster cluster;
  private final List<Progress> news = new CopyOnWriteArrayList<>();

  AccidentsTest(@TempDir Path work) {
    this.work = work;
    Profile profile = Profile.local().workDir(work.toString()).idleTimeout(Duration.ofSeconds(8));
    this.cluster = Cluster.connect(profile, ConnectOptions.defaults().progress(news::add));
  }

  @AfterEach
  void close() {
    cluster.cancelAll();
    cluster.close();
  }

  @Test
  void aMarkerOfNulBytesCountsAsAbsent() {
    Job job = cluster.submit(cpu(1), "head -c 9 /dev/zero >\"$BERTH_OUTPUT_DIR/../note\"");

    assertEquals(JobState.SUCCEEDED, job.await(PATIENCE).state());
    assertEquals(List.of(job), cluster.jobs());
  }

  @Test
  void aCancelThatAFullDiskLeftEmptyCountsAsACancel() throws IOException {
    Job first = cluster.submit(cpu(1), "sleep 600");
    Job job = cluster.submit(JobSpec.of(cpu(1), "true").after(first));

    Files.createFile(work.resolve("runs/" + job.id() + "/cancelled"));

    try (Cluster other = Cluster.connect(cluster.profile())) {
      assertEquals("by somebody, through Berth", other.job(job.id()).await(PATIENCE).reason());
    }
  }

  @Test
  void anOldHandleDoesNotDeleteTheNextJobOfItsKey() {
    Job old = cluster.submit(JobSpec.of(cpu(1), "true").key("same"));
    old.await(PATIENCE);
    old.delete();
    Job next = cluster.submit(JobSpec.of(cpu(1), "sleep 60").key("same"));

    old.delete();

    assertTrue(Files.exists(work.resolve("runs/" + next.id() + "/spec.json")));
  }

  @Test
  void aRunOfANewerReleaseKeepsWhatItMayUse() throws IOException {
    Path run = Files.createDirectories(work.resolve("runs/key-99"));
    Files.writeString(run.resolve("spec.json"), "{\"format\": 99}");

    assertEquals(List.of(), cluster.storage().reclaim());

    assertTrue(news.toString().contains("key-99 may use any of them"), news::toString);
  }

  @Test
  void aFolderThatCannotBeReadIsNotADeletedSweep() throws IOException {
    Sweep sweep =
        cluster.submit(SweepSpec.of(Grid.of("n", 1), point -> JobSpec.of(cpu(1), "sleep 60")));
    await().atMost(PATIENCE).until(() -> sweep.jobs().get(0).state() == JobState.RUNNING);
    Path folder = work.resolve("runs/" + sweep.id());
    Files.move(folder, work.resolve("aside"));
    Files.createSymbolicLink(folder, folder);

    assertThrows(ClusterException.class, sweep::retryFailed);

    Files.delete(folder);
    Files.move(work.resolve("aside"), folder);
    assertEquals(JobState.RUNNING, sweep.jobs().get(0).state());
  }

  @Test
  void killingItsSleepsStopsNoneOfAnAllocationsClocks() {
    Allocation node = cluster.allocate(cpu(1));
    String killSleeps =
        """
        holder=$(ps -o ppid= -p $PPID)
        for n in {1..10}; do
          for shell in $(pgrep -P $holder) $(pgrep -P $PPID); do [ $shell = $$ ] || pkill -x -P $shell sleep; done
          sleep 0.05
        done
        sleep 600
        """;

    assertTrue(node.run(Command.shell(killSleeps).timeout(Duration.ofSeconds(3))).timedOut());

    assertTrue(node.job().await(PATIENCE).reason().contains("idle"));
  }
}
