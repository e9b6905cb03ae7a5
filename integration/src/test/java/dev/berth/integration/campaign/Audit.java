package dev.berth.integration.campaign;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.berth.JobState;
import dev.berth.testkit.contract.SchedulerFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Compares what the client was told with what the jobs themselves recorded on the cluster. */
final class Audit {
  // In seconds. A busy node is slow to record an end, and a busy scheduler is slow to preempt.
  private static final int BEFORE_A_PREEMPTION = 15;
  private static final int AFTER_A_PREEMPTION = 60;

  private final Path ledger;
  private final String runDirectories;
  private final Set<String> pruned;
  private final List<Instant> preemptions;
  private final Map<String, String> remote = new HashMap<>();
  private final Map<String, Integer> endings = new TreeMap<>();
  private final List<Long> repeatsOfJobs = new ArrayList<>();
  private final List<Long> repeatsOfPoints = new ArrayList<>();

  Audit(
      SchedulerFixture fixture,
      String scheduler,
      Path ledger,
      Set<String> pruned,
      List<Instant> preemptions) {
    this.preemptions = preemptions;
    this.ledger = ledger;
    this.pruned = pruned;
    this.runDirectories = "/small/" + scheduler + "/runs/";
    String dump =
        "for f in runs/* %skey-*/{,points/*/}stdout; do printf '%%s\\0' \"$f\"; cat \"$f\"; printf '\\0'; done";
    String[] fields = fixture.exec(dump.formatted(runDirectories)).split("\0", -1);
    for (int i = 0; i + 1 < fields.length; i += 2) {
      remote.put(fields[i], fields[i + 1]);
    }
  }

  static boolean blamesAFullDisk(String message) {
    return message.matches("(?s).*(No space left|space and quota|\\bfull\\b).*");
  }

  void checkJob(int number, Role role, boolean isPacked) throws IOException {
    String told = Files.readString(ledger.resolve(number + ".result"));
    String[] words = told.split(" ", 6);
    String folder = runDirectories + words[0].replace(".", "/points/");
    JobState state = JobState.valueOf(words[1]);
    int attempts = Integer.parseInt(words[3]);
    List<String> runs = remote.getOrDefault("runs/" + number, "").lines().toList();
    String errors = Files.readString(ledger.resolve(number + ".stderr"));
    String story =
        "job %d %s in %s: told %s, recorded %s, printed %s"
            .formatted(number, role, folder, told, runs, errors);

    // An end has its time as a third word, which would make two ends of one attempt differ.
    List<String> untimed =
        runs.stream().map(run -> run.replaceFirst("^(end \\d+) .*", "$1")).toList();
    assertEquals(untimed.stream().distinct().toList(), untimed, story);
    assertTrue(
        runs.stream().allMatch(run -> Integer.parseInt(run.split(" ", -1)[1]) <= attempts), story);
    assertTrue(attempts <= (isPacked ? 3 : 1) || role == Role.RESUMES, story);
    List<String> allEnds = runs.stream().filter(run -> run.startsWith("end")).toList();
    // Exit code 0 just as a preemption comes does not show that a job has finished.
    boolean oneMoreWasDue = words[5].contains("did not start");
    List<String> ends =
        allEnds.stream()
            .filter(end -> end.startsWith("end " + attempts + " ") && !oneMoreWasDue)
            .toList();
    List<Long> repeats = isPacked ? repeatsOfPoints : repeatsOfJobs;
    allEnds.stream()
        .filter(end -> !ends.contains(end))
        .forEach(end -> repeats.add(secondsFromAPreemption(end, story)));
    boolean lackedInput =
        (wasPurged(folder + "/stdin") || wasPurged(folder + "/secrets"))
            && !runs.contains("start " + attempts);
    String ending = state.name();
    if (state == JobState.PREEMPTED) {
      assertTrue(role != Role.RESUMES && (!isPacked || attempts == 3), story);
    } else if (state == JobState.FAILED && words[5].contains("has been removed")) {
      assertTrue(lackedInput, story);
      ending = "input purged";
    } else if (state == JobState.FAILED && oneMoreWasDue) {
      assertTrue(blamesAFullDisk(words[5]) && ends.isEmpty(), story);
      ending = "no space to start";
    } else if (state == JobState.FAILED && lackedInput) {
      // The disk had no room for the reason, which goes to a file of its own and to stderr.
      assertEquals(1, Integer.parseInt(words[2]), story);
      // Only after an earlier attempt can stderr have a disk block with room in it.
      boolean stderrSaysWhy = attempts > 1 && errors.contains("has been removed");
      assertTrue(blamesAFullDisk(words[5]) || stderrSaysWhy, story);
      ending = "input purged on a full disk";
    } else if (role == Role.IS_CANCELLED) {
      assertEquals(List.of(JobState.CANCELLED, List.of()), List.of(state, ends), story);
    } else {
      assertEquals(role == Role.FAILS ? JobState.FAILED : JobState.SUCCEEDED, state, story);
      assertEquals(role == Role.FAILS ? Role.FAILURE : 0, Integer.parseInt(words[2]), story);
      assertEquals(1, ends.size(), story);
    }

    String log = Files.readString(ledger.resolve(number + ".log"));
    if (!pruned.contains(words[0].split("\\.", -1)[0])) {
      assertEquals(remote.getOrDefault(folder + "/stdout", ""), log, story);
    }
    if (words[4].equals("whole")) {
      // srun exits with 0 if it gives up on a preempted step, so the job went on without its lines.
      boolean lostItsStep =
          state == JobState.PREEMPTED && errors.contains("Timed out waiting for job step");
      boolean printedAll = !ends.isEmpty() && !lostItsStep;
      checkOutput(
          number, log, errors, runs.size() - allEnds.size(), printedAll, story + "\n" + log);
    } else {
      endings.merge("with output named as missing", 1, Integer::sum);
    }
    endings.merge(isPacked ? "packed " + ending : ending, 1, Integer::sum);
    endings.merge(isPacked ? "packed resumed" : "resumed", attempts > 1 ? 1 : 0, Integer::sum);
  }

