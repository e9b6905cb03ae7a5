package dev.berth.spi;

import dev.berth.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One call to the scheduler: a job, or an array of like jobs.
 *
 * <p>The scheduler's job script is bash. It sets these, and then ends with {@link #body()}:
 *
 * <ul>
 *   <li>{@code berth_scheduler_id}: this job's id, equal to {@link JobStatus#schedulerId()}, and
 *       the same after a requeue
 *   <li>{@code berth_index}: the index within the array, from 0; 0 for a single job
 *   <li>{@code BERTH_CPUS}, exported: the number of CPUs granted on this node
 *   <li>a function {@code berth_requeue}, which the wrapper calls last when a resumable job must
 *       run again. {@code $1} is {@code limit} (the wrapper stopped it ahead of its time limit),
 *       {@code warned} (the scheduler sent the warning signal) or {@code terminated} (the scheduler
 *       sent TERM, perhaps to cancel the job, which must then not come back). It may exit; if it
 *       returns with a failure, the wrapper records that the job will not run again.
 * </ul>
 *
 * <p>It may also set these, where the scheduler supports them:
 *
 * <ul>
 *   <li>{@code berth_gpus} and {@code berth_tasks}, on this node, and {@code berth_nodes}: what was
 *       granted, if that can differ from the resources
 *   <li>{@code berth_memory}: the MiB granted on this node, which the command sees in {@code
 *       BERTH_MEMORY_MB}. Empty or 0 means unknown.
 *   <li>{@code berth_steps}: a bash script that reaches the other nodes. {@code each PROGRAM...}
 *       runs a program on each, with {@code BERTH_NODE_RANK} from 0 and a copy of standard input.
 *       {@code signal SIGNAL PROGRAM...} runs it with the pids of what the command has started
 *       there through the program named in {@code berth_step_program}, such as {@code srun}.
 *   <li>{@code berth_unmet}: why the job must end as cancelled without running, if the scheduler
 *       has started it although a dependency did not succeed
 *   <li>{@code berth_term_reaches_all}, if its TERM goes to every process of the job
 *   <li>a function {@code berth_clock}, which sets {@code berth_used} and {@code berth_granted} to
 *       the seconds that the job has run and may run (empty for no limit), and {@code
 *       berth_reminder} if the scheduler's own timer may have sent the warning signal by now
 *   <li>a function {@code berth_stopped_jobs ID...}, which prints those of these jobs of the same
 *       array that certainly have no processes now. With it, a packed sweep's worker takes over the
 *       points of one that was killed.
 *   <li>a function {@code berth_was_preempted SCRIPT STDOUT STDERR}, which succeeds if a command
 *       that seems to have ended by itself was stopped by the scheduler
 * </ul>
 *
 * <p>The wrapper writes the user's logs itself, and exits with the command's code. When a job will
 * never run again, its directory gets a file {@code done}, whose first word is {@code SUCCEEDED} if
 * it succeeded. A job that is killed outright leaves none.
 *
 * @param jobName the name that the scheduler must know the job by: letters, digits and {@code _.-}
 * @param directory an existing private folder for this submission's files, in which the command
 *     runs
 * @param resources what each job needs, with the profile's defaults and raw options merged in
 * @param arraySize the number of jobs if this is an array, which may be 1
 * @param maxParallel how many jobs of the array may run at once
 * @param interactive whether this is the job that holds an allocation
 * @param resume set if the scheduler should run the job again after preemption or node failure
 * @param mail who gets mail when the job ends
 * @param after jobs that had not ended a moment ago, and must succeed first. They are in the same
 *     queue, unless the scheduler {@link Scheduler#sharesRecords() shares its records}.
 * @param body the last lines of the job script, which hand over to Berth's wrapper
 */
public record Submission(
    String jobName,
    String directory,
    Resources resources,
    OptionalInt arraySize,
    OptionalInt maxParallel,
    boolean interactive,
    Optional<Resume> resume,
    Optional<Mail> mail,
    List<JobRef> after,
    String body) {

  /**
   * How a resumable job is warned. Where the resources have a time limit or the job script has
   * {@code berth_clock}, the wrapper's own timer gives the warning, and the scheduler need only
   * send the signal on preemption, if it can.
   *
   * @param signal the signal's name without {@code SIG}, to be sent to the job script alone
   * @param ahead how long before the time limit; zero for a job that keeps its own time
   */
  public record Resume(String signal, Duration ahead) {}

  /**
   * Mail about a job.
   *
   * @param address where it goes
   * @param onlyOnFailure whether mail is sent only when the job fails
   */
  public record Mail(String address, boolean onlyOnFailure) {}
}
