package dev.berth.condor.internal;

import static java.util.stream.Collectors.partitioningBy;

import dev.berth.JobState;
import dev.berth.spi.Explanation;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Finds out why a job waits. */
final class CondorExplainer {
  private static final AdColumns COLUMNS = JobAds.columnsWith("BerthGateOf");
  private static final Pattern SECTION = Pattern.compile("~analysis~\n");

  private CondorExplainer() {}

  static Explanation explain(Shell shell, JobRef job) {
    if (job.schedulerId().isEmpty()) {
      return new Explanation("HTCondor has not confirmed the job yet.", false);
    }
    Script script =
        CondorScripts.ANALYZE.with(COLUMNS.after(job.schedulerId().get(), job.jobName()));
    String[] parts = SECTION.split(shell.run(script).orThrow("condor_q failed").stdout(), -1);
    Map<Boolean, List<ClassAd>> byIsGate =
        COLUMNS.parse(parts[0]).stream()
            .collect(partitioningBy(ad -> !ad.text("BerthGateOf").isEmpty()));
    List<ClassAd> own = byIsGate.getOrDefault(false, List.of());
    if (own.isEmpty()) {
      return new Explanation(
          "The job is not in HTCondor's queue: it has just ended, or it waits for earlier jobs of"
              + " its array.",
          false);
    }
    ClassAd ad = own.get(0);
    JobStatus status = JobAds.queued(ad);
    if (status.state() == JobState.HELD) {
      return held(status);
    }
    if (status.state() != JobState.PENDING) {
      return new Explanation("The job is not waiting: it is " + status.state() + ".", false);
    }
    return ad.is("BerthWaiting")
        ? gated(byIsGate.getOrDefault(true, List.of()))
        : idle(MatchAnalysis.parse(parts[1]), MatchAnalysis.parse(parts[2]));
  }

  private static Explanation held(JobStatus status) {
    String advice =
        status.stuck() ? "Mend that, then call releaseHold()." : "It runs after releaseHold().";
    String reason = status.reason().replaceFirst("\\.$", "");
    return new Explanation("HTCondor holds the job: " + reason + ". " + advice, status.stuck());
  }

  private static Explanation gated(List<ClassAd> gates) {
    if (gates.isEmpty()) {
      return new Explanation(
          "The job waits for others, but the gate job that would let it run has been removed."
              + " Cancel it and submit it again.",
          true);
    }
    JobStatus gate = JobAds.queued(gates.get(0));
    return new Explanation(
        "The job is "
            + JobAds.WAITS_FOR_OTHERS
            + ", and holds no slot."
            + (gate.state() == JobState.HELD
                ? " Its gate, job %s, is held: %s".formatted(gate.schedulerId(), gate.reason())
                : ""),
        gate.stuck());
  }

  /** Explains an idle job from the pool as it is, and as it would be if it were empty. */
  static Explanation idle(MatchAnalysis now, MatchAnalysis empty) {
    if (empty.slots() == 0) {
      return new Explanation("The pool reports no machines at the moment.", false);
    }
    if (empty.suitable() == 0) {
      return new Explanation(
          "No machine can ever match this job, even when idle. Of the pool's %d slots, none meets %s. %s"
              .formatted(empty.slots(), conditions(empty), advice(empty)),
          true);
    }
    String suited =
        "%d of the pool's %d slots suit this job".formatted(empty.suitable(), empty.slots());
    if (empty.rejectingJob() >= empty.suitable()) {
      return new Explanation(
          suited
              + ", but their own policy (START) turns it down at the moment. Their owners may be"
              + " using them, or the site may require attributes such as +Group.",
          false);
    }
    // Some versions count a used partitionable slot as whole, though not in their conditions.
    if (now.suitable() == 0 || !now.unmet().isEmpty()) {
      return new Explanation(
          suited + ", but they are busy: at the moment none meets " + conditions(now) + ".", false);
    }
    return new Explanation(
        suited + ". It waits for one to be free, and for its turn by user priority.", false);
  }

  private static String conditions(MatchAnalysis analysis) {
    return analysis.unmet().isEmpty()
        ? "all of its requirements together"
        : GpuModels.inWords(String.join(", nor ", analysis.unmet()));
  }

  private static String advice(MatchAnalysis analysis) {
    return conditions(analysis).contains("FileSystemDomain")
        ? CondorSubmitReply.SHARED_FILES_MEND
        : "Ask for less or for something else: availability() shows what the machines have.";
  }
}
