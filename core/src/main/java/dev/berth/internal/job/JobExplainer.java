package dev.berth.internal.job;

import dev.berth.Attempt;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Start;
import dev.berth.spi.Explanation;
import dev.berth.spi.Submission;
import dev.berth.spi.Units;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Puts a job's state into plain words, with what to do about it. */
public final class JobExplainer {
  private JobExplainer() {}

  /** Explains a job in any state. It asks the scheduler about one that has not started. */
  public static Explanation explain(ClusterContext cluster, JobTracker job) {
    Explanation state = state(cluster, job);
    return new Explanation(state.text() + unusedWarning(job), state.hopeless());
  }

  private static String unusedWarning(JobTracker job) {
    List<Start> attempts = job.markers().attempts();
    List<String> numbers =
        IntStream.range(0, attempts.size())
            .filter(i -> attempts.get(i).exit().filter(Exit::unhandled).isPresent())
            .filter(i -> attempts.get(i).exit().filter(Exit::stopped).isPresent())
            .mapToObj(i -> Integer.toString(i + 1))
            .toList();
    Optional<Submission.Resume> resume = job.facts().shape().resume();
    return resume.isEmpty() || numbers.isEmpty()
        ? ""
        : " In attempt %s, nothing handled the warning %s, so the command got TERM. Save a checkpoint in a handler for SIG%2$s, or name the signal that the program handles with warningSignal(...)."
            .formatted(String.join(", ", numbers), resume.get().signal());
  }

  private static Explanation state(ClusterContext cluster, JobTracker job) {
    String title = job.facts().title();
    Optional<Ending> ending = job.ending();
    if (ending.isPresent()) {
      return new Explanation(ending(job.facts(), ending.get()), false);
    }
    List<Attempt> attempts = JobAttempt.allOf(job);
    Optional<Attempt> last = attempts.stream().reduce((earlier, later) -> later);
    if (job.state() == JobState.RUNNING || job.state() == JobState.SUSPENDED) {
      String runs =
          job.state() == JobState.RUNNING ? " is running" : " is suspended by the scheduler";
      String where = last.map(it -> " on " + it.node() + ", since " + it.started()).orElse("");
      String number = attempts.size() > 1 ? ", as attempt " + attempts.size() : "";
      return new Explanation(title + runs + where + number + ".", false);
    }
    Optional<Batch> batch = job.batch();
    if (batch.isEmpty()) {
      return new Explanation(
          title
              + " has not been handed to the scheduler: it waits for room under the site's limit on"
              + " jobs or the sweep's maxParallel. Keep the sweep open in some program until then.",
          false);
    }
    if (job.awaitsSubmission()) {
      String mend = ". They are submitted while some program has the sweep open.";
      return new Explanation(title + " is waiting: " + job.reason() + mend, false);
    }
    Explanation why =
        cluster.queueHost(batch.get().spec()).isPresent()
            ? askScheduler(cluster, job)
            : new Explanation(cluster.outOfReach(batch.get().spec()), false);
    String waits = job.state() == JobState.HELD ? " is held" : " is waiting";
    String again = last.map(attempt -> " to run again, after " + attempt).orElse("");
    return new Explanation(title + waits + again + ". " + why.text(), why.hopeless());
  }

  /** Asks why a job that has been submitted does not start. */
  static Explanation askScheduler(ClusterContext cluster, JobTracker job) {
    Batch batch = job.batch().orElseThrow();
    return job.isPacked()
        ? new WorkerJobs(cluster, batch).explain()
        : cluster
            .scheduler(batch.spec())
            .explain(cluster.requireQueueHost(batch.spec()), job.ref());
  }

  public static String ending(JobFacts job, Ending ending) {
    Resources asked = job.shape().resources();
    boolean held = job.isAllocation();
    String resume =
        held
            ? " Allocate again; long work is safer as a resumable() job."
            : job.shape().maxAttempts() > 1
                ? " Give it more attempts with resumable(n)."
                : " Submit it again; resumable() does that by itself.";
    String reason = ending.reason().isEmpty() ? "." : ": " + ending.reason() + ".";
    String code =
        ending.exitCode().isPresent() ? " with exit code " + ending.exitCode().getAsInt() : "";
    String logs = ending.causes().isEmpty() ? "" : " See " + job.stderr() + ".";
    String who = ending.namesWhoCancelled() ? " " + ending.reason() + "." : reason;
    String limit = asked.time().map(time -> " of " + Units.format(time)).orElse("");
    String moreTime =
        job.shape().resume().isPresent()
            ? resume
            : " Ask for more with time(...)" + (held ? "." : ", or make it resumable().");
    String memory =
        asked.memoryBytes().isPresent()
            ? " than " + Units.formatBytes(asked.memoryBytes().getAsLong())
            : "";
    return job.title()
        + switch (ending.state()) {
          case SUCCEEDED -> (held ? " has ended" : " succeeded") + reason;
          case FAILED -> " failed" + code + reason + logs;
          case CANCELLED -> " was cancelled" + who;
          case TIMED_OUT -> " reached its time limit" + limit + reason + moreTime;
          case OUT_OF_MEMORY ->
              " ran out of memory" + reason + " Ask for more" + memory + " with memory(...).";
          case PREEMPTED -> " was preempted" + reason + resume;
          case NODE_FAILED -> " lost its node" + reason + resume;
          default -> " is lost" + reason + " Its files are in " + job.folder() + ".";
        };
  }
}
