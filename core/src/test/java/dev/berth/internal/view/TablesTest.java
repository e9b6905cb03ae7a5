package dev.berth.internal.view;

import static dev.berth.Berth.gpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Availability;
import dev.berth.ClusterException;
import dev.berth.Diagnosis;
import dev.berth.JobState;
import dev.berth.QueueSnapshot;
import dev.berth.spi.CheckRow;
import dev.berth.spi.NodeRow;
import dev.berth.spi.QueueRow;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TablesTest {
  @Test
  void aDrainedNodeHasNothingFree() {
    Availability nodes =
        NodeTable.of(List.of(node("gpu01", "mixed", true), node("gpu02", "drained", false)));

    assertEquals(
        """

        NODE   STATE    GPU   FREE  CPUS   MEMORY
        gpu01  mixed    a100  1/2   12/16  148G/156G
        gpu02  drained  a100  0/2   0/16   0B/156G\
        """,
        nodes.toString());
    assertEquals(
        "gpu01 (mixed): 1/2 a100, 12/16 CPUs and 148G/156G free", nodes.nodes().get(0).toString());
    assertEquals(
        List.of(1, 1, 0, 4),
        List.of(
            nodes.freeGpus(), nodes.freeGpus("A100"), nodes.freeGpus("h100"), nodes.totalGpus()));
  }

  @Test
  void theBestNodeHasRoomOrElseCouldHoldTheRequest() {
    Map<String, Integer> eight = Map.of("rtx6000", 8);
    Availability nodes =
        NodeTable.of(
            List.of(
                node("down", "drained", false),
                node("roomy", "mixed", true),
                new NodeRow(
                    "big",
                    "mixed",
                    true,
                    List.of("long"),
                    eight,
                    eight,
                    2,
                    64,
                    1L << 30,
                    1L << 40)));

    Map.of(
            gpu(1), "big",
            gpu(1).cpus(4), "roomy",
            gpu(1).memory("100G"), "roomy",
            gpu(1).memory("200G"), "big",
            gpu(2, "A100"), "roomy",
            gpu(1).onNode("roomy"), "roomy",
            gpu(1).cpus(32).partition("short,long"), "big")
        .forEach((wanted, name) -> assertEquals(name, nodes.bestNodeFor(wanted).name()));
    Stream.of(gpu(9), gpu(1, "h100"), gpu(1).onNode("down"), gpu(3).partition("short"))
        .forEach(wanted -> assertThrows(ClusterException.class, () -> nodes.bestNodeFor(wanted)));
  }

  @Test
  void aJobsNameCannotBreakItsRow() {
    QueueSnapshot queue = QueueTable.of(List.of(job("a\n\033b")));

    assertEquals(
        """

        ID  NAME  USER  STATE    GPUS  TIME      NODES  REASON
        7   a b   me    RUNNING  1     1m30s/1h  gpu01\
        """,
        queue.toString());
    assertEquals("[7 a b of me: RUNNING on gpu01]", queue.entries().toString());
    assertEquals(queue, queue.onNode("gpu01"));
    assertEquals("No jobs in the queue.", queue.onNode("gpu0").toString());
  }

  @Test
  void findsBerthsIdAtTheEndOfAName() {
    assertEquals(Optional.of("20260101-120000-ab12"), job("v1.2.20260101-120000-ab12").berthId());
    assertEquals(Optional.of("key-run-7"), job("train.key-run-7").berthId());
    assertEquals(Optional.empty(), job("train.sh").berthId());
  }

  @Test
  void aDiagnosisEndsWithWhatToMend() {
    Diagnosis found =
        CheckTable.of(
            List.of(CheckRow.ok("login", "me"), CheckRow.failed("disk", "full", "Free it.")));

    assertFalse(found.isHealthy());
    assertEquals(
        """

        CHECK  STATUS  DETAIL
        login  OK      me
        disk   FAILED  full

        To mend:
          disk: Free it.\
        """,
        found.toString());
  }

  @Test
  void writesTimesAndSizesForPeople() {
    assertEquals(
        List.of("0s", "250ms", "1h30m", "72h", "7d", "4d4h1s"),
        Stream.of("PT0S", "PT0.25S", "PT90M", "P3D", "P7D", "PT100H1S")
            .map(time -> Units.format(Duration.parse(time)))
            .toList());
    assertEquals(
        List.of("0B", "1023B", "1.5K", "1M", "100G", "8E"),
        Stream.of(0L, 1023L, 1536L, (1L << 20) - 1, 100L << 30, Long.MAX_VALUE)
            .map(Units::formatBytes)
            .toList());
  }

  private static NodeRow node(String name, String state, boolean up) {
    return new NodeRow(
        name,
        state,
        up,
        List.of(),
        Map.of("a100", 1),
        Map.of("a100", 2),
        12,
        16,
        148L << 30,
        156L << 30);
  }

  private static QueueRow job(String name) {
    return new QueueRow(
        "7",
        name,
        "me",
        JobState.RUNNING,
        "",
        List.of("gpu01"),
        1,
        Duration.ofSeconds(90),
        Optional.of(Duration.ofHours(1)));
  }
}
