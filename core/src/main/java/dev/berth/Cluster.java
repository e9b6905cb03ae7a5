package dev.berth;

import dev.berth.internal.Clusters;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * One login to a cluster. It reconnects by itself, and calls ride out an outage for the profile's
 * {@code outageTimeout}. None of its threads keeps the JVM alive. Thread-safe.
 *
 * <p>This and the other handles are for Berth to implement: later releases may add methods.
 */
public interface Cluster extends AutoCloseable {
  /**
   * Logs in, and finds the scheduler if the profile names none.
   *
   * @throws ConnectionException if the host cannot be reached, or refuses the login
   */
  static Cluster connect(Profile profile) {
    return connect(profile, ConnectOptions.defaults());
  }

  /** Connects to {@link Profile#named(String) the profile of this name}. */
  static Cluster connect(String profileName) {
    return connect(Profile.named(profileName));
  }

  /** Like {@link #connect(Profile)}, with a prompter, a progress listener or further schedulers. */
  static Cluster connect(Profile profile, ConnectOptions options) {
    return Clusters.connect(profile, options);
  }

  /** Returns the profile this was connected with. */
  Profile profile();

  /** Returns the name of the scheduler in use, such as {@code slurm}. */
  String scheduler();

  /** Returns the login node, for light work such as {@code git pull}. */
  Runner login();

  /** Returns the files that the login node sees. */
  RemoteFiles files();

  /** Builds an environment now, unless it is built. Otherwise its first use does that. */
  void prepare(Environment environment);

  /** Builds an environment anew, as when a package without a fixed version has a new release. */
  void rebuild(Environment environment);

  /**
   * Asks for resources and waits until they are granted; the progress listener hears why it waits.
   * Interrupting the waiting thread withdraws the request.
   *
   * @throws RefusedException if the site or the scheduler refuses the request
   * @throws JobException if it is queued, and can never be met
   */
  Allocation allocate(Resources resources);

  /** Like {@link #allocate}, without the wait. */
  Allocation request(Resources resources);

  /**
   * Attaches to an allocation, usually a detached one. Closing this handle releases it; closing the
   * {@code Cluster} or leaving the JVM does not.
   */
  Allocation allocation(String id);

  /**
   * Allocates, runs one command, and releases. If it throws an error whose {@link
   * ClusterException#execution()} is present, the command may still run. The node is then kept
   * until its idle timeout, or until this is closed.
   */
  default Result run(Resources resources, Command command) {
    Allocation node = allocate(resources);
    Result result;
    try {
      result = node.run(command);
    } catch (RuntimeException | Error e) {
      if (e instanceof ClusterException fault && fault.execution().isPresent()) {
        throw e;
      }
      try (node) {
        throw e;
      }
    }
    node.close();
    return result;
  }

  /** Allocates, runs one bash line, and releases. */
  default Result run(Resources resources, String line) {
    return run(resources, Command.shell(line));
  }

  /** Submits a bash line as a batch job. */
  default Job submit(Resources resources, String line) {
    return submit(JobSpec.of(resources, line));
  }

  /** Submits a command as a batch job. */
  default Job submit(Resources resources, Command command) {
    return submit(JobSpec.of(resources, command));
  }

  /**
   * Submits a batch job, exactly once.
   *
   * @throws JobException if an outage leaves the outcome unknown; it carries the job's id
   * @throws RefusedException if the site or the scheduler refuses the job; nothing was queued
   */
  Job submit(JobSpec spec);

  /**
   * Submits a job for each point of a grid, each exactly once, in as few calls as the scheduler
   * allows. Points that do not fit in the queue now follow later; see {@link Sweep#needsClient()}.
   * If the scheduler refuses some points after it has taken others, the refused ones are {@code
   * FAILED}, with its words as the reason.
   *
   * @throws JobException if an outage leaves the outcome unknown; it carries the sweep's id
   * @throws RefusedException if the site or the scheduler refuses the sweep; nothing was queued
   */
  Sweep submit(SweepSpec spec);