  private boolean wasPurged(String file) {
    return remote.getOrDefault("runs/purged", "").lines().anyMatch(file::equals);
  }

  /** Output that Berth calls whole has the job's lines in order, from the first, for each start. */
  private void checkOutput(
      int number, String log, String errors, int starts, boolean printedAll, String story)
      throws IOException {
    String whole = Role.wholeOutput(number);
    assertEquals(log, Files.readString(ledger.resolve(number + ".stdout")), story);
    List<String> printings = List.of(log.split("(?=job \\d+ line 1 )", -1));
    assertTrue(printings.size() <= Math.max(1, starts), story);
    assertTrue(printings.stream().allMatch(whole::startsWith), story);
    if (printedAll) {
      assertTrue(log.endsWith(whole), story);
      assertTrue(
          errors.contains("job " + number + " warns\njob " + number + " warns again\n"), story);
    }
  }

  /** A job may go on after its end only if it was preempted in that moment. */
  private long secondsFromAPreemption(String end, String story) {
    long time = Long.parseLong(end.split(" ", -1)[2]);
    for (Instant preemption : preemptions) {
      long since = time - preemption.getEpochSecond();
      if (since >= -BEFORE_A_PREEMPTION && since <= AFTER_A_PREEMPTION) {
        return since;
      }
    }
    return fail(
        "It went on after its end, at %s, far from the preemptions %s: %s"
            .formatted(Instant.ofEpochSecond(time), preemptions, story));
  }

  /**
   * The times near a preemption cover much of a campaign, so the number of repeats has a limit too.
   * Jobs end at scattered times, but a worker's points start together and may all end together.
   */
  void checkHowManyRepeated(int mostPointsAtOnce) {
    assertTrue(repeatsOfJobs.size() <= 2 * preemptions.size(), this::toString);
    assertTrue(repeatsOfPoints.size() <= mostPointsAtOnce * preemptions.size(), this::toString);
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
    return "%s, ended and ran again at these seconds from a preemption: jobs %s, points %s"
        .formatted(endings, repeatsOfJobs, repeatsOfPoints);
  }
}
