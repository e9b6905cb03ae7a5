package dev.berth.testkit.contract;

import dev.berth.ConnectOptions;
import dev.berth.Job;
import dev.berth.Profile;
import dev.berth.testkit.FaultyLink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * What the contracts need to know of one scheduler. Each test gets a fixture of its own, whose work
 * directory and queue are empty, and which can run at least eight jobs of one CPU at once.
 *
 * <p>A method with a default that throws is needed only by the contract that it names.
 */
public interface SchedulerFixture extends AutoCloseable {
  /** Returns the profile. The contracts shorten its {@code queryInterval} and {@code fileGrace}. */
  Profile profile();

  /** Returns the options to connect with, which add a scheduler that is not a service. */
  default ConnectOptions options() {
    return ConnectOptions.defaults();
  }

  /** Returns the absolute path of a folder for this test alone, which the nodes share. */
  String folder();

  /**
   * Runs a bash line as the user where jobs are submitted, not through Berth, and returns its
   * standard output. It throws if the line fails.
   */
  String exec(String bashLine);

  /** Returns the names of the user's jobs that have not ended, found without Berth's help. */
  List<String> queuedNames();

  /** Tells whether a job can have a GPU. */
  boolean hasGpus();

  /**
   * Returns how many times longer than usual a job takes to start here, as on an emulated machine.
   * The contracts multiply their short time limits and idle timeouts by it.
   */
  default int slowness() {
    return 1;
  }

  /** For {@code LinkContract}: returns the same link on each call, which the fixture closes. */
  default FaultyLink link() {
    throw new UnsupportedOperationException("This fixture has no link.");
  }

  /** For {@code LinkContract}: returns {@link #profile()} by way of {@link #link()}. */
  default Profile linkedProfile() {
    throw new UnsupportedOperationException("This fixture has no link.");
  }

  /** For {@code QueueContract}: holds a waiting job with the scheduler's own tool. */
  default void hold(Job job) {
    throw new UnsupportedOperationException("This fixture cannot hold a job.");
  }

  /** For {@code QueueContract}: cancels a job with the scheduler's own tool. */
  default void cancel(Job job) {
    throw new UnsupportedOperationException("This fixture cannot cancel a job.");
  }

  /**
   * For {@code QueueContract}: writes a script as a user would for this scheduler, and returns it.
   * It makes two jobs. Job N, from 0, prints the line {@code out N} to standard output and {@code
   * err N} to standard error, in separate files, and exits with code N.
   *
   * @param localFolder where to put it, on this machine
   */
  default Path ownScript(Path localFolder) throws IOException {
    throw new UnsupportedOperationException("This fixture has no script.");
  }

  /**
   * For {@code DisruptionContract}: preempts a running job, and leaves room for it to run again.
   */
  default void preempt(Job job) {
    throw new UnsupportedOperationException("This fixture cannot preempt.");
  }

  /**
   * For {@code DisruptionContract}: freezes the daemon that takes submissions, or lets it go on.
   */
  default void stallController(boolean stalled) {
    throw new UnsupportedOperationException("This fixture has no controller.");
  }

  /** Frees what the fixture made. The contract has cancelled its jobs by then. */
  @Override
  void close();
}
