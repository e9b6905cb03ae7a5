package dev.berth;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Resources held for running many commands. They are released by {@link #close()}, by closing the
 * {@link Cluster}, when the JVM exits, and by the node itself after the profile's idle timeout. A
 * handle from {@link Cluster#allocation(String)} releases them only by {@link #close()} or {@link
 * #release()}. Calls that need the node wait until it is granted. Thread-safe.
 */
public interface Allocation extends Runner, AutoCloseable {
  /** Returns the id for {@link Cluster#allocation(String)}. */
  String id();

  /** Returns the name of the node that runs the commands: the first one, if there are several. */
  String host();

  /** Returns the batch job that holds the resources: its state, and why it waits. */
  Job job();

  /**
   * Waits until the node is granted.
   *
   * @throws JobException if the request can never be met, or the allocation has ended
   */
  Allocation awaitReady();

  /**
   * Like {@link #awaitReady()}, for a while. Giving up does not withdraw the request.
   *
   * @throws WaitTimeoutException if it is still queued after {@code timeout}
   */
  Allocation awaitReady(Duration timeout);

  /**
   * Returns a future that completes with this when the node is granted and commands can run. It
   * fails where {@link #awaitReady()} would throw, as when the request is released, and when the
   * cluster is closed. It holds no thread while the request is queued, and causes no login prompt.
   * Its continuations may block. Cancelling it does not withdraw the request.
   */
  CompletableFuture<Allocation> onReady();

  /**
   * Starts a command on the node with its standard input and output joined directly to this
   * program, so that a message and its answer take one network round trip. Each call costs a job
   * step, and an open pipe does not count as use of the allocation.
   *
   * <p>The command runs beside the job's own processes, so it cannot count on their GPUs or their
   * {@code BERTH_} variables. It should exit at end-of-file. Use it to reach a server that {@link
   * #start} has started.
   *
   * @throws IllegalArgumentException if the command has fixed input, a timeout or ranks
   */
  Pipe pipe(Command command);

  /** Returns the files that the node sees, also on its own disk. */
  RemoteFiles files();

  /** Returns a line to paste into a terminal on this machine, for a shell inside the allocation. */
  String shellCommand();

  /**
   * Opens an SSH host on this machine whose sessions run inside the job, with its GPUs, limits and
   * variables. Typing, output and computing in them count as use of the allocation, and an idle
   * connection does not. The progress listener gets a notice with the lines to paste.
   *
   * @throws ClusterException if the node has no sshd, or the site lets nobody into a job
   */
  SshAccess ssh();

  /**
   * Like {@link #ssh()}, with commands and terminals in an environment, which is built first if
   * need be. File transfers see the node's files, also if the environment is a container.
   */
  SshAccess ssh(Environment environment);

  /** Starts the Jupyter that is on the node's {@code PATH}, like {@link #jupyter(JupyterSpec)}. */
  default Notebook jupyter() {
    return jupyter(JupyterSpec.defaults());
  }

  /**
   * Starts a Jupyter server on the node, and returns once it answers through a tunnel. Each call
   * starts another.
   *
   * @throws ClusterException if Jupyter is missing or dies, with the end of its log
   */
  Notebook jupyter(JupyterSpec spec);

  /**
   * Returns the notebooks that run here, oldest first, also those that another program started.
   * Each gets a tunnel, on the local port that it first had if that is free.
   */
  List<Notebook> notebooks();

  /**
   * Forwards a free port of this machine's 127.0.0.1 to a port of the node. The server may start
   * later.
   */
  Tunnel forward(int port);

  /**
   * Like {@link #forward(int)}, from a chosen local port.
   *
   * @throws ClusterException if that port is taken
   */
  Tunnel forward(int port, int localPort);

  /**
   * Lets the allocation outlive this program, to its time limit, with no idle timeout. After this,
   * {@link #close()} only lets go of this handle; {@link #release()} still ends the allocation.
   */
  void detach();

  /** Gives the resources back and kills what runs on them, even if detached. */
  void release();

  /** Releases the allocation, unless it was detached through this handle. */
  @Override
  void close();
}
