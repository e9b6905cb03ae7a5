package dev.berth.spi;

import dev.berth.ClusterException;
import dev.berth.RefusedException;
import dev.berth.SchedulerProvider;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Writes one scheduler's scripts and command lines, and reads its output. It holds no state,
 * thread, socket or timer: Berth does the waiting, retrying, logs and resuming. It is found with
 * {@link java.util.ServiceLoader}, or passed to {@code ConnectOptions.addScheduler}.
 *
 * <p>The methods without a default are enough for jobs, sweeps and allocations. A default that
 * refuses throws a {@link RefusedException} that names the method to implement.
 *
 * <p>A method that takes a {@link Shell} should use one round trip, and throws {@link
 * ClusterException} when it gets no answer. It never returns an empty answer for a failure.
 */
public interface Scheduler extends SchedulerProvider {
  /**
   * Returns the command by which this scheduler is detected, such as {@code sbatch}. Empty means
   * that jobs run on the host itself, and that a profile must name the scheduler.
   */
  Optional<String> telltaleCommand();

  /** Tells whether each submit host has a queue of its own, which other hosts do not see. */
  boolean queuePerHost();

  /** Tells whether the scheduler stops a job on time at this limit. If not, the wrapper does. */
  boolean enforces(Duration timeLimit);

  /**
   * Writes the files and the command for a submission, without I/O.
   *
   * @throws ClusterException if this scheduler cannot do what is asked
   */
  SubmitPlan plan(Site site, Submission submission);

  /** Reads what a plan's command printed. It may query the cluster to explain a refusal. */
  SubmitOutcome readSubmitReply(Shell shell, Reply reply);

  /**
   * Returns, in one query, all of the user's jobs that the queue knows, each job of an array on its
   * own. Jobs that ended a moment ago are included, with their final state, if the queue has them.
   *
   * @param known the jobs that Berth is watching, for a scheduler that needs them to know where to
   *     ask
   */
  List<JobStatus> live(Shell shell, List<JobRef> known);

  /**
   * Returns how each attempt of these jobs ended, oldest first, in one bounded query. Here a final
   * state is that of the attempt, so {@code PREEMPTED} may be followed by more. A job with no
   * record is left out, and so are all if the site keeps no records. For a job without an id, all
   * jobs of that name are returned.
   */
  List<JobStatus> history(Shell shell, List<JobRef> jobs);

  /** Cancels the jobs with these ids, of which there may be thousands. Ended ones are no error. */
  void cancel(Shell shell, List<String> schedulerIds);

  /** Cancels every job that has one of these names. Having none is no error. */
  void cancelNamed(Shell shell, List<String> jobNames);

  /**
   * Returns a bash line for the login node that runs {@code bash}, reading commands from standard
   * input, inside a running job and on the node of its script. Bytes must pass both ways unchanged
   * and unbuffered; a banner ahead of them does no harm. Berth retries for a while if it fails. A
   * scheduler that has no such command refuses an interactive submission in {@link #plan}.
   */
  String bridgeCommand(Site site, JobRef job, String node);

  /**
   * Tells whether the {@link #telltaleCommand()} on this host is this scheduler's, since several
   * have a {@code qsub}. It is called only if the host has the command and the profile names no
   * scheduler. By default the command is proof enough.
   */
  default boolean detect(Shell shell) {
    return true;
  }

  /** Returns the profile keys that this scheduler reads. By default it has none of its own. */
  default List<SchedulerKey<?>> profileKeys() {
    return List.of();
  }

  /**
   * Returns the queue that a host's commands go to, where the user can switch it: empty text for
   * the host's own, or else a name by which every host reaches it. Berth asks once for each login,
   * and each job remembers the answer. By default there is nothing to switch.
   */
  default Optional<String> currentQueue(Shell shell) {
    return Optional.empty();
  }

  /**
   * Returns a scheduler that uses only this queue from {@link #currentQueue}. If that has a name,
   * the name takes the machine's place in {@link EventLog#path}.
   */
  default Scheduler forQueue(String queue) {
    return this;
  }

  /**
   * Tells whether the message of a {@link SubmitOutcome.Full} names a limit on the user's own jobs,
   * so that waiting cannot help a user who has none.
   */
  default boolean limitsOwnJobs(String message) {
    return false;
  }

  /**
   * Tells whether it keeps a job's records in the submission's folder. Then {@link #history} works
   * on every submit host, and {@link Submission#after()} may name jobs in another host's queue,
   * unless they come from a user's own script.
   */
  default boolean sharesRecords() {
    return false;
  }

  /**
   * Tells whether it queues a request that no node can meet, and {@link #live} does not show such a
   * job as stuck. Berth then calls {@link #explain} for an awaited job that stays pending.
   */
  default boolean queuesHopelessJobs() {
    return false;
  }

  /**
   * Tells whether {@link #live} is free of cost to others, so that it may be asked every second.
   */
  default boolean cheapToQuery() {
    return false;
  }

