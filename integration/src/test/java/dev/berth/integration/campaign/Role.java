package dev.berth.integration.campaign;

import static dev.berth.Berth.cpu;

import dev.berth.Command;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.spi.Script;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What one of a campaign's jobs is meant to do. */
enum Role {
  SUCCEEDS,
  FAILS,
  RESUMES,
  IS_CANCELLED;

  static final int FAILURE = 7;
  static final int LINES = 8;

  private static final String SCRIPT = Script.read(Role.class.getResourceAsStream("job.sh")).text();
  private static final List<String> WAYS_TO_PRINT = List.of("PLAIN", "REOPENS", "FORKS", "STEP");

  static Role of(long seed, int job) {
    Random random = new Random(new Random(seed).nextLong() * (job + 1));
    int draw = random.nextInt(10);
    return draw < 3 ? SUCCEEDS : draw < 5 ? FAILS : draw < 9 ? RESUMES : IS_CANCELLED;
  }

  /** The last point keeps the sweep going until the last wave, so it is never cancelled. */
  static Role ofPoint(long seed, int number, int jobs) {
    return number == 2 * jobs - 1 ? RESUMES : of(seed, number);
  }

  static String wholeOutput(int job) {
    return IntStream.rangeClosed(1, LINES)
        .mapToObj(line -> "job " + job + " line " + line + " é!\n")
        .collect(Collectors.joining());
  }

  JobSpec spec(int job) {
    return spec(job, "", WAYS_TO_PRINT.get(job % WAYS_TO_PRINT.size()), cpu(1).time("1h"))
        .name("job" + job)
        .key("job-" + job);
  }

  /**
   * Returns a packed point, which waits for a wave. It makes no step, which would take its worker.
   */
  JobSpec point(int job, int wave) {
    String gate = "until [ -e runs/wave-%d ]; do sleep 0.5; done\n".formatted(wave);
    return spec(job, gate, WAYS_TO_PRINT.get(job % (WAYS_TO_PRINT.size() - 1)), cpu(1));
  }

  private JobSpec spec(int job, String firstLine, String wayToPrint, Resources resources) {
    String linger = this == IS_CANCELLED ? "3000" : "0";
    Command command =
        Command.of(
                "bash",
                "-c",
                firstLine + SCRIPT,
                "job",
                "" + job,
                "" + LINES,
                wayToPrint,
                linger,
                "" + (this == FAILS ? FAILURE : 0))
            .stdin("é\n")
            .secretEnv("SECRET", "!");
    JobSpec spec = JobSpec.of(resources, command);
    return this == RESUMES ? spec.resumable(50) : spec;
  }
}
