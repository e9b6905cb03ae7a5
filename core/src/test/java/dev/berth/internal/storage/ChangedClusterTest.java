package dev.berth.internal.storage;

import static dev.berth.Berth.cpu;
import static dev.berth.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.SweepSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What a client finds after a purge, or under a new host name. */
class ChangedClusterTest extends RemovalFixture {
  @Test
  void aPurgedRunsKeyIsFreeOnceItsJobHasEnded() throws IOException {
    JobSpec spec = JobSpec.of(cpu(1), "echo $RANDOM$RANDOM; " + gate()).key("purged");
    Job first = cluster.submit(spec);
    Files.delete(folder(first).resolve("spec.json"));
    assertRefused(() -> cluster.submit(spec), "lost its spec.json", "once it has ended");
    openGate();
    String printed = first.await().orThrow().stdout();
    cluster.close();

    connect(profile()).submit(spec).await().orThrow();
    Path rest = Path.of(notices.toString().replaceFirst("(?s).* is now in (\\S+)\\..*", "$1"));
    assertEquals(printed, Files.readString(rest.resolve("stdout")));
  }

  @Test
  void aPurgedSweepsKeyIsFreeToo() throws IOException {
    SweepSpec spec = SweepSpec.of(Grid.of("n", 1), point -> JobSpec.of(cpu(1), "true")).key("s");
    String id = cluster.submit(spec).await().id();
    cluster.close();
    Files.delete(work.resolve("runs/" + id + "/spec.json"));
    connect(profile()).submit(spec).await().jobs().get(0).await().orThrow();
    assertTrue(notices.toString().contains("starts afresh"), notices.toString());
  }

  @Test
  void aRenamedMachineSeesAndCancelsItsJobs() {
    Job job = connect(profile().with("loginEnv.HOSTNAME", "home")).submit(cpu(1), gate());
    Cluster renamed = connect(profile().with("loginEnv.HOSTNAME", "cafe"));
    assertEquals(1, renamed.queue().entries().size());
    renamed.cancel(job.id());
    assertEquals(JobState.CANCELLED, renamed.job(job.id()).await().state());
  }
}
