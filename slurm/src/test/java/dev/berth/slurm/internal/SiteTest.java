package dev.berth.slurm.internal;

import static dev.berth.slurm.internal.CannedShell.SLURM;
import static dev.berth.slurm.internal.CannedShell.saying;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Check;
import dev.berth.Profile;
import dev.berth.spi.CheckRow;
import dev.berth.spi.NodeRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SiteTest {
  @Test
  void countsWhatIsFreeOnEachNodeOnce() {
    List<NodeRow> nodes =
        SLURM.availability(
            saying(
                """
                @@ nodes
                a|main*|mixed-|4/12/0/16|2048|1024|gpu:a100:4(S:0-3),nsight:no_consume:1|gpu:a100:2(IDX:0,2),nsight:0|ib
                a|urgent|mixed-|4/12/0/16|2048|1024|gpu:a100:4(S:0-3),nsight:no_consume:1|gpu:a100:2(IDX:0,2),nsight:0|ib
                b|main*|idle~|0/8/0/8|1024|0|gpu:2,gpumem:no_consume:80G|gpu:(null):0(IDX:N/A)|(null)
                c|main*|mixed|1/7/0/8|1024|0|gpu:nvidia_h200_nvl_4g.71gb:2,gpu:1g.5gb:7|gpu:1g.5gb:3(IDX:2-4)|(null)
                d|main*|drained|0/0/8/8|1024|0|gpu:t4:1|gpu:t4:0|(null)
                e|main*|idle*|0/8/0/8|1024|0|(null)|gpu:0|(null)
                f|main*|mixed|1/7/0/8|1024|0|gpu:v100:2|gpu:1|(null)
                """));

    assertEquals(
        new NodeRow(
            "a",
            "mixed-",
            true,
            List.of("main", "urgent"),
            Map.of("a100", 2),
            Map.of("a100", 4),
            12,
            16,
            1L << 30,
            2L << 30),
        nodes.get(0));
    assertEquals(
        List.of(
            Map.of("gpu", 2),
            Map.of("nvidia_h200_nvl_4g.71gb", 2, "1g.5gb", 4),
            Map.of("t4", 0),
            Map.of(),
            Map.of("v100", 1)),
        nodes.stream().skip(1).map(NodeRow::freeGpusByModel).toList());
    assertEquals(0, nodes.get(4).freeCpus());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "cpu=1,gres/gpu:a100=1,gres/gpu=1 1",
        "gres/gpu:a=1,gres/gpu:b=2 3",
        "gres:gpu 1",
        "gres:gpu:2080ti:2 2",
        "gres/gpumem=4G 0",
        "N/A 0"
      })
  void countsAJobsGpusOnce(String list, int gpus) {
    assertEquals(gpus, Gres.total(list));
  }

  @Test
  void expandsHostLists() {
    assertEquals(
        List.of("g09", "g10", "g7", "r1n1", "r1n2", "r2n1", "r2n2", "x"),
        SlurmValues.hosts("g[09-10,7],r[1-2]n[1-2],x"));
  }

  @Test
  void expandsAnyListOfIndexes() {
    Random random = new Random(4);
    for (int round = 0; round < 300; round++) {
      List<Integer> expected = new ArrayList<>();
      List<String> ranges = new ArrayList<>();
      for (int start : random.ints(1 + random.nextInt(4), 0, 5000).toArray()) {
        int step = 1 + random.nextInt(3);
        int more = random.nextInt(4);
        IntStream.rangeClosed(0, more).forEach(n -> expected.add(start + n * step));
        ranges.add(
            start + (more == 0 ? "" : "-" + (start + more * step) + (step == 1 ? "" : ":" + step)));
      }
      String id = "9_[" + String.join(",", ranges) + (round % 2 == 0 ? "%2]" : "]");
      assertEquals(expected, JobId.parse(id).each().stream().map(JobId::index).toList());
    }
  }

  @Test
  void takesTheLowerOfTheTwoArrayLimits() {
    assertEquals(1001, SLURM.maxArraySize(saying("@@ config \nMaxArraySize  = 1001\n")));
    assertEquals(
        500,
        SLURM.maxArraySize(
            saying(
                "@@ config \nMaxArraySize = 1001\nSchedulerParameters = a=1,max_array_tasks=500\n")));
  }

  @Test
  void diagnosesAnOldVersionAndAWrongAccount() {
    String site =
        "@@ missing \n@@ version \nslurm 19.05.8\n@@ config \nClusterName = lab\n@@ accounts \ndef-lab|normal\n";

    List<CheckRow> checks =
        SLURM.diagnose(saying(site).with(Profile.ssh("login").account("def-x")));

    assertEquals(
        List.of("Berth needs 20.11 or later.", "Your accounts: def-lab."),
        checks.stream()
            .filter(check -> check.status() == Check.Status.FAILED)
            .map(CheckRow::mend)
            .toList());
    assertTrue(SLURM.diagnose(saying("@@ missing \nsbatch\n")).get(0).detail().contains("sbatch"));
  }
}
