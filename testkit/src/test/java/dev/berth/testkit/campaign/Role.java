package dev.berth.testkit.campaign;

import static dev.berth.Berth.cpu;

import dev.berth.Command;
import dev.berth.JobSpec;
import java.util.Random;

/** What one of a campaign's jobs is meant to do. */
enum Role {
  SUCCEEDS,
  FAILS,
  RESUMES,
  IS_CANCELLED;

  static final int FAILURE = 7;
  static final int LINES = 8;

  // A job records its own starts and ends, so that Berth's word can be checked against them.
  private static final String SCRIPT =
      """
      echo "start $BERTH_ATTEMPT" >>"runs/$1"
      for ((line = 1; line <= $2; line++)); do
        echo "job $1 line $line é"
        sleep 0.4
      done
      sleep "$3" || exit
      trap '' TERM USR2
      echo "end $BERTH_ATTEMPT" >>"runs/$1"
      exit "$4"
      """;

  static Role of(long seed, int job) {
    Random random = new Random(new Random(seed).nextLong() * (job + 1));
    int draw = random.nextInt(10);
    return draw < 3 ? SUCCEEDS : draw < 5 ? FAILS : draw < 9 ? RESUMES : IS_CANCELLED;
  }

  JobSpec spec(int job) {
    String linger = this == IS_CANCELLED ? "3000" : "0";
    Command command =
        Command.of(
            "bash",
            "-c",
            SCRIPT,
            "job",
            "" + job,
            "" + LINES,
            linger,
            "" + (this == FAILS ? FAILURE : 0));
    JobSpec spec = JobSpec.of(cpu(1).time("1h"), command).name("job" + job).key("job-" + job);
    return this == RESUMES ? spec.resumable(50) : spec;
  }
}
