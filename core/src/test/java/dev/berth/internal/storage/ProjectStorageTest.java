package dev.berth.internal.storage;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Project;
import dev.berth.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProjectStorageTest extends RemovalFixture {
  @Test
  void aRunKeepsItsSnapshotAndNothingRemovesKeptOrLinkedData() throws IOException {
    Path data = Files.createDirectory(temp.resolve("data"));
    Files.writeString(data.resolve("set"), "data");
    Project project = Project.at(folder()).link("data", data.toString()).keep("results");
    edit(project, "one");
    Command command = Command.shell("cat version >>results/all").from(project);
    Job job = cluster.submit(JobSpec.of(cpu(1), command).name("train"));
    job.await().orThrow();
    String used = cluster.history().latest("train").code().orElseThrow().remotePath();
    String unused = edit(project, "two");
    Path last = Path.of(edit(project, "three"));
    Storage storage = cluster.storage();

    assertEquals(List.of(unused), storage.reclaim());
    job.retry().await().orThrow();
    assertTrue(storage.reclaim(Duration.ZERO).contains(used));

    assertFalse(Files.exists(Path.of(used)));
    assertEquals("oneone", Files.readString(last.resolve("results/all")));
    assertEquals("data", Files.readString(data.resolve("set")));
    assertTrue(storage.area("kept").isPresent());
  }

  private Path folder() throws IOException {
    return Files.createDirectory(temp.resolve("project"));
  }

  private String edit(Project project, String version) throws IOException {
    Files.writeString(project.folder().resolve("version"), version);
    return cluster.files().sync(project).remotePath();
  }
}
