package dev.berth.condor.internal;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.JobState;
import dev.berth.spi.EventLog;
import dev.berth.spi.JobStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventLogTest {
  private static final Map<String, Integer> CLUSTER_BY_FORMAT =
      Map.of("classic", 7, "xml", 8, "json", 9);
  private final EventLog log = new CondorScheduler().eventLog().orElseThrow();

  @Test
  void everyFormatTellsTheSameStory() {
    CLUSTER_BY_FORMAT.forEach(
        (format, cluster) -> {
          String text = Samples.captured("events-" + format);
          assertEquals(List.of(FAILED), attempts(text, cluster + ".0"), format);
          assertEquals(List.of(PREEMPTED, SUCCEEDED), attempts(text, cluster + ".1"), format);
          assertEquals(List.of(PREEMPTED, CANCELLED), attempts(text, cluster + ".3"), format);
          assertEquals(List.of(PREEMPTED, CANCELLED), attempts(text, cluster + ".4"), format);
          JobStatus exited = history(text, cluster + ".0").get(0);
          assertEquals(OptionalInt.of(3), exited.exitCode(), format);
          assertTrue(exited.node().matches("gpu0[12]"), exited.toString());
          assertEquals("killed by signal 9", history(text, cluster + ".2").get(0).reason());
          assertEquals(
              "via condor_rm (by user plain)", history(text, cluster + ".4").get(1).reason());
        });
  }

  @Test
  void anEvictionThatQuotesAnExitIsNoEnding() {
    List<JobState> states =
        log.parse(Samples.captured("events-classic")).statuses().stream()
            .filter(status -> status.schedulerId().equals("7.1"))
            .map(JobStatus::state)
            .toList();
    assertEquals(List.of(PENDING, RUNNING, PENDING, RUNNING, SUCCEEDED), states);
  }

  @Test
  void aRunningJobThatIsRemovedIsNeverPendingOnTheWay() {
    String text = event("001", "Job executing") + event("004", "Job was evicted.\n\t(0) CPU times");
    assertEquals(
        List.of(RUNNING), log.parse(text).statuses().stream().map(JobStatus::state).toList());
  }

  @Test
  void aLogReadInAnyPiecesGivesEachEventOnce() {
    String text =
        CLUSTER_BY_FORMAT.keySet().stream()
            .sorted()
            .map(format -> Samples.captured("events-" + format))
            .collect(joining());
    List<JobStatus> whole = log.parse(text).statuses();
    Random random = new Random(4);
    for (int round = 0; round < 10; round++) {
      List<JobStatus> seen = new ArrayList<>();
      int read = 0;
      for (int written = 0; written < text.length(); ) {
        written = Math.min(text.length(), written + 1 + random.nextInt(700));
        EventLog.Events events = log.parse(text.substring(read, written));
        seen.addAll(events.statuses());
        read += events.consumed();
      }
      assertEquals(whole, seen);
      assertEquals(text.length(), read);
    }
  }

  @Test
  void aPieceThatStartsInsideAnEventInventsNothing() {
    Random random = new Random(5);
    for (String format : new TreeSet<>(CLUSTER_BY_FORMAT.keySet())) {
      String text = Samples.captured("events-" + format);
      List<JobStatus> whole = log.parse(text).statuses();
      for (int round = 0; round < 60; round++) {
        List<JobStatus> tail = log.parse(text.substring(random.nextInt(text.length()))).statuses();
        assertEquals(whole.subList(whole.size() - tail.size(), whole.size()), tail);
      }
    }
  }

  @Test
  void readsEveryFormOfDateAndLongIds() {
    for (String date :
        List.of("11/11 06:17:45", "2024-07-26 19:35:19", "2024-07-26T19:35:19.123Z")) {
      String text =
          "012 (1234567.1002.000) " + date + " Job was held.\n\tNo luck\n\tCode 6 Subcode 2\n...\n";
      assertEquals(
          List.of(
              new JobStatus(
                  "",
                  1002,
                  "1234567.1002",
                  HELD,
                  "No luck; check that the path is on a shared file system",
                  "",
                  OptionalInt.empty(),
                  true)),
          log.parse(text).statuses());
    }
  }

  @Test
  void reasonsKeepTheirCharactersInEveryFormat() {
    for (String text :
        List.of(
            "009 (001.000.000) 11/11 06:17:45 Job was aborted.\n\t\"é\" <&> \\ x\n...\n",
            """
            <c>
                <a n="EventTypeNumber"><i>9</i></a>
                <a n="Reason"><s>&quot;é&quot; &lt;&amp;&gt; \\ x</s></a>
            </c>
            """,
            "{\n  \"Reason\": \"\\\"\\u00e9\\\" <&> \\\\ x\",\n  \"EventTypeNumber\": 9\n}\n")) {
      String bytes = new String(text.getBytes(UTF_8), ISO_8859_1);
      assertEquals("\"é\" <&> \\ x", log.parse(bytes).statuses().get(0).reason());
    }
  }

  @Test
  void anEventCutShortAnywhereDoesNotSpoilTheOthers() {
    for (String closer : List.of("\n</c>\n", "\n}\n")) {
      String text = Samples.captured(closer.contains("}") ? "events-json" : "events-xml");
      List<String> events = List.of(text.split("(?<=" + Pattern.quote(closer) + ")", 0));
      String before = events.get(0);
      String next = events.get(1);
      String after = events.get(2);
      List<JobStatus> whole = log.parse(before + next + after).statuses();
      Random random = new Random(6);
      for (int round = 0; round < 200; round++) {
        String event = events.get(3 + random.nextInt(events.size() - 3));
        String cut = event.substring(0, 4 + random.nextInt(event.length() - 12));

        assertThat(log.parse(before + cut + next + after).statuses())
            .as(cut)
            .startsWith(whole.get(0))
            .endsWith(whole.get(2))
            .isSubsetOf(
                Stream.concat(whole.stream(), log.parse(event).statuses().stream()).toList());
      }
      assertThat(log.parse(before + after.substring(0, 10) + next + after).statuses())
          .isEqualTo(whole);
    }
  }

  @Test
  void aNestedAdDoesNotHideTheEventsOwnAttributes() {
    String xml =
        """
        <c>
            <a n="ToE"><c>
                <a n="Reason"><s>nested</s></a>
            </c></a>
            <a n="Reason"><s>own\u0007reason</s></a>
            <a n="EventTypeNumber"><i>9</i></a>
        </c>
        """;
    String json =
        """
        {
          "ToE": {
            "Reason": "nested"
          },
          "Reason": "own\\treason",
          "EventTypeNumber": 9
        }
        """;

    assertThat(log.parse(xml + json).statuses())
        .extracting(JobStatus::reason)
        .containsExactly("own reason", "own reason");
  }

  @Test
  void anXmlEventCannotReadAFile(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("private"), "hush");
    String xml =
        "<!DOCTYPE c [<!ENTITY x SYSTEM \"%s\">]><c><a n=\"Reason\"><s>&x;</s></a></c>"
            .formatted(file.toUri());

    assertThat(EventAds.fromXml(xml).values()).isEmpty();
  }

  @Test
  void aHoldForMemoryIsOneAttemptThatRanOutOfIt() {
    String text =
        event("001", "Job executing on host: <10.0.0.1:9618?alias=node7&noUDP>")
            + event("004", "Job was evicted.\n\t(0) CPU times")
            + event(
                "012",
                "Job was held.\n\tJob has gone over memory limit of 4096 megabytes.\n\tCode 34 Subcode 0")
            + event("009", "Job was aborted.\n\tvia condor_rm");
    assertEquals(List.of(OUT_OF_MEMORY), attempts(text, "1.0"));
    assertEquals("node7", history(text, "1.0").get(0).node());
  }

  @Test
  void aLostMachineIsTheEndingOfAJobThatMayNotRunAgain() {
    String lost = event("001", "Job executing") + event("024", "Job reconnection failed");
    assertEquals(List.of(NODE_FAILED, PENDING), attempts(lost, "1.0"));
    String removed = lost + event("009", "Job was aborted.\n\t" + CondorEndings.NOT_RESUMABLE);
    assertEquals(List.of(NODE_FAILED), attempts(removed, "1.0"));
  }

  @Test
  void aJobThatStopsRunningWithNoEvictionHasLostItsMachine() {
    String running = event("001", "Job executing");
    String removed = event("009", "Job was aborted.\n\t" + CondorEndings.NOT_RESUMABLE);
    assertEquals(List.of(NODE_FAILED), attempts(running + removed, "1.0"));
    String evicted = event("004", "Job was evicted.");
    assertEquals(List.of(JobState.PREEMPTED), attempts(running + evicted + removed, "1.0"));
  }

  @Test
  void aFailureToStartIsNoAttempt() {
    String text = event("000", "Job submitted") + event("007", "Shadow exception!\n\tNo starter");
    assertEquals(List.of(PENDING), attempts(text, "1.0"));
  }

  @Test
  void jobsThatAFactoryHasNotMadeFollowTheFactory() {
    String text = Samples.captured("events-factory");
    assertEquals(List.of(CANCELLED), attempts(text, "3.4"));
    assertEquals(List.of(PENDING), attempts(text.substring(0, text.indexOf("036 (")), "3.4"));
    assertEquals(List.of(SUCCEEDED), attempts(text, "4.4"));
  }

  @Test
  void aJobWithoutAnIdGetsAllOfItsName() {
    List<JobStatus> all = history(Samples.captured("events-classic"), "");
    assertEquals(5, all.stream().map(JobStatus::schedulerId).distinct().count());
  }

  private static String event(String type, String text) {
    return type + " (001.000.000) 2026-01-02 03:04:05 " + text + "\n...\n";
  }

  private static List<JobStatus> history(String text, String id) {
    return CondorHistory.fromLog(text, List.of(Samples.job(id)));
  }

  private static List<JobState> attempts(String text, String id) {
    return history(text, id).stream().map(JobStatus::state).toList();
  }
}
