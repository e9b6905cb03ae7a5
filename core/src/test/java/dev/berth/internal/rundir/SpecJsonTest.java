package dev.berth.internal.rundir;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Resources;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunSpec.PointSpec;
import dev.berth.internal.util.RandomText;
import dev.berth.spi.Submission.Mail;
import dev.berth.spi.Submission.Resume;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SpecJsonTest {
  private static final String PATH = "/work/runs/key-1/spec.json";

  private final Random random = new Random(1);

  @Test
  void readsBackWhatItWrote() {
    for (int round = 0; round < 300; round++) {
      RunSpec run = run(List.of(Kind.values()).get(round % Kind.values().length));
      assertEquals(run, SpecJson.readRun(SpecJson.write(run), PATH));
      BatchSpec batch = batch();
      assertEquals(batch, SpecJson.readBatch(SpecJson.write(batch), PATH));
    }
  }

  @Test
  void passesOverFieldsThatItDoesNotKnow() {
    RunSpec run = run(Kind.JOB);
    String later =
        SpecJson.write(run)
            .replace("\"format\" :", "\"colour\": [1], \"format\" :")
            .replace("\"nodes\" :", "\"tpus\": 2, \"nodes\" :");

    assertTrue(later.contains("colour") && later.contains("tpus"));
    assertEquals(run, SpecJson.readRun(later, PATH));
  }

  @Test
  void refusesANewerFormatByName() {
    String newer = "{\"format\": 2, \"kind\": \"pipeline\"}";
    String message =
        PATH + " has format 2, and this release of Berth reads up to format 1. Upgrade Berth.";

    assertEquals(message, refusal(newer));
    assertEquals(
        message,
        assertThrows(ClusterException.class, () -> SpecJson.readBatch(newer, PATH)).getMessage());
  }

  @Test
  void callsAFileDamagedThatIsCutShortOrLacksAPart() {
    String text = SpecJson.write(run(Kind.JOB)).strip();
    for (int length = 0; length < text.length(); length += 7) {
      assertTrue(refusal(text.substring(0, length)).startsWith(PATH + " is damaged"));
    }
    for (String part : List.of("format", "id", "kind", "batch", "jobName", "shapes", "resources")) {
      assertTrue(refusal(text.replace("\"" + part + "\" :", "\"x\" :")).contains("damaged"), part);
    }
  }

  private static String refusal(String text) {
    return String.valueOf(
        assertThrows(ClusterException.class, () -> SpecJson.readRun(text, PATH)).getMessage());
  }

  private RunSpec run(Kind kind) {
    boolean sweep = kind == Kind.SWEEP;
    return new RunSpec(
        "key-1",
        kind,
        text(),
        instant(),
        maybe(text()),
        text(),
        maybe(new Snapshot(text(), Optional.of(text()), random.nextBoolean())),
        sweep ? List.of(shape(), shape()) : List.of(shape()),
        sweep ? Optional.empty() : Optional.of(batch()),
        Stream.generate(
                () ->
                    new PointSpec(
                        Map.of("a" + text(), text(), "b", text()), random.nextInt(2), text()))
            .limit(sweep ? 3 : 0)
            .toList(),
        count(),
        sweep ? workers() : Optional.empty());
  }

  private BatchSpec batch() {
    List<String> points = random.nextBoolean() ? List.of() : List.of("3", "17.1");
    return new BatchSpec(text(), text(), text(), text(), instant(), points, count(), workers());
  }

  private Optional<Workers> workers() {
    return maybe(new Workers(shape().resources(), 1 + random.nextInt(9), random.nextInt(3)));
  }

  private JobShape shape() {
    List<UnaryOperator<Resources>> changes =
        List.of(
            r -> random.nextBoolean() ? r.gpus(2) : r.gpus(1, "a100"),
            r -> r.cpus(1 + random.nextInt(64)),
            r -> r.memory(1 + random.nextInt(1 << 20) + "M"),
            r -> r.time(Duration.ofSeconds(1 + random.nextInt(1_000_000))),
            r -> r.nodes(1 + random.nextInt(4)),
            r -> r.onNode("gpu01").partition("a,b").qos("long"),
            r -> r.account("def-lab").constraint("volta|pascal"),
            r -> r.option("slurm", "exclusive", "").option("condor", "+Project", "\"a b\""));
    Resources resources = Resources.none();
    for (UnaryOperator<Resources> change : changes) {
      resources = random.nextBoolean() ? change.apply(resources) : resources;
    }
    return new JobShape(
        resources,
        1 + random.nextInt(10),
        maybe(new Resume("USR1", Duration.ofSeconds(random.nextInt(600)))),
        maybe(new Mail(text(), random.nextBoolean())),
        maybe(text()),
        new After(maybe(text()).stream().toList(), maybe(text()).stream().toList()));
  }

  private String text() {
    return RandomText.of(random, 12);
  }

  private Instant instant() {
    return Instant.ofEpochSecond(random.nextInt(Integer.MAX_VALUE), random.nextInt(1_000_000_000));
  }

  private OptionalInt count() {
    return random.nextBoolean() ? OptionalInt.of(1 + random.nextInt(99)) : OptionalInt.empty();
  }

  private <T> Optional<T> maybe(T value) {
    return random.nextBoolean() ? Optional.of(value) : Optional.empty();
  }
}
