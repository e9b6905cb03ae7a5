package dev.berth.slurm.internal;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.slurm.Slurm;
import dev.berth.spi.Sh;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlagLineTest {
  @Test
  void readsTheTutorialsLines() {
    assertEquals(
        gpu(1).time("1h").cpus(1).account("def-x").memory("8G").onNode("n07"),
        Slurm.resources(
            "--time=1:00:00 --gres=gpu:01 --cpus-per-task=1 --account=def-x --mem=8G --nodelist n07"));
    assertEquals(
        gpu(1).memory("100G").onNode("artongpu07"),
        Slurm.resources("srun --mem=100GB --gres=gpu:01 --nodelist artongpu07 --pty bash -i"));
    assertEquals(
        gpu(2, "h100").nodes(2).cpus(4).time("90m").partition("a,b").constraint("x|y").qos("q"),
        Slurm.resources(
            "$ salloc -G h100:4 -N2 -n 2 \\\r\n -c4 -t 90 -p a,b -C 'x|y' -q q -J name # mine"));
    assertEquals(
        gpu(1, "1g.5gb")
            .memory("8000M")
            .option("slurm", "gres", "tmp:10G")
            .option("slurm", "exclusive", ""),
        Slurm.resources(
            "#!/bin/bash\r\n#SBATCH --gres=tmp:10G,gpu:1g.5gb\r\n#SBATCH --exclusive --mem 8000\r\n##SBATCH -c9\r\n"));
    assertEquals(Resources.none(), Slurm.resources(" "));
  }

  @ParameterizedTest
  @CsvSource({
    "--ntasks=1 --gpus-per-task=a100:1, 1, 1",
    "--ntasks-per-node=4 --nodes=2 --gpus-per-task=1, 2, 4",
    "--ntasks=4 --ntasks-per-node=2 --gpus-per-task=2, 2, 4",
    "--ntasks=2 --ntasks-per-node=1 --gpus=2, 2, 1",
    "--ntasks=5 --ntasks-per-node=2 --gpus-per-task=1, 3, 0"
  })
  void countsNodesAndGpusFromTheTasks(String line, int nodes, int gpusOnEach) {
    Resources read = Slurm.resources(line);
    assertEquals(List.of(nodes, gpusOnEach), List.of(read.nodes(), read.gpus()));
  }

  @ParameterizedTest
  @CsvSource({
    "5,PT5M",
    "1:30,PT1M30S",
    "100:00:01,PT100H1S",
    "2-3,PT51H",
    "2-3:04,PT51H4M",
    "0-0:0:7,PT7S"
  })
  void readsSlurmsOwnTimes(String text, Duration limit) {
    assertEquals(Optional.of(limit), Slurm.resources("--time=" + text).time());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "time 0",
        "time UNLIMITED",
        "mem 0",
        "nodes 2-4",
        "nodelist n[1-2]",
        "ntasks 8",
        "gres gpu:a:1,gpu:b:1",
        "mem-per-gpu 4G"
      })
  void keepsWhatResourcesCannotSayAsARawOption(String name, String value) {
    assertEquals(
        Resources.none().option("slurm", name, value), Slurm.resources("--" + name + " " + value));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "--time=soon|--time takes",
        "--time|--time needs a value",
        "--mem=lots|--mem takes",
        "--mem=99999999999T|--mem takes",
        "-c 0|1 or more",
        "--gres=gpu:-1|model and a count",
        "--gres=gpu:|model and a count",
        "--chdir=x|Command.directory",
        "-a 0-9|sweep",
        "-Z|not the name",
        "srun --mem=1G python train.py|\"python train.py\" is not a Slurm flag",
        "-C 'a|never closed"
      })
  void namesWhatIsWrong(String line, String part) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> Slurm.resources(line)).getMessage();
    assertTrue(message.contains(part), message);
  }

  @Test
  void readsBackWhatAJobScriptSays() {
    Random random = new Random(1);
    for (int round = 0; round < 300; round++) {
      Resources wanted =
          cpu(1 + random.nextInt(64))
              .gpus(
                  random.nextInt(9),
                  List.of("a100", "2080ti", "h200_4g.71gb").get(random.nextInt(3)))
              .nodes(1 + random.nextInt(3))
              .memory(1 + random.nextInt(300_000) + "M")
              .time(Duration.ofMinutes(1 + random.nextInt(20_000)));
      Profile site =
          Profile.ssh("login")
              .with("slurm.gpuStyle", List.of("gres", "gpus", "gpus-per-node").get(round % 3));
      assertEquals(
          wanted, Slurm.resources(String.join(" ", BatchScriptTest.directives(site, wanted))));
    }
  }

  @Test
  void splitsQuotedWordsBackIntoTheSameWords() {
    Random random = new Random(2);
    for (int round = 0; round < 500; round++) {
      List<String> words =
          IntStream.range(0, random.nextInt(4))
              .mapToObj(n -> noise(random, "a '\"\\#$ü\t", 8))
              .toList();
      assertEquals(words, Flags.words(Sh.join(words)));
    }
  }

  @Test
  void givesNoErrorButAnIllegalArgumentForAnyLine() {
    Random random = new Random(3);
    List<String> flags =
        List.of("--gres=gpu", "--gpus=", "-N", "--time=", "--mem=", "-n", "-w", "--", "-");
    int read = 0;
    for (int round = 0; round < 3000; round++) {
      String line = flags.get(random.nextInt(flags.size())) + noise(random, "019:-,.=G( )", 6);
      try {
        read += Slurm.resources(line).nodes() > 0 ? 1 : 0;
      } catch (IllegalArgumentException refused) {
        assertFalse(refused instanceof NumberFormatException, line);
      }
    }
    assertTrue(read > 100);
  }

  private static String noise(Random random, String letters, int longest) {
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(longest), 0, letters.length())
        .forEach(at -> text.append(letters.charAt(at)));
    return text.toString();
  }
}
