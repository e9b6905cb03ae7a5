package dev.berth.internal.sweep;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.Refusals.assertBadArgument;
import static dev.berth.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Preview;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.WaitTimeoutException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is the same on every scheduler, tried on plain processes. */
class LocalSweepTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final Path folder;
  private final Profile profile;
  private final List<Progress> news = new CopyOnWriteArrayList<>();
  private final List<Cluster> connections = new CopyOnWriteArrayList<>();

  LocalSweepTest(@TempDir Path folder) {
    this.folder = folder;
    this.profile = Profile.local().workDir(folder + "/it's work").with("direct.cpus", "4");
  }

  @AfterEach
  void close() {
    connections.forEach(Cluster::close);
  }

  @Test
  void givesEachPointItsOwnTextSecretInputAndFolder() {
    List<String> values = List.of("../x", ".._x", ".._X", "'\n;;\nesac\n$(id) \\", "y".repeat(300));
    String line =
        "printf '%s|%s|%s|' \"$1\" \"$SECRET\" \"$#\"; cat; : >\"$BERTH_OUTPUT_DIR/made\"";
    SweepSpec spec =
        SweepSpec.of(
            Grid.of("../v", values),
            p ->
                JobSpec.of(
                    cpu(1),
                    Command.of("bash", "-c", line, "-", p.get("../v"))
                        .secretEnv("SECRET", "hush" + p.get("../v"))
                        .stdin(p.get("../v").getBytes(UTF_8))));

    Sweep sweep = connect(profile).submit(spec).await(PATIENCE);

    List<Job> jobs = sweep.jobs();
    for (int i = 0; i < values.size(); i++) {
      assertEquals("%s|hush%1$s|1|%1$s".formatted(values.get(i)), jobs.get(i).await().stdout());
      Path output = Path.of(jobs.get(i).outputDirectory());
      assertEquals(Path.of(sweep.outputDirectory()), output.normalize().getParent());
      assertTrue(Files.exists(output.resolve("made")));
    }
    assertEquals(
        values.size(),
        jobs.stream()
            .map(job -> job.outputDirectory().toLowerCase(Locale.ROOT))
            .distinct()
            .count());
    assertEquals(values.size() + 2, sweep.toString().lines().count());
    assertFalse(Berth.preview(profile, spec).toString().contains("hush"));
  }

  @Test
  void previewsCommandsThatRunAndAFewFilesForManyPoints() throws IOException, InterruptedException {
    Grid grid = Grid.of("n", IntStream.range(0, 250).boxed().toList());
    Preview preview =
        Berth.preview(
            profile,
            SweepSpec.of(
                grid,
                p ->
                    JobSpec.of(
                        cpu(1),
                        Command.shell("echo $N $PWD ${BERTH_OUTPUT_DIR##*/}")
                            .env("N", p.get("n"))
                            .directory(p.getInt("n") % 2 == 0 ? "/" : "/usr"))));

    assertTrue(preview.files().size() < 15, preview.files().keySet()::toString);
    assertTrue(
        preview.files().keySet().stream().anyMatch(name -> name.endsWith("/batches/0/submit.sh")));
    for (int point : List.of(0, 99, 100, 249)) {
      String name = "/commands/" + point / 100 + ".sh";
      String script =
          preview.files().entrySet().stream()
              .filter(file -> file.getKey().endsWith(name))
              .findFirst()
              .orElseThrow()
              .getValue();
      Process bash = new ProcessBuilder("bash", "-c", script, "-", Integer.toString(point)).start();
      assertEquals(
          "%s %s n=%1$s\n".formatted(point, point % 2 == 0 ? "/" : "/usr"),
          new String(bash.getInputStream().readAllBytes(), UTF_8));
      assertEquals(0, bash.waitFor());
    }
  }

  @Test
  void saysThatItNeedsAClientAndShowsProgress() {
    Cluster cluster = connect(profile.with("limits.jobs", "1"));

    Sweep sweep = cluster.submit(exiting(0, 3, 0).name("probe"));
    assertEquals(Map.of(SUCCEEDED, 2, FAILED, 1), sweep.await(PATIENCE).counts());

    List<Progress> told = news.stream().filter(it -> it.subject().equals("sweep probe")).toList();
    assertEquals(Progress.Kind.NOTICE, told.get(0).kind());
    assertTrue(told.get(0).message().startsWith("2 of 3 points wait"), told::toString);
    assertTrue(told.get(0).message().contains(sweep.id()));
    assertTrue(
        told.stream()
            .anyMatch(
                it -> it.remaining().isPresent() && !it.fraction().equals(OptionalDouble.of(0))),
        told::toString);
    assertEquals(Progress.Kind.DONE, told.get(told.size() - 1).kind());
    assertEquals("2 SUCCEEDED, 1 FAILED", told.get(told.size() - 1).message());
  }

  @Test
  void retriesOnceForTwoClientsAndKeepsARetryThatHasNoRoom() throws IOException {
    Profile capped = profile.with("limits.jobs", "1");
    Cluster watcher = connect(profile);
    Cluster first = connect(capped);
    Sweep sweep = first.submit(exiting(1)).await(PATIENCE);
    Sweep twin = connect(capped).sweep(sweep.id());
    Job hog = first.submit(cpu(1), gate());

    List<Job> retries = sweep.retryFailed();
    assertEquals(List.of(), twin.retryFailed());
    assertEquals(retries, twin.jobs());
    first.close();
    Files.createFile(folder.resolve("go"));

    assertEquals(sweep.id() + ".0.1", retries.get(0).id());
    assertEquals(SUCCEEDED, watcher.job(hog.id()).await(PATIENCE).state());
    assertEquals(1, watcher.job(retries.get(0).id()).await(PATIENCE).exitCode().orElseThrow());
    assertEquals(sweep.id() + ".0.2", twin.await(PATIENCE).retryFailed().get(0).id());
    twin.await(PATIENCE);
  }

  @Test
  void cancelAllReachesThePointsThatAnotherProgramHoldsBack() {
    Sweep sweep =
        connect(profile.with("limits.jobs", "1"))
            .submit(SweepSpec.of(Grid.of("n", 1, 2, 3, 4), p -> JobSpec.of(cpu(1), gate())));
    assertThrows(WaitTimeoutException.class, () -> sweep.await(Duration.ofMillis(50)));

    connect(profile).cancelAll();

    assertEquals(Map.of(CANCELLED, 4), sweep.await(PATIENCE).counts());
  }

  @Test
  void keepsKeysAndIdsApart() {
    Cluster cluster = connect(profile);
    Job job = cluster.submit(JobSpec.of(cpu(1), "exit 1").key("a job"));
    job.await(PATIENCE);
    Sweep sweep = cluster.submit(exiting(1).key("a sweep")).await(PATIENCE);

    assertRefused(() -> cluster.submit(exiting(0).key("a job")), "is a job");
    assertRefused(() -> cluster.submit(JobSpec.of(cpu(1), "true").key("a sweep")), "is a sweep");
    assertRefused(() -> cluster.sweep(job.id()), "job(id)");
    assertRefused(() -> cluster.job(sweep.id()), "sweep(id)");
    assertRefused(() -> cluster.job(sweep.id() + ".1"), "has 1 points");
    assertBadArgument(
        () ->
            cluster.submit(SweepSpec.of(Grid.of("n", 1), p -> JobSpec.of(cpu(1), "true").key("k"))),
        "SweepSpec.key");
    assertEquals(Map.of(FAILED, 1), cluster.submit(exiting(0, 0).key("a sweep")).counts());
    assertTrue(news.stream().anyMatch(it -> it.message().contains("an earlier sweep")));

    Cluster other = connect(profile);
    other.sweep(sweep.id()).delete();
    other.submit(exiting(0, 0).key("a sweep")).await(PATIENCE);
    assertRefused(sweep::retryFailed, "was deleted");
    assertEquals(Map.of(SUCCEEDED, 2), cluster.sweep(sweep.id()).counts());

    Sweep dependent =
        cluster.submit(
            SweepSpec.of(Grid.of("n", 1, 2), p -> JobSpec.of(cpu(1), "true").after(job)));
    assertEquals(Map.of(CANCELLED, 2), other.sweep(dependent.id()).counts());
  }

  private Cluster connect(Profile to) {
    Cluster cluster = Cluster.connect(to, ConnectOptions.defaults().progress(news::add));
    connections.add(cluster);
    return cluster;
  }

  private String gate() {
    return "until [ -e '" + folder + "/go' ] || [ $SECONDS -gt 300 ]; do sleep 0.3; done";
  }

  private static SweepSpec exiting(int... codes) {
    return SweepSpec.of(
        Grid.of("n", IntStream.range(0, codes.length).boxed().toList()),
        p -> JobSpec.of(cpu(1), "exit " + codes[p.getInt("n")]));
  }
}
