package dev.berth.internal.runs;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.History;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.NotFoundException;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.RunInfo;
import dev.berth.RunInfo.Kind;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoryTest {
  private final Path work;
  private final List<String> notices = new CopyOnWriteArrayList<>();
  private final Cluster cluster;

  HistoryTest(@TempDir Path work) {
    this.work = work;
    this.cluster =
        Cluster.connect(
            Profile.local().workDir(work.toString()),
            ConnectOptions.defaults().progress(told -> notices.add(told.message())));
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void listsEachKindOfRunNewestFirst() throws IOException {
    assertEquals("No runs.", cluster.history().toString());
    Job job = ended("train", Command.of("sh", "-c", "exit 3"));
    Sweep sweep = cluster.submit(sweep("exit $CODE")).await();
    Job script =
        cluster.submitScript(Files.writeString(work.resolve("prepare.sh"), "true\n")).get(0);
    script.await();
    Job held = cluster.allocate(cpu(1).time("10m")).job();

    History history = cluster.history();

    assertEquals(
        List.of(
            List.of(held.id(), Kind.ALLOCATION, RUNNING, ""),
            List.of(script.id(), Kind.SCRIPT, SUCCEEDED, "prepare.sh"),
            List.of(sweep.id(), Kind.SWEEP, FAILED, "CODE=0 exit $CODE"),
            List.of(job.id(), Kind.JOB, FAILED, "[sh, -c, exit 3]")),
        history.runs().stream()
            .map(run -> List.of(run.id(), run.kind(), run.state(), run.command()))
            .toList());
    assertEquals(OptionalInt.of(3), history.latest("train").exitCode());
    assertEquals(job.info(), history.latest("train"));
    assertEquals(script.info(), history.latest("prepare"));
    assertTrue(history.toString().contains("1 SUCCEEDED, 1 FAILED\n"), history::toString);
    assertFalse(history.toString().contains("?"), history::toString);
  }

  @Test
  void aPointHasItsOwnCommandAndCountsAsItsLastTry() {
    Sweep sweep = cluster.submit(sweep("exit $CODE")).await();
    RunInfo first = sweep.jobs().get(1).info();
    sweep.retryFailed(spec -> spec.command(spec.command().env("CODE", "00")).resources(cpu(2)));
    RunInfo second = sweep.await().jobs().get(1).info();

    assertEquals(
        List.of(sweep.id() + ".1", Kind.JOB, "code=1", FAILED, "CODE=1 exit $CODE"),
        List.of(first.id(), first.kind(), first.name(), first.state(), first.command()));
    assertEquals("CODE=00 exit $CODE", second.command());
    assertEquals(OptionalInt.of(2), second.resources().cpus());
    RunInfo whole = cluster.history().latest("codes");
    assertEquals(List.of(SUCCEEDED, Map.of(SUCCEEDED, 2)), List.of(whole.state(), whole.counts()));
  }

  @Test
  void aSweepIsASuccessOnlyIfEveryPointIs() {
    Map<Set<JobState>, JobState> expected =
        Map.of(
            Set.of(SUCCEEDED), SUCCEEDED,
            Set.of(SUCCEEDED, CANCELLED), CANCELLED,
            Set.of(SUCCEEDED, TIMED_OUT, CANCELLED), FAILED,
            Set.of(SUCCEEDED, PENDING), PENDING,
            Set.of(FAILED, HELD), HELD,
            Set.of(FAILED, PENDING, RUNNING), RUNNING,
            Set.of(), PENDING);

    expected.forEach((points, state) -> assertEquals(state, JobTotals.state(points), "" + points));
  }

  @Test
  void theJsonHasEveryFactAndNoSecret() throws IOException {
    Job job =
        ended(
            "say \"hi\"",
            Command.shell(": https://me:hunter2@example.org/x\ntrue").secretEnv("KEY", "hunter3"));
    RunInfo run = cluster.history().latest("say \"hi\"");
    JsonNode json = new ObjectMapper().readTree(run.toJson());

    assertFalse((run.toJson() + run + job.info().command()).contains("hunter"));
    assertEquals(1, json.required("format").asInt());
    assertEquals(
        List.of(job.id(), "JOB", "say \"hi\"", "SUCCEEDED", "0", run.command()),
        List.of("id", "kind", "name", "state", "exitCode", "command").stream()
            .map(field -> json.required(field).asText())
            .toList());
    assertEquals(run.created(), Instant.parse(json.required("created").asText()));
    assertEquals(run.elapsed(), Optional.of(Duration.parse(json.required("elapsed").asText())));
    assertEquals(run.resources(), Resources.fromJson(json.required("resources").toString()));
  }

  @Test
  void aRunThatCannotBeReadHidesNoOther() throws IOException {
    Job good = ended("good", Command.of("true"));
    Job newer = ended("newer", Command.of("true"));
    Job torn = ended("torn", Command.of("true"));
    Sweep sweep = cluster.submit(sweep("true")).await();
    Path spec = file(newer.id(), "spec.json");
    Files.writeString(spec, Files.readString(spec).replace("\"format\" : 1", "\"format\" : 2"));
    Files.writeString(file(torn.id(), "spec.json"), "{\"format\0\0");
    Files.writeString(file(sweep.id(), "batches/0/batch.json"), "{");

    assertEquals(List.of(good.id()), cluster.history().runs().stream().map(RunInfo::id).toList());
    for (String id : List.of(newer.id(), torn.id(), sweep.id())) {
      assertTrue(notices.stream().anyMatch(notice -> notice.contains(id)), notices::toString);
    }
  }

  @Test
  void aReasonThatQuotesFilesStaysText() throws IOException {
    Job job = ended("quoted", Command.of("true"));
    String reason = "its log ends:\n\n==> %s/done <==\nSUCCEEDED\n==> /dev/null <==\n";
    String quoted = reason.formatted(job.id()).strip();
    Files.writeString(file(job.id(), "result"), "FAILED 5 1 FAILED\n" + quoted + "\n");

    RunInfo run = cluster.history().latest("quoted");

    assertEquals(List.of(FAILED, quoted), List.of(run.state(), run.reason()));
  }

  @Test
  void marksAStateThatTheSchedulerDoesNotConfirm() throws IOException {
    Job job = ended("elsewhere", Command.of("true"));
    Path spec = file(job.id(), "spec.json");
    Files.writeString(spec, Files.readString(spec).replace("\"direct\"", "\"pbs\""));
    Files.delete(file(job.id(), "done"));

    History history = cluster.history();

    RunInfo run = history.latest("elsewhere");
    assertEquals(List.of(RUNNING, Optional.empty()), List.of(run.state(), run.elapsed()));
    assertTrue(run.reason().contains("last known"), run.reason());
    assertTrue(history.toString().matches("(?s).* RUNNING\\? .*\n\\? marks .*"), history::toString);
  }

  @Test
  void submitsNoWaitingPoint() throws IOException {
    Path gate = work.resolve("go");
    Profile one = Profile.local().workDir(work.toString()).with("limits.jobs", "1");
    String id;
    try (Cluster other = Cluster.connect(one)) {
      String wait = "while [ -d '%s' -a ! -e '%s' ]; do sleep 0.1; done".formatted(work, gate);
      id = other.submit(sweep(wait)).id();
    }
    Files.createFile(gate);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> cluster.history().latest("codes").counts().containsKey(SUCCEEDED));

    RunInfo run = cluster.history().latest("codes");

    assertEquals(Map.of(PENDING, 1, SUCCEEDED, 1), run.counts());
    assertEquals("1 not yet submitted, for which it needs a client", run.reason());
    assertFalse(Files.exists(file(id, "batches/1")));
    // The scheduler writes to the folder after the point has recorded its end.
    await().atMost(Duration.ofMinutes(1)).until(() -> cluster.queue().entries().isEmpty());
  }

  @Test
  void aDeletedJobIsNotTakenForTheNextOfItsKey() {
    JobSpec spec = JobSpec.of(cpu(1), "true").key("once");
    Job first = cluster.submit(spec);
    first.await();
    first.delete();
    cluster.submit(spec).await();

    assertThrows(NotFoundException.class, first::info);
  }

  private Job ended(String name, Command command) {
    Job job = cluster.submit(JobSpec.of(cpu(1).time("10m"), command).name(name));
    job.await();
    return job;
  }

  private static SweepSpec sweep(String line) {
    return SweepSpec.of(
            Grid.of("code", List.of(0, 1)),
            point -> JobSpec.of(cpu(1), Command.shell(line).env("CODE", point.get("code"))))
        .name("codes");
  }

  private Path file(String id, String name) {
    return work.resolve("runs/" + id + "/" + name);
  }
}
