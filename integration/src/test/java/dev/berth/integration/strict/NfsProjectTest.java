package dev.berth.integration.strict;

import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Snapshots and checkpoints share files by hard links, which each host caches by itself. */
class NfsProjectTest extends StrictTestBase {
  private static final String TRAIN =
      """
      tee -a results/log <version >>"$BERTH_CHECKPOINT_DIR/steps"
      [ "$BERTH_MEMORY_MB" -gt 100 ] || exec tail /dev/zero
      echo $(cat "$BERTH_CHECKPOINT_DIR/steps")
      """;

  @Test
  void aRetryAfterAnEditKeepsItsCodeAndItsCheckpoint(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("train.sh"), TRAIN);
    Files.writeString(folder.resolve("version"), "old\n");
    Command train = Command.of("bash", "train.sh").from(Project.at(folder).keep("results"));
    Job first = cluster().submit(JobSpec.of(SMALL.memory("100M"), train));
    assertEnds(OUT_OF_MEMORY, first);

    Files.writeString(folder.resolve("version"), "new\n");
    Job edited = cluster().submit(JobSpec.of(SMALL.memory("200M"), train));
    assertEquals("new\n", assertEnds(SUCCEEDED, edited).stdout());
    Job again = first.retry(s -> s.resources(s.resources().memory("200M")));

    assertEquals("old old\n", assertEnds(SUCCEEDED, again).stdout());
    assertEquals("old\n", cluster().files().read(first.checkpointDirectory() + "/steps"));
    String code = edited.info().code().orElseThrow().remotePath();
    assertEquals("old\nnew\nold\n", cluster().files().read(code + "/results/log"));
  }
}
