package dev.berth.internal.view;

import static dev.berth.Berth.gpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Command;
import dev.berth.History;
import dev.berth.JobState;
import dev.berth.NotFoundException;
import dev.berth.Project;
import dev.berth.RunInfo;
import dev.berth.env.Modules;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.util.RandomText;
import dev.berth.spi.CheckRow;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HistoryTableTest {
  @Test
  void printsARunOnOneLine() {
    assertEquals(
        """

        WHEN              ID     NAME    STATE      TIME   RESOURCES                COMMIT         COMMAND          JOBS
        2026-01-01 12:00  key-1  resnet  SUCCEEDED  1h30m  1 a100, 4 CPUs, 16G, 2h  0123456-dirty  python train.py\
        """,
        history("resnet").toString());
  }

  @Test
  void latestNamesTheNearestNames() {
    History history = history("bert", "resnet-50-baseline-long", "resent", "gpt", "resent");

    assertEquals(
        "No run is named \"resnet\". The nearest names: \"resnet-50-baseline-long\", \"resent\", \"bert\".",
        assertThrows(NotFoundException.class, () -> history.latest("resnet")).getMessage());
    assertThrows(NotFoundException.class, () -> history().latest("resnet"));
  }

  @Test
  void shortensCommandsToWhatTheyRun() {
    Command train = Command.of("python", "train.py", "--sizes=[1,2]");
    Map.of(
            train.from(Project.at(Path.of("."))).in(Modules.load("cuda")),
            "python train.py --sizes=[1,2]",
            train.env("LR", "0.1"),
            "LR=0.1 python train.py --sizes=[1,2]",
            train.env("DATA", "/data".repeat(9)).secretEnv("KEY", "x"),
            "python train.py --sizes=[1,2]",
            Command.shell("#!/bin/sh\n\n  cd a\r\nmake \\\n  all\n"),
            "cd a; make all",
            Command.shell("[ -f a ] || echo '\033[1m'").from(Project.at(Path.of("."))),
            "[ -f a ] || echo ' [1m'",
            Command.of("echo", "x".repeat(9000)),
            "echo " + "x".repeat(42) + "...",
            Command.of("/bin/sh", "-c", "# a\nb", "berth-java", "java", "a.jar").env("A", "b"),
            "Java task")
        .forEach((command, text) -> assertEquals(text, CommandSummary.of(command.toString())));
  }

  @Test
  void anyCommandGivesOneShortLine() {
    Random random = new Random(16);
    for (int i = 0; i < 2000; i++) {
      String words = (i % 2 == 0 ? "A=b [" : "") + RandomText.of(random, 120);
      String line = CommandSummary.of(words);

      assertTrue(line.codePointCount(0, line.length()) <= 50, words);
      assertFalse(line.chars().anyMatch(Character::isISOControl), words);
    }
    assertEquals("true", CommandSummary.of("A=b ".repeat(900) + "true"));
  }

  @Test
  void aLongListPrintsItsHeadAndACount() {
    List<Integer> numbers = IntStream.rangeClosed(1, 45).boxed().toList();

    assertEquals(numbers, ShortList.of("N", numbers));
    assertTrue(
        ShortList.of("N", numbers)
            .toString()
            .endsWith("\n39\n40\n... and 5 more. To print all: forEach(System.out::println)"));
    assertTrue(ShortList.of("N", numbers.subList(0, 40)).toString().endsWith("\n39\n40"));
    assertEquals("[1, 2]", ShortList.of("N", numbers.subList(0, 2)).toString());
  }

  @Test
  void aDiagnosisIsNeverCut() {
    String text = CheckTable.of(Collections.nCopies(45, CheckRow.ok("login", "me"))).toString();

    assertEquals(45, text.lines().filter(line -> line.startsWith("login")).count());
  }

  private static History history(String... names) {
    return new HistoryTable(Stream.of(names).map(HistoryTableTest::run).toList());
  }

  private static RunRow run(String name) {
    return new RunRow(
        "key-1",
        RunInfo.Kind.JOB,
        name,
        JobState.SUCCEEDED,
        "",
        true,
        Map.of(JobState.SUCCEEDED, 1),
        LocalDateTime.of(2026, 1, 1, 12, 0).atZone(ZoneId.systemDefault()).toInstant(),
        Optional.of(Duration.ofMinutes(90)),
        OptionalInt.of(0),
        gpu(1, "a100").cpus(4).memory("16G").time("2h"),
        "[python, train.py]",
        Optional.of(new Snapshot("/code/a", Optional.of("0123456789abcdef"), true)));
  }
}
