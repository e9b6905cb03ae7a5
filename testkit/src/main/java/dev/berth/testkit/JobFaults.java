package dev.berth.testkit;

import dev.berth.Attempt;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobState;
import dev.berth.Result;
import dev.berth.RunInfo;
import dev.berth.spi.Script;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;

/**
 * Ends a job of {@code Profile.local()} as a cluster might, for a unit test with no Docker. Each
 * call waits up to a minute for the job to run, and does not wait for it to stop.
 */
public final class JobFaults {
  private static final String INTERRUPT =
      Script.read(JobFaults.class.getResourceAsStream("interrupt.sh")).text();

  private JobFaults() {}

  /**
   * Preempts a job or an allocation. A resumable job gets its warning, and runs again. Any other
   * gets TERM, and ends as {@code PREEMPTED}. Either is killed if it still runs after 30 seconds.
   *
   * @throws IllegalArgumentException if the cluster's scheduler is not {@code direct}
   * @throws IllegalStateException if the job has ended
   */
  public static void preempt(Cluster cluster, Job job) {
    interrupt(cluster, job, JobState.PREEMPTED);
  }

  /**
   * Kills a job's processes with no warning, and ends it as {@code OUT_OF_MEMORY}.
   *
   * @throws IllegalArgumentException if the cluster's scheduler is not {@code direct}
   * @throws IllegalStateException if the job has ended
   */
  public static void outOfMemory(Cluster cluster, Job job) {
    interrupt(cluster, job, JobState.OUT_OF_MEMORY);
  }

  /** The queue calls a job running a moment before its attempt has begun. */
  private static boolean hasBegun(Job job) {
    List<Attempt> attempts = job.attempts();
    return !attempts.isEmpty() && attempts.get(attempts.size() - 1).ended().isEmpty();
  }

  private static void interrupt(Cluster cluster, Job job, JobState ending) {
    if (!cluster.scheduler().equals("direct")) {
      throw new IllegalArgumentException(
          "Only a job of plain processes can be ended like this, and %s uses %s. Connect to Profile.local()."
              .formatted(cluster.profile().name(), cluster.scheduler()));
    }
    boolean isScript = job.info().kind() == RunInfo.Kind.SCRIPT;
    Awaitility.await(job + " to run")
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                job.state().isFinal()
                    || (job.state() == JobState.RUNNING && (isScript || hasBegun(job))));
    String run = job.id().replaceFirst("\\..*", "");
    Command command =
        Command.of("bash", "-c", INTERRUPT, "bash", job.schedulerId(), run, ending.name());
    Result result = cluster.login().run(command.directory(cluster.profile().workDir()));
    if (!result.succeeded()) {
      throw new IllegalStateException(
          "%s cannot end as %s. %s Have its command wait for the test."
              .formatted(job, ending, result.stderr().strip()));
    }
  }
}
