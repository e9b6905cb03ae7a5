package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.RefusedException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What keeps a sweep's points from the scheduler: errors, and queues that take not even one. */
final class SubmitFailures {
  // The try that follows a sleep of this machine may fail only because the link is not back.
  private static final int FAILURES_THAT_LAST = 3;

  private record Streak(ClusterException latest, Deadline since, int count, boolean lasts) {}

  /** A queue's refusal of a single job, and how many in a row came while the user had no job. */
  private record Refusal(String text, int withNoJobs) {}

  private final ClusterContext cluster;
  private final String subject;
  private final Map<String, Refusal> refusals = new HashMap<>();
  private Optional<Streak> streak = Optional.empty();

  SubmitFailures(ClusterContext cluster, String subject) {
    this.cluster = cluster;
    this.subject = subject;
  }

  /** Tells whether the error says nothing of the sweep, since the link or the caller has gone. */
  static boolean isOutage(ClusterException error) {
    // A submit that was interrupted is a JobException, so that it carries the id.
    return error instanceof ConnectionException
        || error instanceof AbortedException
        || error.getCause() instanceof InterruptedException;
  }

  synchronized void failed(RuntimeException error) {
    Deadline since = streak.map(Streak::since).orElseGet(cluster.clock()::now);
    int count = streak.map(Streak::count).orElse(0) + 1;
    boolean lasts =
        count >= FAILURES_THAT_LAST
            && since.since().compareTo(cluster.duration("outageTimeout")) > 0;
    ClusterException latest =
        error instanceof ClusterException known
            ? known
            : new ClusterException(error.toString(), error);
    streak = Optional.of(new Streak(latest, since, count, lasts));
  }

  synchronized void worked() {
    streak = Optional.empty();
  }

  synchronized boolean lastRoundFailed() {
    return streak.isPresent();
  }

  synchronized void took() {
    refusals.clear();
  }

  /**
   * Notes that a queue with no job of the sweep had no room for one, and tells whether to ask again
   * at once: the user's last job may have left between the refusal and the look at the queue.
   */
  boolean shouldAskAgain(Host host, Receipt full) {
    boolean noJobs = cluster.scheduler().limitsOwnJobs(full.words()) && hasNoJobs(host);
    String text = full.refusal(host);
    Refusal before;
    synchronized (this) {
      before = refusals.getOrDefault(host.name(), new Refusal("", 0));
      refusals.put(host.name(), new Refusal(text, noJobs ? before.withNoJobs + 1 : 0));
    }
    if (!noJobs && !before.equals(new Refusal(text, 0))) {
      cluster.notice(subject, "it waits for room. " + text);
    }
    return noJobs && before.withNoJobs == 0;
  }

  private boolean hasNoJobs(Host host) {
    try {
      return cluster.scheduler(host).live(host, List.of()).stream()
          .allMatch(job -> job.state().isFinal());
    } catch (ConnectionException | AbortedException e) {
      throw e;
    } catch (ClusterException e) {
      // The user is told of the refusal, and the next one brings another look.
      return false;
    }
  }

  /** Returns the refusal, if every queue that was tried allows the user no job at all. */
  synchronized Optional<ClusterException> noJobAllowed() {
    if (refusals.isEmpty() || refusals.values().stream().anyMatch(each -> each.withNoJobs < 2)) {
      return Optional.empty();
    }
    String advice =
        " You have no job in the queue, so waiting will not make room. Sites do this when an account is missing or used up: name another with account(...), or ask the site's support.";
    return Optional.of(new RefusedException(refusals.values().iterator().next().text + advice));
  }

  /** Returns why waiting does not help, if that is known. */
  synchronized Optional<ClusterException> lasting() {
    return noJobAllowed().or(() -> streak.filter(Streak::lasts).map(Streak::latest));
  }
}
