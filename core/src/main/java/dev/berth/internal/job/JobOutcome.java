package dev.berth.internal.job;

import dev.berth.Attempt;
import dev.berth.JobFailedException;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.internal.output.LogSource.Fetch;
import dev.berth.internal.output.OutputTail;
import dev.berth.internal.rundir.Markers.Ending;
import java.util.List;
import java.util.OptionalInt;

/** A job's ending, with the ends of its logs. */
record JobOutcome(JobFacts job, Ending ending, List<Attempt> attempts, OutputTail output)
    implements JobResult {
  static JobOutcome read(JobTracker job, JobLogs logs) {
    Fetch first = logs.settled();
    boolean lost = job.markers().outputIsMissing(first.stdout().size(), first.stderr().size());
    return new JobOutcome(
        job.facts(),
        job.ending().orElseThrow(),
        JobAttempt.allOf(job),
        OutputTail.from(logs, first, lost));
  }

  @Override
  public String id() {
    return job.id();
  }

  @Override
  public JobState state() {
    return ending.state();
  }

  @Override
  public String reason() {
    return ending.reason();
  }

  @Override
  public OptionalInt exitCode() {
    return ending.exitCode();
  }

  @Override
  public String stdout() {
    return output.text(output.stdout());
  }

  @Override
  public String stderr() {
    return output.text(output.stderr());
  }

  @Override
  public boolean truncated() {
    return output.truncated();
  }

  @Override
  public JobResult orThrow() {
    if (!succeeded()) {
      throw new JobFailedException(JobExplainer.ending(job, ending) + output.lastWords(), this);
    }
    return this;
  }

  @Override
  public String toString() {
    return job.title()
        + ": "
        + state()
        + (exitCode().isPresent() ? ", exit " + exitCode().getAsInt() : "")
        + (attempts.size() > 1 ? ", " + attempts.size() + " attempts" : "")
        + (reason().isEmpty() ? "" : " (" + reason() + ")")
        + output.summary();
  }
}
