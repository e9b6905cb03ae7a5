package dev.berth.testkit.campaign;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.JobState;
import dev.berth.testkit.contract.SchedulerFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Compares what the client was told with what the jobs themselves recorded on the cluster. */
final class Audit {
  private final Path ledger;
  private final Map<String, String> remote = new HashMap<>();
  private final Map<JobState, Integer> endings = new TreeMap<>();
  private int resumed;

  Audit(SchedulerFixture fixture, Path ledger) {
    this.ledger = ledger;
    String[] fields =
        fixture
            .exec(
                "for f in runs/* .berth/runs/key-*/stdout; do printf '%s\\0' \"$f\"; cat \"$f\"; printf '\\0'; done")
            .split("\0", -1);
    for (int i = 0; i + 1 < fields.length; i += 2) {
      remote.put(fields[i], fields[i + 1]);
    }
  }

  void checkJob(int number, Role role, boolean anyPreemption) throws IOException {
    String told = Files.readString(ledger.resolve(number + ".result"));
    String[] words = told.split(" ", 5);
    JobState state = JobState.valueOf(words[1]);
    int attempts = Integer.parseInt(words[3]);
    List<String> runs = remote.getOrDefault("runs/" + number, "").lines().toList();
    String story = "job " + number + " " + role + ": told " + told + ", recorded " + runs;

    assertEquals(runs.stream().distinct().toList(), runs, story);
    assertTrue(
        runs.stream().allMatch(run -> Integer.parseInt(run.split(" ", -1)[1]) <= attempts), story);
    assertTrue(attempts <= 1 || role == Role.RESUMES, story);
    List<String> ends = runs.stream().filter(run -> run.startsWith("end")).toList();
    if (state == JobState.PREEMPTED) {
      assertTrue(anyPreemption && role != Role.RESUMES, story);
    } else if (role == Role.IS_CANCELLED) {
      assertEquals(List.of(JobState.CANCELLED, List.of()), List.of(state, ends), story);
    } else {
      assertEquals(role == Role.FAILS ? JobState.FAILED : JobState.SUCCEEDED, state, story);
      assertEquals(role == Role.FAILS ? Role.FAILURE : 0, Integer.parseInt(words[2]), story);
      assertEquals(List.of("end " + attempts), ends, story);
    }

    String log = Files.readString(ledger.resolve(number + ".log"));
    assertEquals(remote.getOrDefault(".berth/runs/" + words[0] + "/stdout", ""), log, story);
    assertTrue(ends.isEmpty() || log.endsWith(wholeOutput(number)), story + log);
    endings.merge(state, 1, Integer::sum);
    resumed += attempts > 1 ? 1 : 0;
  }

  private static String wholeOutput(int number) {
    return IntStream.rangeClosed(1, Role.LINES)
        .mapToObj(line -> "job " + number + " line " + line + " é\n")
        .collect(Collectors.joining());
  }

  /** Checks that no command in an allocation ran twice, and that each one that was answered ran. */
  int checkCommands() throws IOException {
    List<String> ran = remote.getOrDefault("runs/commands", "").lines().toList();
    assertEquals(ran.stream().distinct().toList(), ran);
    Path answers = ledger.resolve("commands");
    List<String> answered = Files.exists(answers) ? Files.readAllLines(answers) : List.of();
    assertFalse(answered.contains("wrong"));
    assertTrue(ran.containsAll(answered));
    return answered.size();
  }

  @Override
  public String toString() {
    return endings + ", " + resumed + " resumed";
  }
}
