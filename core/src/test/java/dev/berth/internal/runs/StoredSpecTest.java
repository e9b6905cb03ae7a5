package dev.berth.internal.runs;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.RefusedException;
import dev.berth.RunArchives;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.env.Venv;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.spi.Layer;
import dev.berth.spi.Recipe;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StoredSpecTest extends LocalRetries {
  private record OwnLayer() implements Layer {
    @Override
    public Recipe recipe(Site site, List<Layer> outer) {
      return Recipe.of("own", Script.line("shift; exec \"$@\"\n"));
    }
  }

  @Test
  void givesBackEachPointsSpecAndRetriesOneBeyondTheFirstHundred() {
    Cluster cluster = connect();
    Job failed = cluster.submit(JobSpec.of(cpu(1), "false"));
    assertEnds(FAILED, failed);
    Random random = new Random(16);
    // All points are cancelled at once, for their dependency.
    List<JobSpec> specs = Stream.generate(() -> any(random).after(failed)).limit(230).toList();
    Grid grid = Grid.of("n", IntStream.range(0, specs.size()).boxed().toList());
    Sweep sweep = cluster.submit(SweepSpec.of(grid, p -> specs.get(p.getInt("n"))));

    List<Job> jobs = connect().sweep(sweep.id()).jobs();
    for (int i : List.of(0, 1, 2, 3, 50, 99, 100, 101, 102, 199, 200, 229)) {
      assertEquals(Optional.of(specs.get(i)), jobs.get(i).spec());
    }
    Command show = Command.shell("echo ${BERTH_OUTPUT_DIR##*/}");
    Job again = jobs.get(207).retry(s -> s.command(show).afterEnd(failed));
    assertEquals("n=207\n", assertEnds(SUCCEEDED, again));
    assertEquals(show, again.spec().orElseThrow().command());
  }

  private static JobSpec any(Random random) {
    Command command =
        random.nextBoolean()
            ? Command.shell("echo " + text(random))
            : Command.of("x", text(random));
    command = random.nextBoolean() ? command.env("A", text(random)) : command;
    command = random.nextBoolean() ? command.directory("$HOME") : command;
    command = random.nextBoolean() ? command.stdin(new byte[random.nextInt(2)]) : command;
    JobSpec spec = JobSpec.of(random.nextBoolean() ? cpu(1) : cpu(2), command);
    return random.nextBoolean() ? spec.resumable(3).finishedWhen("done") : spec;
  }

  private static String text(Random random) {
    List<String> parts = List.of("'", "\\", "\"", "\n", "\r", " ", "$x", "é", "a", "export B=");
    return String.join(
        "", random.ints(random.nextInt(8), 0, parts.size()).mapToObj(parts::get).toList());
  }

  @Test
  void readsBackAnySecretThatItWroteAndNoneThatIsCutShort() {
    Random random = new Random(16);
    for (int i = 0; i < 2000; i++) {
      Command one = Command.of("x").secretEnv("A", text(random));
      Command two = one.secretEnv("C", i == 0 ? "'".repeat(100_000) : text(random));
      String file = RunFiles.secrets(two);
      assertEquals(two.secretEnv(), RunFiles.readSecrets(file));
      assertEquals(one.secretEnv(), RunFiles.readSecrets(file.substring(0, file.length() - 1)));
    }
  }

  @Test
  void keepsLargeWheelsOnceForAllRunsAndInputOnce() throws IOException {
    byte[] bytes = new byte[5 << 20];
    new Random(16).nextBytes(bytes);
    Files.write(folder.resolve("big-1-py3-none-any.whl"), bytes);
    Path list = Files.writeString(folder.resolve("requirements.txt"), "./big-1-py3-none-any.whl");
    Cluster cluster = connect(profile().with("buildOn", "node"));
    Job failed = cluster.submit(JobSpec.of(cpu(1), "false"));
    assertEnds(FAILED, failed);
    JobSpec spec =
        JobSpec.of(cpu(1), Command.of("true").in(Venv.fromFile(list)).stdin(bytes)).after(failed);

    cluster.submit(spec);
    Job job = cluster.submit(spec);

    assertEquals(Optional.of(spec), connect().job(job.id()).spec());
    assertTrue(Files.size(runFolder(job.id()).resolve("submitted.json")) < 1000);
    try (Stream<Path> files = Files.walk(folder)) {
      assertEquals(1, files.filter(file -> file.endsWith("environment.json")).count());
    }
    Files.delete(runFolder(job.id()).resolve("stdin"));
    assertFails(NotFoundException.class, job::spec, "stdin", "purge");
  }

  @Test
  void submitsAJobWhoseLayerCannotGoToJson() {
    Job job = connect().submit(JobSpec.of(cpu(1), Command.of("true").in(new OwnLayer())));

    job.await(PATIENCE);
    assertEquals(1, job.attempts().size());
    assertEquals(Optional.empty(), job.spec());
    assertFails(RefusedException.class, job::retry, "JSON", job.checkpointDirectory());
  }

  @Test
  void knowsNoSpecOfTheFirstReleasesRuns() throws IOException, InterruptedException {
    RunArchives.unpack("runs-format-1.tar", folder);
    Cluster cluster = connect(profile().workDir(folder.toString()));
    Job job = cluster.job("key-b4c05df04575822cec85");

    assertEquals(Optional.empty(), job.spec());
    assertEquals(Optional.empty(), cluster.job("20261225-075141-5bjzw7hs.1.1").spec());
    assertFails(RefusedException.class, job::retry, "earlier release", job.checkpointDirectory());
  }
}
