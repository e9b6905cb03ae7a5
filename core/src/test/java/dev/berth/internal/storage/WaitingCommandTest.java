package dev.berth.internal.storage;

import static dev.berth.Berth.cpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Project;
import dev.berth.Result;
import dev.berth.internal.util.Threads;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class WaitingCommandTest extends RemovalFixture {
  @Test
  void aCommandThatWaitsForItsNodeRunsTheCodeOfTheCall() throws Exception {
    cluster = connect(profile().with("direct.cpus", "1"));
    Path one = Files.createDirectory(temp.resolve("one")).resolve("version");
    Path two = Files.createDirectory(temp.resolve("two")).resolve("version");
    Files.writeString(one, "old");
    Files.writeString(two, "old");
    cluster.submit(cpu(1), gate());
    Allocation queued = cluster.request(cpu(1));

    Future<Result> inRequest = Threads.supply(() -> queued.run(cat(one)));
    Future<Result> inRun = Threads.supply(() -> cluster.run(cpu(1), cat(two)));
    await().atMost(Duration.ofMinutes(1)).until(() -> snapshots() == 2);
    Files.writeString(one, "edited");
    Files.writeString(two, "edited");
    openGate();

    assertEquals("old", inRequest.get().stdout());
    queued.release();
    assertEquals("old", inRun.get().stdout());
  }

  private static Command cat(Path file) {
    return Command.of("cat", "version").from(Project.at(file.getParent()));
  }

  private int snapshots() {
    File[] synced =
        work.resolve("code").toFile().listFiles(it -> new File(it, ".berth-sync/last").exists());
    return synced == null ? 0 : synced.length;
  }
}
