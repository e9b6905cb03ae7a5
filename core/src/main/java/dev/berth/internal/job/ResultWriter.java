package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Outcome;
import dev.berth.internal.rundir.RunStore.Note;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes down the endings that rest on the scheduler's word, which does not last. The first client
 * to record one decides it, so that all clients agree for ever.
 *
 * @param reader brings jobs' markers up to date
 */
record ResultWriter(ClusterContext cluster, Consumer<List<JobTracker>> reader) {
  private static final Logger LOG = LoggerFactory.getLogger(ResultWriter.class);

  void record(Map<JobTracker, Ending> endings) {
    if (endings.isEmpty()) {
      return;
    }
    // An interrupt ends the caller's wait, and not the recording.
    Waits.get(
        Threads.onBehalf(
            () -> {
              write(endings);
              return true;
            }));
  }

  private void write(Map<JobTracker, Ending> endings) {
    try {
      // The jobs of an array share their log and their dependencies.
      Map<String, String> logs = new HashMap<>();
      Map<List<String>, Optional<String>> failures = new HashMap<>();
      endings.replaceAll(
          (job, ending) ->
              ending.causes().isEmpty() ? withWhyItNeverRan(job, ending, logs, failures) : ending);
      cluster
          .store()
          .putMarkers(
              "result",
              endings.entrySet().stream()
                  .map(entry -> note(entry.getKey(), entry.getValue()))
                  .toList());
      reader.accept(List.copyOf(endings.keySet()));
    } catch (ConnectionException e) {
      LOG.debug("The endings of {} jobs wait for the link: {}", endings.size(), e.getMessage());
      return;
    } catch (ClusterException e) {
      if (cluster.hosts().primary().link().isClosed()) {
        return;
      }
      // A full disk must not keep a job from ending.
      cluster
          .reporter()
          .notice(
              "job " + endings.keySet().iterator().next().facts().id(),
              "its ending could not be recorded, so a later program may not learn it. "
                  + e.getMessage());
    }
    endings.forEach(JobTracker::conclude);
  }

  private static Note note(JobTracker job, Ending ending) {
    return new Note(job.facts().id(), job.facts().folder(), ending.text());
  }

  private Ending withWhyItNeverRan(
      JobTracker job,
      Ending ending,
      Map<String, String> logs,
      Map<List<String>, Optional<String>> failures) {
    if (ending.state() == JobState.FAILED && job.batch().isPresent()) {
      String log = logs.computeIfAbsent(job.batch().get().folder(), cluster.store()::schedulerLog);
      return log.isEmpty()
          ? ending
          : ending.with(ending.state(), ending.reason() + ". The scheduler's log ends: " + log);
    }
    // A scheduler drops a job whose dependency has failed, and need not say why.
    boolean dropped =
        ending.state() == JobState.LOST
            || (ending.state() == JobState.CANCELLED && !ending.reason().startsWith("by "));
    return dropped
        ? failures
            .computeIfAbsent(job.facts().shape().after(), this::firstFailed)
            .map(id -> ending.with(JobState.CANCELLED, "its dependency " + id + " did not succeed"))
            .orElse(ending)
        : ending;
  }

  private Optional<String> firstFailed(List<String> ids) {
    List<Markers> markers = cluster.store().markers(ids.stream().map(this::folder).toList());
    for (int i = 0; i < ids.size(); i++) {
      if (hasFailed(markers.get(i))) {
        return Optional.of(ids.get(i));
      }
    }
    return Optional.empty();
  }

  private String folder(String id) {
    return cluster.store().runs() + "/" + id.replaceFirst("\\.", "/points/");
  }

  private static boolean hasFailed(Markers markers) {
    return markers
        .result()
        .map(result -> result.state() != JobState.SUCCEEDED)
        .or(() -> markers.done().map(done -> done.outcome() != Outcome.SUCCEEDED))
        .orElse(markers.cancelledBy().isPresent());
  }
}
