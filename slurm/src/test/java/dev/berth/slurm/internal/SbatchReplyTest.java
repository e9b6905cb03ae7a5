package dev.berth.slurm.internal;

import static dev.berth.slurm.internal.CannedShell.SLURM;
import static dev.berth.slurm.internal.CannedShell.saying;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.berth.spi.Reply;
import dev.berth.spi.SubmitOutcome;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SbatchReplyTest {
  private static final String SITE =
      """
      @@ accounts
      def-lab|normal,long
      @@ partitions
      main|3-00:00:00
      @@ nodes
      gpu01|main*|idle|0/16/0/16|160000|0|gpu:a100:2|gpu:a100:0(IDX:N/A)|ampere,ib
      """;

  private static SubmitOutcome read(int code, String stdout, String stderr) {
    return SLURM.readSubmitReply(saying(SITE), Reply.of(code, stdout, stderr));
  }

  private static SubmitOutcome failure(String words) {
    return read(1, "", "sbatch: error: Batch job submission failed: " + words + "\n");
  }

  @Test
  void findsTheIdAmongASitesNotices() {
    assertEquals(
        new SubmitOutcome.Accepted(
            "519605", List.of("Welcome to Big3", "2025", "sbatch: using partition m100")),
        read(
            0,
            " Welcome to Big3\n2025\nSubmitted batch job 519605\n",
            "sbatch: using partition m100\n"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"60;alpha", "Submitted batch job 60 on cluster alpha"})
  void keepsTheClusterInTheId(String reply) {
    assertEquals(new SubmitOutcome.Accepted("60;alpha", List.of()), read(0, reply, ""));
    assertEquals("60_3;alpha", SLURM.arrayJobId("60;alpha", 3));
  }

  @Test
  void doubtsWhateverMayHaveReachedTheController() {
    assertInstanceOf(
        SubmitOutcome.Unclear.class, failure("Socket timed out on send/recv operation"));
    assertInstanceOf(
        SubmitOutcome.Unclear.class,
        failure("Unable to contact slurm controller (connect failure)"));
    assertInstanceOf(
        SubmitOutcome.Unclear.class, failure("Zero Bytes were transmitted or received"));
    assertInstanceOf(SubmitOutcome.Unclear.class, read(0, "login4 OK\n", ""));
    assertInstanceOf(SubmitOutcome.Unclear.class, read(137, "", "Killed"));
  }

  @Test
  void tellsAFullQueueFromALimitThatStays() {
    String policy =
        "\nsbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
    assertInstanceOf(
        SubmitOutcome.Full.class,
        read(1, "", "sbatch: error: QOSMaxSubmitJobPerUserLimit" + policy));
    assertInstanceOf(
        SubmitOutcome.Full.class, read(1, "", "sbatch: error: AssocMaxSubmitJobLimit" + policy));
    assertInstanceOf(
        SubmitOutcome.Refused.class,
        read(1, "", "sbatch: error: QOSMaxWallDurationPerJobLimit" + policy));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Invalid account or account/partition combination specified|Your accounts: def-lab.",
        "Invalid qos specification|Your QOS: normal, long.",
        "Invalid partition name specified|Partitions and their time limits: main (3-00:00:00).",
        "Invalid feature specification|Features: ampere, ib.",
        "Invalid node name specified|Nodes: gpu01."
      })
  void addsTheMendToARefusal(String words, String mend) {
    assertEquals(new SubmitOutcome.Refused(words + ". " + mend), failure(words));
  }

  @Test
  void keepsEveryLineOfARefusal() {
    assertEquals(
        new SubmitOutcome.Refused(
            "Name a GPU type. Unspecified error. GPU models: a100 (up to 2 a node). Nodes: 1, with at most 16 CPUs and 156G of memory each."),
        read(
            1,
            "",
            "sbatch: error: Name a GPU type\nsbatch: error: Batch job submission failed: Unspecified error"));
  }
}