  /**
   * Returns the most jobs that one array may have. With 0, the default, Berth makes no arrays and
   * submits each point of a sweep by itself.
   */
  default int maxArraySize(Shell shell) {
    return 0;
  }

  /** Returns the id of one job of an array, given the array's id. By default it refuses. */
  default String arrayJobId(String arrayId, int index) {
    throw unsupported("name the jobs of an array", "arrayJobId");
  }

  /** Returns the id that a single job has, given the id in {@link SubmitOutcome.Accepted}. */
  default String singleJobId(String acceptedId) {
    return acceptedId;
  }

  /**
   * Takes the place of {@link #plan} for a submission that waits for other jobs, which include
   * {@link Submission#after()}. By default it refuses to wait for jobs that need not succeed.
   */
  default SubmitPlan planAfter(Site site, Submission submission, List<Dependency> dependencies) {
    if (!dependencies.stream().allMatch(Dependency::mustSucceed)) {
      throw unsupported("start a job afterEnd(...)", "planAfter");
    }
    return plan(site, submission);
  }

  /**
   * Like {@link #plan}, for a user's own script or submit file, whose relative paths start at
   * {@code site.expand(".")}, which may differ in later calls. It needs {@link #scriptJobs} too. By
   * default it refuses.
   *
   * @param text the file, with no byte-order mark and with {@code \n} line ends
   */
  default SubmitPlan planScript(Site site, String jobName, String directory, String text) {
    throw unsupported("submit your own script", "planScript");
  }

  /**
   * Like {@link #planScript(Site, String, String, String)}, with the name of the user's file. Berth
   * calls this form, which by default calls the other.
   */
  default SubmitPlan planScript(
      Site site, String jobName, String directory, String text, String fileName) {
    return planScript(site, jobName, directory, text);
  }

  /**
   * Lists the jobs that a {@link #planScript} submission made, even if they have ended. By default
   * it refuses.
   */
  default List<ScriptJob> scriptJobs(Shell shell, JobRef submission) {
    throw unsupported("list the jobs of your own script", "scriptJobs");
  }

  /** Returns the file in which this scheduler records events, if it has one. */
  default Optional<EventLog> eventLog() {
    return Optional.empty();
  }

  /**
   * Cancels all of the user's jobs, Berth's or not. By default it cancels those in {@link #live}.
   */
  default void cancelAll(Shell shell) {
    List<String> ids = live(shell, List.of()).stream().map(JobStatus::schedulerId).toList();
    if (!ids.isEmpty()) {
      cancel(shell, ids);
    }
  }

  /**
   * Waits until the scheduler has stopped writing in the work directory for these jobs, which have
   * just ended, and for any that it is cancelling. Berth calls it as a cluster closes. It must not
   * wait for jobs that keep running. By default it returns at once.
   */
  default void awaitRecords(Shell shell, List<String> schedulerIds) {}

  /** Lets a held job run. By default it refuses. */
  default void release(Shell shell, JobRef job) {
    throw unsupported("release a held job", "release");
  }

  /** Finds out why a job is pending or held. By default it quotes the reason in {@link #live}. */
  default Explanation explain(Shell shell, JobRef job) {
    for (JobStatus status : live(shell, List.of(job))) {
      if (status.jobName().equals(job.jobName())
          && status.index() == job.index()
          && !status.state().isFinal()) {
        String reason = status.reason().isEmpty() ? "gives no reason" : "says: " + status.reason();
        return new Explanation("The scheduler " + reason + ".", status.stuck());
      }
    }
    return new Explanation("It is no longer in the queue.", false);
  }

  /** Returns what the job's latest attempt has used: by default {@link Consumption#UNKNOWN}. */
  default Consumption consumption(Shell shell, JobRef job) {
    return Consumption.UNKNOWN;
  }

  /**
   * Like {@link #bridgeCommand}, for an interactive shell on a terminal, with the job's GPUs. By
   * default it refuses.
   */
  default String shellCommand(Site site, JobRef job, String node) {
    throw unsupported("open a terminal in a job", "shellCommand");
  }

  /** Returns every node once, with what is free on it. By default it refuses. */
  default List<NodeRow> availability(Shell shell) {
    throw unsupported("list the nodes", "availability");
  }

  /** Returns the jobs that have not ended: the user's, or everyone's. By default it refuses. */
  default List<QueueRow> queue(Shell shell, boolean everyone) {
    throw unsupported("list the queue", "queue");
  }

  /**
   * Checks the scheduler's tools, version and accounts. A failure is a row, not an exception. By
   * default there is one warning, that nothing was checked.
   */
  default List<CheckRow> diagnose(Shell shell) {
    return List.of(CheckRow.warning(name(), "was not checked", implementHint("diagnose")));
  }

  private ClusterException unsupported(String what, String method) {
    return new RefusedException(
        "The scheduler \"" + name() + "\" cannot " + what + ". " + implementHint(method));
  }

  private String implementHint(String method) {
    return "Implement Scheduler." + method + " in " + getClass().getName() + ".";
  }
}
