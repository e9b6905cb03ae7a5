package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.submit.Submitter.Rejection;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What keeps a sweep's points from the scheduler: errors, and queues that take not even one. */
final class SubmitFailures {
  // The try that follows a sleep of this machine may fail only because the link is not back.
  private static final int FAILURES_THAT_LAST = 3;

  private record Trouble(ClusterException latest, Deadline since, int count, boolean lasts) {}

  /** A queue's refusal of a single job, and how many in a row came while the user had no job. */
  private record Shut(String refusal, int whileEmpty) {}

  private final ClusterContext cluster;
  private final RunSpec spec;
  private final Map<String, Shut> shut = new HashMap<>();
  private Optional<Trouble> trouble = Optional.empty();

  SubmitFailures(ClusterContext cluster, RunSpec spec) {
    this.cluster = cluster;
    this.spec = spec;
  }

  synchronized void failed(RuntimeException error) {
    Deadline since = trouble.map(Trouble::since).orElseGet(cluster.clock()::now);
    int count = trouble.map(Trouble::count).orElse(0) + 1;
    trouble =
        Optional.of(
            new Trouble(
                error instanceof ClusterException known
                    ? known
                    : new ClusterException(error.toString(), error),
                since,
                count,
                count >= FAILURES_THAT_LAST
                    && since.since().compareTo(cluster.duration("outageTimeout")) > 0));
  }

  synchronized void worked() {
    trouble = Optional.empty();
  }

  synchronized void took() {
    shut.clear();
  }

  /**
   * Notes that a queue with no job of the sweep had no room for one, and tells whether to ask again
   * at once: the user's last job may have left between the refusal and the look at the queue.
   */
  boolean refusedOne(Host host, Rejection rejection) {
    boolean inVain = cluster.scheduler().limitsOwnJobs(rejection.words()) && hasNoJobs(host);
    String refusal = Submissions.refusal(cluster, spec, host, rejection);
    int earlier;
    boolean news;
    synchronized (this) {
      Shut before = shut.get(host.name());
      news =
          before == null || !before.refusal.equals(refusal) || (before.whileEmpty > 0 && !inVain);
      earlier = before == null ? 0 : before.whileEmpty;
      shut.put(host.name(), new Shut(refusal, inVain ? earlier + 1 : 0));
    }
    if (news && !inVain) {
      cluster.reporter().notice("sweep " + spec.name(), "it waits for room. " + refusal);
    }
    return inVain && earlier == 0;
  }

  private boolean hasNoJobs(Host host) {
    try {
      return cluster.scheduler(host).live(host, List.of()).stream()
          .allMatch(job -> job.state().isFinal());
    } catch (ClusterException e) {
      if (SweepFeeder.isOutage(e)) {
        throw e;
      }
      // The user hears the refusal, and the next one brings another look.
      return false;
    }
  }

  /** Returns the refusal, if every queue that was tried allows the user no job at all. */
  synchronized Optional<ClusterException> noJobAllowed() {
    return shut.values().stream()
        .findFirst()
        .filter(first -> shut.values().stream().allMatch(queue -> queue.whileEmpty > 1))
        .map(
            first ->
                new ClusterException(
                    first.refusal
                        + " You have no job in the queue, so waiting will not make room. Sites do this when an account is missing or used up: name another with account(...), or ask the site's support."));
  }

  /** Returns why waiting does not help, if that is known. */
  synchronized Optional<ClusterException> lasting() {
    return noJobAllowed().or(() -> trouble.filter(Trouble::lasts).map(Trouble::latest));
  }
}
