package dev.berth.condor.internal;

import dev.berth.spi.Dependency;
import dev.berth.spi.JobRef;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Writes the gate: a small job that lets a submission start once its dependencies are met.
 * HTCondor's submit files have no dependencies.
 */
final class DependencyJobPlan {
  private static final int NO_SUCH_FILE = 2;

  private DependencyJobPlan() {}

  static Map<String, String> files(
      Site site,
      Schedd schedd,
      Submission submission,
      List<Dependency> dependencies,
      SubmitOptions options) {
    SubmitFile file =
        new SubmitFile()
            .set("universe", "scheduler")
            .set("batch_name", "gate-of-" + submission.jobName())
            .set("+BerthGateOf", ClassAdSyntax.string(submission.jobName()))
            .set("initialdir", submission.directory())
            .set("executable", "/bin/bash")
            .set("arguments", "gate.sh")
            .set("output", "gate.log")
            .set("error", "gate.log")
            .set("notification", "Never")
            .set("on_exit_remove", "ExitBySignal =!= true")
            // A refused submission's folder is deleted, which holds a gate that has yet to start.
            .set("periodic_remove", "JobStatus == 5 && HoldReasonSubCode =?= " + NO_SUCH_FILE);
    submission.resources().account().ifPresent(account -> file.set("accounting_group", account));
    options.writeIdentityTo(file);
    return Map.of(
        "gate.sub", file.queue(1),
        "gate.sh", CondorScripts.GATE.text(),
        "gate.env", schedd.setting() + settings(site, submission, dependencies));
  }

  private static String settings(Site site, Submission submission, List<Dependency> dependencies) {
    List<JobRef> after = dependencies.stream().flatMap(group -> group.jobs().stream()).toList();
    Set<String> names = new LinkedHashSet<>(List.of(submission.jobName()));
    after.forEach(job -> names.add(job.jobName()));
    return String.join(
        "\n",
        "own_name=" + Sh.quote(submission.jobName()),
        "file_grace=" + site.profile().settingDuration("fileGrace").orElseThrow().toSeconds(),
        "constraint=" + Sh.quote(ClassAdSyntax.among("BerthName", names)),
        array("names", after.stream().map(JobRef::jobName)),
        array(
            "must_succeed",
            dependencies.stream()
                .flatMap(group -> group.jobs().stream().map(job -> "" + group.mustSucceed()))),
        array("indexes", after.stream().map(job -> Integer.toString(job.index()))),
        array("submissions", after.stream().map(JobRef::submissionDirectory)),
        array("folders", after.stream().map(JobRef::jobDirectory)),
        array(
            "logs",
            after.stream()
                .map(job -> job.submissionDirectory() + "/" + CondorEventLog.OWN_LOG)
                .distinct()),
        "");
  }

  private static String array(String name, Stream<String> items) {
    return name + "=(" + Sh.join(items.toList()) + ")";
  }
}
