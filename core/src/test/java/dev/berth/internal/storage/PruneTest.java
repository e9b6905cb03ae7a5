package dev.berth.internal.storage;

import static dev.berth.Berth.cpu;
import static dev.berth.internal.files.LocalFilesFixture.names;
import static dev.berth.internal.files.LocalFilesFixture.put;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PruneTest extends RemovalFixture {
  private static final Duration HALF_A_DAY = Duration.ofHours(12);

  @Test
  void keepsTheRunsThatALiveJobWaitsForOrNames() {
    Job awaited = ended("true");
    Job read = ended("true");
    Job unused = ended("true");
    Job user = cluster.submit(JobSpec.of(cpu(1), gate() + "; ls " + folder(read)).after(awaited));

    assertEquals(List.of(unused.id()), cluster.prune(Duration.ZERO));
    openGate();
    user.await().orThrow();
    assertEquals(
        Set.of(awaited.id(), read.id(), user.id()), Set.copyOf(cluster.prune(Duration.ZERO)));
  }

  @Test
  void leavesTheUsersOwnFilesInTheWorkDirectory() throws IOException {
    Job job = ended("true");
    String spec = Files.readString(folder(job).resolve("spec.json"));
    List<Path> own =
        List.of(
            put(work, "runs/.old-exp0/model.pt", "mine"),
            put(work, "runs/20260101-120000-resnet34/model.pt", "mine"),
            put(work, "runs/backup/spec.json", spec),
            put(work, "runs/exp 1/spec.json", "{}"),
            put(work, "envs/torch-202601011200/lib", "mine"));
    Path events = put(work, "events", "step 1\n".repeat(600_000));
    Path layer = unusedLayer();

    assertEquals(
        List.of(folder(job).toString(), layer.toString()),
        cluster.storage().reclaim(Duration.ZERO));
    assertEquals(own, own.stream().filter(Files::exists).toList());
    assertEquals(4_200_000, Files.size(events));
  }

  @Test
  void emptiesItsOwnEventsOnceTheyAreMany() throws IOException {
    Job job = ended("true");
    Path events = put(work, "events", (job.id() + ".17 attempt-1.exit\n").repeat(100_000));
    job.delete();
    assertEquals(0, Files.size(events));
  }

  @Test
  void goesByTheClustersClock() throws IOException {
    Path date = put(temp, "bin/date", "#!/bin/bash\nexpr $(PATH=${PATH#*:} date +%s) - 46800\n");
    Files.setAttribute(date, "unix:mode", 0755);
    cluster = connect(profile().with("path", temp + "/bin"));
    Job job = ended("true");
    put(folder(job), "done", "SUCCEEDED " + secondsAgo(13) + " 0 none 0 0\n");
    assertEquals(List.of(), cluster.prune(HALF_A_DAY));

    put(folder(job), "done", "SUCCEEDED " + secondsAgo(26) + " 0 none 0 0\n");
    assertEquals(List.of(job.id()), cluster.prune(HALF_A_DAY));
  }

  @Test
  void doesNotTrustTheTimeThatAnotherClientRecorded() throws IOException {
    Path run = storedRun(1, "direct");
    Path result = put(run, "result", "CANCELLED " + secondsAgo(13) + " - \nby me\n");
    assertEquals(List.of(), cluster.prune(HALF_A_DAY));

    Files.setLastModifiedTime(result, FileTime.from(Instant.ofEpochSecond(secondsAgo(13))));
    assertEquals(List.of(run.getFileName().toString()), cluster.prune(HALF_A_DAY));
  }

  @Test
  void removesManyRuns() throws IOException {
    int count = Integer.getInteger("runs", 1100);
    for (int i = 0; i < count; i++) {
      Path run = storedRun(i, "direct");
      put(run, "attempt-1", "1000 1 0 0 node\n");
      put(run, "done", "SUCCEEDED 1001 0 none 0 0\n");
    }
    assertEquals(count, cluster.prune(HALF_A_DAY).size());
    assertEquals(List.of(), names(work.resolve("runs")));
  }

  @Test
  void clearsMoreLeftoversThanOneCommandLineHolds() throws IOException {
    Job job = ended("true");
    for (int i = 0; i < 10_000; i++) {
      String name = String.format(Locale.ROOT, ".old-20260101-120000-%0200d-77", i);
      Files.createFile(work.resolve("runs/" + name));
    }
    job.delete();
    assertEquals(List.of(), names(work.resolve("runs")));
  }

  @Test
  void aRunThatHasLostItsSpecKeepsEverythingUntilItsJobHasEnded() throws IOException {
    Path layer = unusedLayer();
    Job job = cluster.submit(JobSpec.of(cpu(1), gate()).key("purged"));
    Files.delete(folder(job).resolve("spec.json"));
    assertEquals(List.of(), cluster.storage().reclaim(Duration.ZERO));
    assertTrue(notices.toString().contains(job.id() + " may use any"), notices.toString());

    openGate();
    job.await().orThrow();
    cluster.close();
    cluster = connect(profile());
    assertEquals(List.of(layer.toString()), cluster.storage().reclaim(HALF_A_DAY));
    assertEquals(List.of(job.id()), cluster.prune(Duration.ZERO));
    assertEquals(
        "again\n", cluster.submit(JobSpec.of(cpu(1), "echo again").key("purged")).await().stdout());
  }

  @Test
  void anotherSchedulersCancelledJobsHaveEnded() throws IOException {
    Path waited = storedRun(1, "slurm");
    put(waited, "cancelled", "by me, through Berth\n");
    Path ran = storedRun(2, "slurm");
    put(ran, "attempt-1", "1000 7 0 0 node\n");
    put(ran, "done", "STOPPED 1001 143 terminated 0 0\n");
    put(ran, "cancelled", "by me, through Berth\n");
    Path waits = storedRun(3, "slurm");

    assertEquals(
        List.of(JobState.CANCELLED, JobState.CANCELLED, JobState.PENDING),
        cluster.jobs().stream().map(Job::state).toList());
    assertFalse(Files.exists(waited.resolve("result")));

    // Only its scheduler knows why this one was killed, but it uses nothing any more.
    put(waits, "attempt-1", "1000 8 0 0 node\n");
    put(waits, "done", "FAILED 1001 137 none 0 0\n");
    Path layer = unusedLayer();
    assertEquals(List.of(layer.toString()), cluster.storage().reclaim());
    assertEquals(2, cluster.prune(Duration.ZERO).size());
    assertTrue(Files.exists(waits));
  }

  private Job ended(String line) {
    Job job = cluster.submit(cpu(1), line);
    job.await().orThrow();
    // Closing waits until the queue writes no more in the job's folder.
    cluster.close();
    cluster = connect(cluster.profile());
    return cluster.job(job.id());
  }

  private Path unusedLayer() throws IOException {
    return put(work, "envs/venv-0123456789abcdef/lib", "").getParent();
  }

  /** Writes the directory of an allocation that the scheduler has taken. */
  private Path storedRun(int number, String scheduler) throws IOException {
    String id = String.format(Locale.ROOT, "20260101-120000-%08d", number);
    String spec =
        """
        {"format": 1, "id": "ID", "kind": "allocation", "name": "a", "created": "WHEN",
         "batch": {"jobName": "a.ID", "scheduler": "BY", "host": "h", "machine": "m", "created": "WHEN"},
         "shapes": [{"resources": {"gpus": 0, "nodes": 1}, "maxAttempts": 1}]}
        """
            .replace("ID", id)
            .replace("BY", scheduler)
            .replace("WHEN", Instant.ofEpochSecond(number).toString());
    return put(work, "runs/" + id + "/spec.json", spec).getParent();
  }

  private static long secondsAgo(int hours) {
    return Instant.now().minus(Duration.ofHours(hours)).getEpochSecond();
  }
}
