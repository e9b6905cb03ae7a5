package dev.berth.internal.runs;

import dev.berth.Code;
import dev.berth.Command;
import dev.berth.History;
import dev.berth.JobState;
import dev.berth.RunInfo;
import dev.berth.RunInfo.Kind;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobFacts;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.StoredJob;
import dev.berth.internal.sweep.Sweeps;
import dev.berth.internal.text.Words;
import dev.berth.internal.view.HistoryTable;
import dev.berth.internal.view.RunRow;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Reads what was run. */
public record HistoryReader(ClusterContext cluster, JobMonitor monitor, Sweeps sweeps) {
  private static final String UNCONFIRMED =
      "this is its last known state, which the scheduler did not confirm";

  public History history() {
    RunSurvey survey = new RunSurvey(cluster, monitor);
    return new HistoryTable(
        survey.all().stream()
            .map(run -> row(run, survey))
            .sorted(Comparator.comparing(RunRow::created).thenComparing(RunRow::id).reversed())
            .toList());
  }

  private static RunRow row(RunJobs run, RunSurvey survey) {
    RunSpec spec = run.spec();
    List<JobTracker> jobs = run.latest();
    Map<JobState, Integer> counts = JobTotals.counts(jobs);
    boolean confirmed = !jobs.isEmpty() && jobs.stream().allMatch(survey::isConfirmed);
    Optional<JobTracker> single =
        jobs.stream().findFirst().filter(job -> jobs.size() == 1 && !isSweep(spec));
    return new RunRow(
        spec.id(),
        Kind.valueOf(spec.kind().name()),
        spec.name(),
        JobTotals.state(counts.keySet()),
        confirmed ? single.map(JobTracker::reason).orElseGet(() -> waiting(jobs)) : UNCONFIRMED,
        confirmed,
        counts,
        spec.created(),
        JobTotals.elapsed(run.all(), survey::isConfirmed),
        single.map(HistoryReader::exitCode).orElse(OptionalInt.empty()),
        spec.shapes().get(0).resources(),
        command(spec),
        spec.code().map(Code.class::cast));
  }

  private static String waiting(List<JobTracker> jobs) {
    long count = jobs.stream().filter(JobTracker::awaitsSubmission).count();
    return count == 0 ? "" : count + " not yet submitted, for which it needs a client";
  }

  /** Describes one job, in the state that its handle shows. */
  public RunInfo info(JobTracker job) {
    RunSpec spec = new RunLoader(cluster, monitor).specOf(job);
    JobFacts facts = job.facts();
    Optional<StoredJob> point =
        isSweep(spec) ? sweeps.retriesOf(job).storedIfWhole(job) : Optional.empty();
    boolean isLaterPoint = isSweep(spec) && !job.id().equals(spec.id() + ".0");
    String ofRun = command(spec) + (isLaterPoint ? " (the sweep's first point)" : "");
    JobState state = job.state();
    return new RunRow(
        job.id(),
        isSweep(spec) ? Kind.JOB : Kind.valueOf(spec.kind().name()),
        facts.name(),
        state,
        job.reason(),
        true,
        Map.of(state, 1),
        spec.created(),
        JobTotals.elapsed(List.of(job), same -> true),
        state.isFinal() ? exitCode(job) : OptionalInt.empty(),
        facts.shape().resources(),
        point.map(own -> words(own.spec().command())).orElse(ofRun),
        point.map(own -> own.code().project()).orElse(spec.code()).map(Code.class::cast));
  }

  /** Returns the words that the command had when its secrets had values. */
  private static String words(Command stored) {
    Command command = stored;
    for (String name : stored.missingSecrets()) {
      command = command.secretEnv(name, "hidden");
    }
    return Words.withoutUrlSecrets(command.toString());
  }

  private static boolean isSweep(RunSpec spec) {
    return spec.kind() == RunSpec.Kind.SWEEP;
  }

  private static OptionalInt exitCode(JobTracker job) {
    return job.ending().map(Ending::exitCode).orElse(OptionalInt.empty());
  }

  private static String command(RunSpec spec) {
    return spec.kind() == RunSpec.Kind.ALLOCATION ? "" : Words.withoutUrlSecrets(spec.command());
  }
}
