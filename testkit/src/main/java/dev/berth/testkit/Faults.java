package dev.berth.testkit;

import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Disturbs a whole {@link TestCluster}. Each call returns once it has taken effect. */
public final class Faults {
  /** A daemon of the login node. */
  public enum Daemon {
    /** Slurm's controller. A restart is orderly, and keeps the queue. */
    SLURMCTLD,
    /** Slurm's accounting. */
    SLURMDBD,
    /** HTCondor's queue. A restart is a crash, after which it finds its running jobs again. */
    CONDOR_SCHEDD,
    /** Every SSH server and its logins. A restart cuts them all, and brings back the usual one. */
    SSHD;

    private String program() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private final ClusterContainers hosts;
  private final Set<Daemon> paused = EnumSet.noneOf(Daemon.class);
  private final Set<String> deadNodes = new LinkedHashSet<>();

  Faults(ClusterContainers hosts) {
    this.hosts = hosts;
  }

  /** Freezes a daemon with SIGSTOP. Slurm's commands give up on it after 10 seconds. */
  public synchronized void pause(Daemon daemon) {
    paused.add(daemon);
    hosts.control(ClusterContainers.LOGIN, "signal", "STOP", daemon.program());
  }

  /** Lets a paused daemon go on. */
  public synchronized void resume(Daemon daemon) {
    hosts.control(ClusterContainers.LOGIN, "signal", "CONT", daemon.program());
    paused.remove(daemon);
  }

  /** Ends a daemon, paused or not, and waits until a new one answers. */
  public synchronized void restart(Daemon daemon) {
    hosts.control(ClusterContainers.LOGIN, "restart", daemon.program());
    paused.remove(daemon);
  }

  /**
   * Kills every process of {@code gpu01} or {@code gpu02}, and marks the node down as Slurm would
   * after its timeout. HTCondor notices when a job's lease ends or the node is back.
   */
  public synchronized void killNode(String node) {
    if (!ClusterContainers.NODES.contains(node)) {
      throw new IllegalArgumentException(
          "\"" + node + "\" is not one of " + ClusterContainers.NODES + ".");
    }
    deadNodes.add(node);
    hosts.control(node, "crash");
    hosts.exec(
        ClusterContainers.LOGIN,
        "scontrol update state=down reason='Not responding' nodename=" + node);
  }

  /** Brings a killed node back and waits until it takes jobs. Its disk is as it was. */
  public synchronized void reviveNode(String node) {
    if (deadNodes.remove(node)) {
      hosts.control(node, "boot");
      hosts.exec(
          ClusterContainers.LOGIN, "scontrol update state=resume nodename=" + node + " || true");
      hosts.control(ClusterContainers.LOGIN, "await_nodes", node);
    }
  }

  /** Restarts Slurm's controller with or without accounting. Without, {@code sacct} fails. */
  public synchronized void accounting(boolean on) {
    hosts.control(ClusterContainers.LOGIN, "accounting", on ? "with" : "without");
  }

  /** Undoes every fault. {@link Disruptive} calls it after each test. */
  public synchronized void restore() {
    List.copyOf(paused).forEach(this::resume);
    accounting(true);
    List.copyOf(deadNodes).forEach(this::reviveNode);
  }
}
