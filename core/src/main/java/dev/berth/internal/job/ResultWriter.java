package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Outcome;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.RunStore.Note;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.rundir.SpecJson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Writes the {@code result} marker of jobs whose ending only the scheduler knows, since schedulers
 * forget. The first client to write one decides it, so that all clients agree for ever.
 */
final class ResultWriter {
  private final RunStore store;

  // The jobs of an array share their log and their dependencies, so each is read once.
  private final Map<String, String> logs = new HashMap<>();
  private final Map<List<String>, Optional<String>> failedDependencies = new HashMap<>();

  ResultWriter(RunStore store) {
    this.store = store;
  }

  /** Adds to each ending why its job never ran, if it did not, and writes them all. */
  void write(Map<JobTracker, Ending> endings) {
    endings.replaceAll(
        (job, ending) -> ending.causes().isEmpty() ? withWhyItNeverRan(job, ending) : ending);
    List<Note> notes = new ArrayList<>();
    endings.forEach(
        (job, ending) -> notes.add(new Note(job.id(), job.facts().folder(), ending.text())));
    store.putMarkers("result", notes);
  }

  private Ending withWhyItNeverRan(JobTracker job, Ending ending) {
    if (ending.state() == JobState.FAILED && job.batch().isPresent()) {
      String log = logs.computeIfAbsent(job.batch().get().folder(), store::schedulerLog);
      return log.isEmpty()
          ? ending
          : ending.with(ending.state(), ending.reason() + ". The scheduler's log ends: " + log);
    }
    // A scheduler drops a job whose dependency has failed, and need not say why.
    boolean dropped =
        ending.state() == JobState.LOST
            || (ending.state() == JobState.CANCELLED && !ending.namesWhoCancelled());
    return dropped
        ? failedDependencies
            .computeIfAbsent(job.facts().shape().after().succeeded(), this::firstFailed)
            .map(id -> ending.with(JobState.CANCELLED, "its dependency " + id + " did not succeed"))
            .orElse(ending)
        : ending;
  }

  private Optional<String> firstFailed(List<String> given) {
    List<String> ids = withPoints(given);
    List<Markers> markers =
        store.markers(
            ids.stream()
                .map(id -> store.runs() + "/" + id.replaceFirst("\\.", "/points/"))
                .toList());
    return IntStream.range(0, ids.size())
        .filter(i -> hasFailed(markers.get(i)))
        .mapToObj(ids::get)
        .findFirst();
  }

  /** Adds the points of each sweep. One with a retry has failed the first time. */
  private List<String> withPoints(List<String> ids) {
    List<String> all = new ArrayList<>(ids);
    List<String> runs = ids.stream().filter(id -> !id.contains(".")).toList();
    for (Stored stored : store.describe(runs, tooLarge -> {})) {
      try {
        RunSpec run = SpecJson.readRun(stored.description(), stored.folder());
        IntStream.range(0, run.points().size()).forEach(i -> all.add(run.id() + "." + i));
      } catch (ClusterException damaged) {
        // The ending is recorded all the same, without this reason.
      }
    }
    return all;
  }

  private static boolean hasFailed(Markers markers) {
    return markers
        .result()
        .map(result -> result.state() != JobState.SUCCEEDED)
        .or(() -> markers.done().map(done -> done.outcome() != Outcome.SUCCEEDED))
        .orElse(markers.cancelledBy().isPresent());
  }
}
