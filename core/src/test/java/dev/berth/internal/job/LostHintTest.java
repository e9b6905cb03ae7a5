package dev.berth.internal.job;

import static dev.berth.Berth.cpu;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.Profile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On NFS, two nodes that append to the events file at once can leave only one line. */
class LostHintTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @Test
  void anEndIsSeenThoughAnotherJobsLineTookItsPlace(@TempDir Path work) throws IOException {
    try (Cluster cluster = Cluster.connect(Profile.local().workDir(work.toString()))) {
      try {
        Job job = cluster.submit(cpu(1), "echo started; sleep 600");
        await().atMost(PATIENCE).until(() -> job.stdoutLog().size() > 0);
        await().atMost(PATIENCE).until(() -> !job.attempts().isEmpty());

        // The job stays in the queue, so nothing but a look at its folder can end it.
        Files.writeString(work.resolve("runs/" + job.id() + "/done"), "FAILED 1 3 none 8 0\n");
        Files.writeString(work.resolve("events"), "another-job done\n", APPEND);

        assertEquals(OptionalInt.of(3), job.await(PATIENCE).exitCode());
      } finally {
        cluster.cancelAll();
      }
    }
  }
}