  /**
   * Submits an sbatch script or an HTCondor submit file from this machine, as it is, and returns
   * its jobs. Relative paths in it start at the home folder. Berth's wrapper is not in these jobs,
   * so their state comes from the scheduler alone and later, and they have no attempts.
   */
  List<Job> submitScript(Path script);

  /**
   * Like {@link #submitScript(Path)}, but the script's relative paths start in {@code folder}. That
   * is a folder on the cluster, such as a {@link SyncResult#remotePath() snapshot}.
   *
   * @throws NotFoundException if there is no such folder
   */
  List<Job> submitScript(Path script, String folder);

  /**
   * Attaches to a job that any program submitted to this profile's work directory.
   *
   * @throws NotFoundException if there is no such job, as do {@link #allocation} and {@link #sweep}
   */
  Job job(String id);

  /** Returns the jobs and allocations in the work directory, oldest first, without sweeps. */
  List<Job> jobs();

  /**
   * Returns the jobs, sweeps and allocations in the work directory, newest first. It asks the
   * scheduler once about those that have not ended. It does not attach to them, so it submits none
   * of a sweep's waiting points. A run that cannot be read is left out, with a notice.
   */
  History history();

  /**
   * Calls {@code listener} for each change of state of a job, an allocation or a sweep's point. It
   * covers all that this {@code Cluster} has submitted or attached to, and all that it does later.
   * A job's events come in order, and the final one once. A listener that blocks or throws delays
   * no other.
   */
  Subscription onEvent(Consumer<StateEvent> listener);

  /**
   * Attaches to a sweep that any program submitted, and goes on submitting its remaining points.
   */
  Sweep sweep(String id);

  /** Returns the ids of the sweeps in the work directory, oldest first. */
  List<String> sweepIds();

  /**
   * Removes the run directories of jobs and sweeps that ended more than {@code age} ago, and
   * returns their ids. The age is measured by the cluster's clock. A run stays while a queued or
   * running job refers to it and, unless the age is zero, while the queue lists its own job. A
   * packed sweep's waiting worker is cancelled instead.
   */
  List<String> prune(Duration age);

  /** Returns each node, with the GPUs, CPUs and memory that are free on it. */
  Availability availability();

  /**
   * Returns the user's jobs that wait or run, whether Berth submitted them or not. Where submit
   * hosts have queues of their own it lists them all, and the progress listener hears of one that
   * does not answer.
   */
  QueueSnapshot queue();

  /** Returns all users' jobs that wait or run, as far as the site shows them. */
  QueueSnapshot queueOfEveryone();

  /**
   * Cancels any job of the user's, by the scheduler's id that {@link #queue()} shows or by Berth's.
   * A scheduler's id that is no longer in the queue is no error. A sweep's id cancels all of its
   * points.
   *
   * @throws IllegalArgumentException if the user has a job of that id on several submit hosts. Then
   *     add the host as the profile names it: {@code 12.0@submit2}.
   */
  void cancel(String id);

  /**
   * Cancels all of the user's jobs, whether Berth submitted them or not, and the points of sweeps
   * that wait for room.
   */
  void cancelAll();

  /**
   * Returns the free space and quota of home and scratch, and what Berth's own folders take. It
   * walks none of the user's other folders.
   */
  Storage storage();

  /**
   * Checks the login, the scheduler, accounts, the work directory and tools, and says what to fix.
   */
  Diagnosis doctor();

  /**
   * Passes a {@link Progress.Kind#NOTICE} to the progress listener, on the calling thread. It is
   * for modules that are built on Berth, so that their users hear everything in one place.
   */
  void notice(String subject, String message);

  /**
   * Releases every allocation that was made here and not detached, and logs out. Jobs go on. With
   * the scheduler {@code direct}, it first waits up to 30 seconds for jobs that have ended or been
   * cancelled to stop writing in the work directory.
   */
  @Override
  void close();
}
