package dev.berth.internal.runs;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.Project;
import dev.berth.RefusedException;
import dev.berth.env.Venv;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JobRetryTest extends LocalRetries {
  @Test
  void runsTheOldSnapshotWithoutTheLocalFolderUnlessTheChangeNamesAnother() throws IOException {
    Path project = Files.createDirectory(folder.resolve("project"));
    Files.writeString(project.resolve("run.sh"), "echo old $PWD; cat; exit 1");
    Command command = Command.of("bash", "run.sh").from(Project.at(project)).stdin("input\n");
    Job first = connect().submit(JobSpec.of(cpu(1), command).name("resnet").key("run-7"));
    String output = assertEnds(FAILED, first);
    Path moved = Files.move(project, folder.resolve("moved"));
    Files.writeString(moved.resolve("run.sh"), "echo new");

    Cluster other = connect();
    Job second = other.job(first.id()).retry(s -> s.resources(s.resources().memory("64M")));

    assertNotEquals(first.id(), second.id());
    assertEquals(output, assertEnds(FAILED, second));
    assertEquals(
        Optional.of(JobSpec.of(cpu(1).memory("64M"), command).name("resnet")), second.spec());
    assertFails(IllegalArgumentException.class, () -> first.retry(s -> s.key("run-7")), "old job");

    Path snapshot = Path.of(output.lines().findFirst().orElseThrow().substring("old ".length()));
    Files.move(snapshot, snapshot.resolveSibling("purged"));
    assertFails(NotFoundException.class, second::retry, snapshot.toString(), "submit it anew");
    assertEquals(2, other.jobs().size());
    Job third = second.retry(s -> s.command(s.command().from(Project.at(moved))));
    assertEquals("new\n", assertEnds(SUCCEEDED, third));
    assertTrue(notices.stream().anyMatch(it -> it.contains("as it is now")), notices::toString);
  }

  @Test
  void givesEachRetryACheckpointOfItsOwnThatOutlastsTheOldJob() throws IOException {
    // The program spells the work directory in another way than Berth does.
    Files.createSymbolicLink(
        folder.resolve("it's work"), Files.createDirectory(folder.resolve("real")));
    Cluster cluster = connect();
    String line =
        """
        cd -P "$BERTH_CHECKPOINT_DIR"
        [ -e last ] || { mkdir .sub; ln -s "$PWD/.sub/steps" last; }
        echo -n "$STEP" >>last; cat .sub/steps; exit 1
        """;
    Job first = cluster.submit(JobSpec.of(cpu(1), Command.shell(line).env("STEP", "a")));
    assertEquals("a", assertEnds(FAILED, first));
    Job blocker = cluster.submit(JobSpec.of(cpu(1), gate()));
    Job left = first.retry(s -> s.command(s.command().env("STEP", "b")).after(blocker));
    Job right = first.retry(s -> s.command(s.command().env("STEP", "c")).after(blocker));
    assertEquals(
        "ad", assertEnds(FAILED, first.retry(s -> s.command(s.command().env("STEP", "d")))));
    assertEquals("a", Files.readString(steps(first)));
    assertTrue(Files.isSameFile(steps(first), steps(left)), "a queued retry costs no space");

    first.delete();
    Files.createFile(folder.resolve("go"));

    assertEquals("ab", assertEnds(FAILED, left));
    assertEquals("ac", assertEnds(FAILED, right));
    assertFails(NotFoundException.class, first::retry, first.id());
    blocker.delete();
    assertEquals("abb", assertEnds(FAILED, left.retry()));
  }

  @Test
  void keepsTheSnapshotOfALocalPackageWhenTheEnvironmentChanges() throws IOException {
    Path library = Files.createDirectory(folder.resolve("library"));
    Files.writeString(library.resolve("pyproject.toml"), "[project]\nname='a'\nversion='1'\n");
    Venv venv = Venv.fromFile(Files.writeString(folder.resolve("requirements.txt"), "-e library"));
    // No job starts, so nothing is built.
    Cluster cluster = connect(profile().with("buildOn", "node"));
    Job failed = cluster.submit(JobSpec.of(cpu(1), "false"));
    assertEnds(FAILED, failed);
    Job first = cluster.submit(JobSpec.of(cpu(1), Command.of("true").in(venv)).after(failed));
    Files.move(library, folder.resolve("moved"));

    Job second = first.retry(s -> s.command(s.command().in(venv.pipOptions("-v"))).after(failed));

    assertEquals(1, packageLines(first).size());
    assertEquals(packageLines(first), packageLines(second));
  }

  private List<String> packageLines(Job job) throws IOException {
    return Files.readAllLines(runFolder(job.id()).resolve("command.sh")).stream()
        .filter(line -> line.contains("BERTH_PACKAGE_1=") && line.contains("/code/"))
        .distinct()
        .toList();
  }

  private static Path steps(Job job) {
    return Path.of(job.checkpointDirectory(), ".sub/steps");
  }

  @Test
  void takesSecretsThatAreStillThereAndRefusesToRunWithoutTheOthers() throws IOException {
    Cluster cluster = connect();
    Job blocker = cluster.submit(JobSpec.of(cpu(1), gate()));
    Command command = Command.shell("echo -n \"$TOKEN\"").secretEnv("TOKEN", "it's\nhush");
    Job queued = cluster.submit(JobSpec.of(cpu(1), command).after(blocker));
    assertFails(JobException.class, queued::retry, "has not ended");
    queued.cancel();
    assertEnds(CANCELLED, queued);

    Job second = queued.retry();
    assertEquals(List.of(blocker.id()), second.spec().orElseThrow().after());
    Files.createFile(folder.resolve("go"));

    assertEquals("it's\nhush", assertEnds(SUCCEEDED, second));
    assertEquals(List.of("TOKEN"), second.spec().orElseThrow().command().missingSecrets());
    assertFalse(
        Files.readString(runFolder(second.id()).resolve("submitted.json")).contains("hush"));
    assertFails(RefusedException.class, second::retry, "secretEnv(\"TOKEN\"");
    Job third = second.retry(s -> s.command(s.command().secretEnv("TOKEN", "again")));
    assertEquals("again", assertEnds(SUCCEEDED, third));
    Job without = second.retry(s -> s.command(Command.shell("echo -n ${TOKEN-none}")));
    assertEquals("none", assertEnds(SUCCEEDED, without));
  }

  @Test
  void refusesToWaitForAJobThatFailedOrIsGoneUntilTheChangeNamesAnother() {
    Cluster cluster = connect();
    Job good = cluster.submit(JobSpec.of(cpu(1), "true"));
    Job bad = cluster.submit(JobSpec.of(cpu(1), "false"));
    Job last = cluster.submit(JobSpec.of(cpu(1), "echo ran").after(good, bad));
    assertEnds(CANCELLED, last);

    assertFails(RefusedException.class, last::retry, bad.id(), "FAILED", "s.after(");
    Job mended = bad.retry(s -> s.command(Command.shell("true")));
    bad.delete();
    assertFails(RefusedException.class, connect().job(last.id())::retry, bad.id(), "deleted");
    Job again = last.retry(s -> s.after(mended));

    assertEquals("ran\n", assertEnds(SUCCEEDED, again));
    assertEquals(List.of(good.id(), mended.id()), again.spec().orElseThrow().after());

    Job one = cluster.submit(JobSpec.of(cpu(1), "false"));
    Job two = cluster.submit(JobSpec.of(cpu(1), "false"));
    List.of(one, two).forEach(job -> assertEnds(FAILED, job));
    Job both = cluster.submit(JobSpec.of(cpu(1), "true").after(one, two));
    assertFails(RefusedException.class, () -> both.retry(s -> s.after(mended)), one.id(), two.id());
  }

  @Test
  void doesNotTakeTheOldJobsLastFileForTheEndOfTheRetry() {
    String done = "touch \"$BERTH_CHECKPOINT_DIR/model\"";
    JobSpec spec =
        JobSpec.of(cpu(1), done).resumable(3).finishedWhen("$BERTH_CHECKPOINT_DIR/model");
    Job first = connect().submit(spec);
    assertEnds(SUCCEEDED, first);

    // Each attempt has the wrapper warn it, and exits with 0. Only the second finishes.
    String line =
        "trap 'exit 0' USR2; [ $BERTH_ATTEMPT = 1 ] || %s; kill -USR2 $PPID; %s"
            .formatted(done, gate());
    Job longer =
        first.retry(s -> s.command(Command.shell(line)).warningTime(Duration.ofMinutes(2)));

    assertEnds(SUCCEEDED, longer);
    assertEquals(2, longer.attempts().size());
  }
}
