package dev.berth.testkit.contract;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What others do to jobs, and users' own scripts. For schedulers with tools of their own. */
public abstract class QueueContract extends Contract {
  /** Makes the contract. */
  protected QueueContract() {}

  @Test
  void showsAHoldAndReleasesIt() {
    Job first = cluster().submit(SMALL, gate("go"));
    Job job = cluster().submit(JobSpec.of(SMALL, "echo ran").after(first));
    fixture().hold(job);
    open("go");
    assertEnds(SUCCEEDED, first);

    awaitState(job, HELD);
    assertMentions(job.explain(), "release");
    job.releaseHold();

    assertEquals("ran\n", assertEnds(SUCCEEDED, job).stdout());
  }

  @Test
  void seesWhoCancelledAJobAndNeverResumesIt() {
    Job running = cluster().submit(JobSpec.of(SMALL, "echo ran; " + gate("never")).resumable());
    Job waiting = cluster().submit(JobSpec.of(SMALL, "true").after(running));
    awaitOutput(running, "ran");

    fixture().cancel(waiting);
    assertEquals(List.of(), assertEnds(CANCELLED, waiting).attempts());
    fixture().cancel(running);

    JobResult result = assertEnds(CANCELLED, running);
    assertMentions(result.reason(), fixture().exec("id -nu").strip());
    awaitEmptyQueue();
    assertEquals(List.of(CANCELLED), attemptStates(result));
  }

  @Test
  void runsAUsersOwnScriptSavedOnWindows(@TempDir Path folder) throws IOException {
    Path script = fixture().ownScript(folder);
    Files.writeString(script, "\uFEFF" + Files.readString(script).replace("\n", "\r\n"));

    List<Job> jobs = cluster().submitScript(script);

    assertEquals(2, jobs.size());
    assertEquals("out 0\n", assertEnds(SUCCEEDED, jobs.get(0)).stdout());
    JobResult second = assertEnds(FAILED, jobs.get(1));
    assertEquals(OptionalInt.of(1), second.exitCode());
    assertEquals(List.of("out 1\n", "err 1\n"), List.of(second.stdout(), second.stderr()));
    assertEquals(
        "out 1\n", assertEnds(FAILED, connect(fixture().profile()).job(second.id())).stdout());
  }
}
