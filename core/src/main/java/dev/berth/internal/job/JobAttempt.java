package dev.berth.internal.job;

import dev.berth.Attempt;
import dev.berth.JobState;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Start;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** One attempt of a job, as its markers give it. */
record JobAttempt(
    int number,
    String node,
    JobState state,
    OptionalInt exitCode,
    Instant started,
    Optional<Instant> ended,
    long stdoutOffset,
    long stderrOffset)
    implements Attempt {
  static List<Attempt> allOf(JobTracker job) {
    JobSnapshot now = job.snapshot();
    List<Start> starts = job.markers().attempts();
    List<JobState> causes = now.ending().map(Ending::causes).orElse(List.of());
    boolean runs = now.state() == JobState.RUNNING || now.state() == JobState.SUSPENDED;
    List<Attempt> attempts = new ArrayList<>();
    for (Start start : starts) {
      int number = attempts.size() + 1;
      JobState state =
          runs && number == starts.size()
              ? JobState.RUNNING
              : EndingResolver.cause(job.facts(), start);
      attempts.add(
          new JobAttempt(
              number,
              start.node(),
              number <= causes.size() ? causes.get(number - 1) : state,
              start.exit().map(Exit::code).orElse(OptionalInt.empty()),
              start.at(),
              start.exit().map(Exit::at),
              start.stdoutOffset(),
              start.stderrOffset()));
    }
    return List.copyOf(attempts);
  }

  @Override
  public String toString() {
    return "attempt " + number + " on " + node + ": " + state;
  }
}
