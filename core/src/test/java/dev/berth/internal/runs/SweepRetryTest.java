package dev.berth.internal.runs;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.RefusedException;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SweepRetryTest extends LocalRetries {
  @Test
  void aRetryWaitsAgainForASweepThatTheChangeNamesButNotForItsOwn() throws IOException {
    Cluster cluster = connect();
    String second =
        "cd '%s'; [ -e tried ] || { : >tried; exit 1; }; %s; : >model".formatted(folder, gate());
    Sweep train = cluster.submit(SweepSpec.of(Grid.of("n", 0), p -> JobSpec.of(cpu(1), second)));
    JobSpec check = JobSpec.of(cpu(1), "ls '" + folder + "/model'").afterEnd(train);
    Sweep evaluate = cluster.submit(SweepSpec.of(Grid.of("n", 0), p -> check));
    assertEnds(FAILED, evaluate.jobs().get(0));
    assertFails(
        IllegalArgumentException.class, () -> train.retryFailed(s -> s.afterEnd(train)), "its own");

    train.retryFailed();
    Job again = evaluate.retryFailed(s -> s.afterEnd(train)).get(0);

    assertTrue(again.explain().contains("depends on"), again::explain);
    Files.createFile(folder.resolve("go"));
    assertEnds(SUCCEEDED, again);
  }

  @Test
  void changesTheFailedPointsAndAPlainRetryKeepsTheChange() throws IOException {
    String line =
        """
        echo -n x >>"$BERTH_CHECKPOINT_DIR/runs"; runs=$(cat "$BERTH_CHECKPOINT_DIR/runs")
        echo -n $runs $MODE $TOKEN $(cat) ${BERTH_RESUMABLE-} ${BERTH_OUTPUT_DIR##*/}
        [ $N = 0 ] || [ $runs = xxx ]
        """;
    SweepSpec spec =
        SweepSpec.of(
            Grid.of("n", 0, 1, 2),
            p ->
                JobSpec.of(
                    cpu(1),
                    Command.shell(line)
                        .env("N", p.get("n"))
                        .secretEnv("TOKEN", "hush" + p.get("n"))
                        .stdin("in" + p.get("n"))));
    Sweep sweep = connect().submit(spec).await(PATIENCE);
    Job first = sweep.jobs().get(2);

    List<Job> changed =
        connect()
            .sweep(sweep.id())
            .retryFailed(
                s ->
                    s.resources(cpu(2))
                        .resumable()
                        .logDirectory(folder + "/logs")
                        .command(s.command().env("MODE", "safe")));

    assertEquals(List.of(sweep.id() + ".1.1", sweep.id() + ".2.1"), ids(changed));
    Job second = sweep.await(PATIENCE).jobs().get(2);
    assertEquals("xx safe hush2 in2 1 n=2", assertEnds(FAILED, second));
    assertEquals(first.checkpointDirectory(), second.checkpointDirectory());

    Job third = connect().sweep(sweep.id()).retryFailed().get(1);

    assertEquals("xxx safe hush2 in2 1 n=2", assertEnds(SUCCEEDED, third));
    assertEquals(Map.of(SUCCEEDED, 3), sweep.await(PATIENCE).counts());
    assertEquals(cpu(1), first.spec().orElseThrow().resources());
    assertEquals(second.spec(), third.spec());
    assertEquals(2, third.usage().requested().cpus().orElseThrow());
    try (Stream<Path> files = Files.walk(runFolder(sweep.id()))) {
      assertFalse(files.anyMatch(file -> file.endsWith("secrets")));
    }
    assertFails(RefusedException.class, third::retry, "TOKEN");
  }

  @Test
  void anotherClientFeedsTheRetriesThatWereHeldBack() throws IOException {
    Cluster first = connect(profile().with("limits.jobs", "1"));
    Sweep sweep = first.submit(failing(2)).await(PATIENCE);
    sweep.retryFailed(s -> s.command(Command.shell(gate() + "; echo changed")));
    assertTrue(sweep.needsClient());
    first.close();
    Files.createFile(folder.resolve("go"));

    for (Job job : connect().sweep(sweep.id()).jobs()) {
      assertEquals("changed\n", assertEnds(SUCCEEDED, job));
    }
  }

  @Test
  void theFirstOfTwoRequestsForARetryStands() {
    Sweep sweep = connect().submit(failing(2)).await(PATIENCE);
    Job same = connect().job(sweep.id() + ".0");
    List<Job> others = new ArrayList<>();

    List<Job> own =
        sweep.retryFailed(
            s -> {
              if (others.isEmpty()) {
                others.add(same.retry(it -> it.command(Command.shell("echo theirs"))));
              }
              return s.command(Command.shell("echo ours"));
            });

    assertEquals(List.of(sweep.id() + ".1.1"), ids(own));
    assertEquals(List.of(others.get(0), own.get(0)), sweep.jobs());
    assertEquals(
        List.of("theirs\n", "ours\n"),
        sweep.jobs().stream().map(job -> assertEnds(SUCCEEDED, job)).toList());
    assertTrue(notices.stream().anyMatch(text -> text.contains("retried 1 of the 2 points first")));
  }

  @Test
  void aBadChangeAsksForNothingAndAPointHasOneLiveJob() throws IOException {
    Sweep sweep = connect().submit(failing(1)).await(PATIENCE);
    Job first = sweep.jobs().get(0);

    assertFails(IllegalArgumentException.class, () -> sweep.retryFailed(s -> s.key("k")), "key");
    assertFails(
        IllegalArgumentException.class, () -> first.retry(s -> s.finishedWhen("f")), "resum");
    assertEquals(List.of(first), connect().sweep(sweep.id()).jobs());

    Job second = first.retry(s -> s.command(Command.shell(gate())));
    assertFails(JobException.class, first::retry, second.id());
    Files.createFile(folder.resolve("go"));
    assertEnds(SUCCEEDED, second);
    assertEquals(List.of(), sweep.retryFailed(s -> s));
  }

  private static SweepSpec failing(int points) {
    return SweepSpec.of(
        Grid.of("n", Stream.iterate(0, n -> n + 1).limit(points).toList()),
        p -> JobSpec.of(cpu(1), "false"));
  }

  private static List<String> ids(List<Job> jobs) {
    return jobs.stream().map(Job::id).toList();
  }
}
