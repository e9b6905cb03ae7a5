package dev.berth.integration.training;

import static dev.berth.JobState.SUCCEEDED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.testkit.contract.Contract;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test the Python programs of this package, in the fixture's folder. */
abstract class TrainingTestBase extends Contract {
  @BeforeEach
  void copyPrograms() throws IOException, URISyntaxException {
    Path programs = Path.of(TrainingTestBase.class.getResource("saver.py").toURI()).getParent();
    try (Stream<Path> files = Files.list(programs)) {
      for (Path file : files.filter(f -> f.toString().endsWith(".py")).toList()) {
        cluster()
            .files()
            .write(fixture().folder() + "/" + file.getFileName(), Files.readString(file));
      }
    }
  }

  Command shell(String line) {
    return Command.shell(line).directory(fixture().folder());
  }

  static void awaitRanks(Job job, int count) {
    IntStream.range(0, count).forEach(rank -> awaitOutput(job, "rank " + rank + " trains"));
  }

  /** Signals a local job's script alone, as a scheduler does. */
  void signalJobScript(Job job, String signal) {
    String output = new String(job.stdoutLog().read(0, 1000), UTF_8);
    long trainer = Long.parseLong(output.replaceFirst("(?s).*?trains as (\\d+).*", "$1"));
    ProcessHandle script =
        Stream.iterate(ProcessHandle.of(trainer).orElseThrow(), p -> p.parent().orElseThrow())
            .filter(process -> process.info().commandLine().orElse("").contains(" job.sh "))
            .findFirst()
            .orElseThrow();
    fixture().exec("kill -s " + signal + " " + script.pid());
  }

  /** Checks that each rank of saver.py saved once, said so, and found that in a second attempt. */
  static JobResult assertResumed(Job job, int ranks) {
    JobResult result = assertEnds(SUCCEEDED, job);
    String log = result.stdout() + result.stderr();
    assertEquals(2, result.attempts().size(), log);
    for (int rank = 0; rank < ranks; rank++) {
      assertEquals(1, log.split("rank " + rank + " got the signal", -1).length - 1, log);
      assertMentions(log, "rank " + rank + " saves");
      assertEquals(1, log.split("rank " + rank + " found step 7;(?!step)", -1).length - 1, log);
    }
    return result;
  }

  static List<String> sortedLines(String text) {
    return text.lines().sorted().toList();
  }
}
