package dev.berth.spi;

import dev.berth.SchedulerProvider;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Writes one scheduler's scripts and command lines, and reads its output. It holds no state,
 * thread, socket or timer: waiting, retrying, logs and resuming are the engine's. It is found with
 * {@link java.util.ServiceLoader}.
 *
 * <p>A method that takes a {@link Shell} should use one round trip, and throws {@link
 * dev.berth.ClusterException} when it gets no answer. It never passes off a failure as an empty
 * one.
 */
public interface Scheduler extends SchedulerProvider {
  /** Returns the command whose presence on a host gives this scheduler away, if one does. */
  Optional<String> telltaleCommand();

  /** Tells whether each submit host has a queue of its own, which other hosts do not see. */
  boolean queuePerHost();

  /**
   * Returns the queue that a host's commands go to, where the user can switch it: empty text for
   * the host's own, or else a name by which every host reaches it. Berth asks once for each login,
   * and each job remembers the answer. By default there is nothing to switch.
   */
  default Optional<String> currentQueue(Shell shell) {
    return Optional.empty();
  }

  /**
   * Returns a scheduler that keeps to a queue from {@link #currentQueue}. If that has a name, the
   * name takes the machine's place in {@link EventLog#path}.
   */
  default Scheduler forQueue(String queue) {
    return this;
  }

  /**
   * Tells whether the words of a {@link SubmitOutcome.Full} name a limit on the user's own jobs, so
   * that waiting cannot help a user who has none.
   */
  default boolean limitsOwnJobs(String words) {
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
   * job as stuck. Berth then calls {@link #explain} for a job that somebody waits for in vain.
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

  /** Tells whether the scheduler stops a job on time at this limit. If not, the wrapper does. */
  boolean enforces(Duration timeLimit);

  /** Returns the most jobs that one array may have; 0 if the site allows no arrays. */
  int maxArraySize(Shell shell);

  /**
   * Writes the files and the command for a submission, without I/O.
   *
   * @throws dev.berth.ClusterException if this scheduler cannot do what is asked
   */
  SubmitPlan plan(Site site, Submission submission);

  /**
   * Like {@link #plan}, for a user's own script or submit file, whose relative paths start at
   * {@code site.expand(".")}.
   *
   * @param text the file, with no byte-order mark and with {@code \n} line ends
   */
  SubmitPlan planScript(Site site, String jobName, String directory, String text);

  /** Like the shorter form, for a scheduler that has a use for the name of the user's file. */
  default SubmitPlan planScript(
      Site site, String jobName, String directory, String text, String fileName) {
    return planScript(site, jobName, directory, text);
  }

  /** Reads what a plan's command printed. It may ask the cluster for what makes a refusal clear. */
  SubmitOutcome readSubmitReply(Shell shell, Reply reply);

  /** Returns the id of one job of an array, given the id of the whole. */
  String arrayJobId(String arrayId, int index);

  /** Returns the id that a single job has, given the id in {@link SubmitOutcome.Accepted}. */
  default String singleJobId(String acceptedId) {
    return acceptedId;
  }

  /** Lists the jobs that a {@link #planScript} submission made, even if they have ended. */
  List<ScriptJob> scriptJobs(Shell shell, JobRef submission);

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

  /** Returns the file in which this scheduler records events, if it has one. */
  default Optional<EventLog> eventLog() {
    return Optional.empty();
  }

  /** Cancels the jobs with these ids, of which there may be thousands. Ended ones are no error. */
  void cancel(Shell shell, List<String> schedulerIds);

  /** Cancels every job that has one of these names. Having none is no error. */
  void cancelNamed(Shell shell, List<String> jobNames);

  /** Cancels all of the user's jobs, Berth's or not. */
  void cancelAll(Shell shell);

  /**
   * Waits until the scheduler has stopped writing in the work directory for these jobs, which have
   * just ended, and for any that it is cancelling. Berth calls it as a cluster closes. It must not
   * wait for jobs that go on. By default it returns at once.
   */
  default void awaitRecords(Shell shell, List<String> schedulerIds) {}

  /** Lets a held job run. */
  void release(Shell shell, JobRef job);

  /** Finds out why a job is pending or held. */
  Explanation explain(Shell shell, JobRef job);

  /** Returns what the job's latest attempt has used. */
  Consumption consumption(Shell shell, JobRef job);

  /**
   * Returns a bash line for the login node that runs {@code bash}, reading commands from standard
   * input, inside a running job and on the node of its script. Bytes must pass both ways unchanged
   * and unbuffered; a banner ahead of them does no harm. Berth retries for a while if it fails.
   */
  String bridgeCommand(Site site, JobRef job, String node);

  /** Like {@link #bridgeCommand}, for an interactive shell on a terminal, with the job's GPUs. */
  String shellCommand(Site site, JobRef job, String node);

  /** Returns every node once, with what is free on it. */
  List<NodeRow> availability(Shell shell);

  /** Returns the jobs in the queue that have not ended: the user's, or everyone's. */
  List<QueueRow> queue(Shell shell, boolean everyone);

  /** Checks the scheduler's tools, version and accounts. A failure is a row, not an exception. */
  List<CheckRow> diagnose(Shell shell);
}
