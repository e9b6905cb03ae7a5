package dev.berth.condor.internal;

import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.spi.Dependency;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes the files that put a submission in HTCondor's queue. */
final class JobPlan {
  private static final long MEBIBYTE = 1 << 20;
  private static final int REQUEUE_SIGNAL = 14;
  // The wrapper stops a job on time. HTCondor steps in only if the wrapper is stuck.
  private static final Duration BACKSTOP_DELAY = Duration.ofMinutes(10);
  // The pool's clock starts before the wrapper's, and the wrapper must end or requeue the job
  // first.
  private static final Duration POOL_DELAY = Duration.ofMinutes(2);
  private static final int MEBIBYTES_PER_CPU = 2000;
  private static final int MEBIBYTES_PER_GPU = 8000;
  // HTCondor hands a finished job's slot on to any smaller job of its user, whose GPUs would idle.
  // Only a slot that is claimed already counts, since a pool may round up a new one.
  // This is one comparison, so that condor_q -better-analyze does not report a part of it as unmet.
  // It must not name TARGET.GPUs, or condor_submit leaves out its own test of that.
  static final String NO_SPARE_GPUS =
      "stringListSize(ifThenElse(TARGET.DynamicSlot =?= true && TARGET.State =?= \"Claimed\","
          + " TARGET.AssignedGPUs ?: \"\", \"\")) <= (MY.RequestGPUs ?: 0)";

  private final Site site;
  private final Schedd schedd;
  private final Submission submission;
  private final List<Dependency> dependencies;
  private final Resources resources;
  private final SubmitOptions options;

  private JobPlan(Site site, Schedd schedd, Submission submission, List<Dependency> dependencies) {
    this.site = site;
    this.schedd = schedd;
    this.submission = submission;
    this.dependencies = dependencies;
    this.resources = submission.resources();
    this.options = new SubmitOptions(site.profile(), resources);
  }

  static SubmitPlan of(
      Site site, Schedd schedd, Submission submission, List<Dependency> dependencies) {
    if (submission.resources().nodes() > 1) {
      throw new RefusedException(
          ("HTCondor gives a job one node, and this asks for %d: several need its parallel"
                  + " universe, which takes machines set aside for it. Ask for one node, or split"
                  + " the work into several jobs.")
              .formatted(submission.resources().nodes()));
    }
    return new JobPlan(site, schedd, submission, dependencies).plan();
  }

  private SubmitPlan plan() {
    Map<String, String> files = new LinkedHashMap<>();
    files.put("job.sub", submitFile(modelRequirement()).queue(size()));
    resources
        .gpuModel()
        .filter(model -> GpuModels.mapped(site.profile(), model).isEmpty())
        .ifPresent(model -> files.putAll(filesForMixedMachines(model)));
    files.put("job.sh", CondorScripts.JOB.text() + submission.body() + "\n");
    files.put("enter.sh", CondorScripts.ENTER.text());
    files.put("enqueue.sh", CondorScripts.ENQUEUE.text());
    if (isFactory()) {
      files.put("factory", "HTCondor makes these jobs a few at a time.\n");
    }
    if (!dependencies.isEmpty()) {
      files.putAll(DependencyJobPlan.files(site, schedd, submission, dependencies, options));
    }
    return new SubmitPlan(
        files,
        schedd.setting()
            + Sh.join(
                "bash", "enqueue.sh", site.workDir() + "/condor-shared.", schedd.eventLog(site)));
  }

  private int size() {
    return submission.arraySize().orElse(1);
  }

  private boolean isFactory() {
    return submission.maxParallel().orElse(size()) < size();
  }

  private Optional<String> modelRequirement() {
    return resources.gpuModel().map(model -> GpuModels.requirement(site.profile(), model));
  }

  /**
   * Only require_gpus picks among a machine's GPUs. But a job that has it matches no machine that
   * does not describe each GPU, as none does before 9.8, so enqueue.sh asks the pool which to use.
   */
  private Map<String, String> filesForMixedMachines(String model) {
    List<String> tests = new ArrayList<>(List.of(GpuModels.deviceTest(model)));
    options.value("require_gpus").ifPresent(tests::add);
    SubmitFile file =
        submitFile(Optional.empty()).set("require_gpus", ClassAdSyntax.joined("&&", tests));
    return Map.of(
        "job-mixed.sub",
        file.queue(size()),
        "mixed-machines",
        GpuModels.mixedMachineTest(model) + "\n");
  }

  private SubmitFile submitFile(Optional<String> modelRequirement) {
    String log = submission.arraySize().isPresent() ? "scheduler.$(Process).log" : "scheduler.log";
    SubmitFile file =
        new SubmitFile()
            .set("universe", "vanilla")
            .set("batch_name", submission.jobName())
            .set("+BerthName", ClassAdSyntax.string(submission.jobName()))
            .set("initialdir", submission.directory())
            .set("executable", "/bin/bash")
            .setWithMacros("arguments", "job.sh $(Cluster).$(Process)")
            .set("should_transfer_files", "NO")
            .set("transfer_executable", false)
            .setWithMacros("output", log)
            .setWithMacros("error", log)
            .set("log", CondorEventLog.OWN_LOG)
            .set("dagman_log", schedd.eventLog(site))
            .set("+DAGManNodesMask", ClassAdSyntax.string(CondorEventLog.WANTED_EVENTS));
    writeResources(file);
    writePlacement(file, modelRequirement);
    writePolicy(file);
    file.set("notification", "Never");
    submission
        .mail()
        .ifPresent(
            mail ->
                file.set("notification", mail.onlyOnFailure() ? "Error" : "Complete")
                    .set("notify_user", mail.address()));
    if (isFactory()) {
      file.set("max_materialize", submission.maxParallel().getAsInt());
    }
    options.writeTo(file);
    resources.time().ifPresent(limit -> writeTimeAttribute(file, limit));
    return file;
  }

  /** A job's own time limit wins over an attribute that the profile sets for all jobs. */
  private void writeTimeAttribute(SubmitFile file, Duration limit) {
    site.profile()
        .setting("condor.timeAttribute")
        .map(name -> SubmitOptions.checked(name.startsWith("+") ? name : "+" + name))
        .filter(key -> !options.isOfRequest(key))
        .ifPresent(key -> file.set(key, limit.plus(POOL_DELAY).toSeconds()));
  }

  private void writeResources(SubmitFile file) {
    file.set("request_cpus", resources.cpus().orElse(1));
    if (resources.gpus() > 0) {
      file.set("request_gpus", resources.gpus());
    }
    if (Stream.of("RequestMemory", "+RequestMemory").allMatch(it -> options.value(it).isEmpty())) {
      file.set("request_memory", memory());
    }
    resources.account().ifPresent(account -> file.set("accounting_group", account));
    resources.time().ifPresent(limit -> file.set("+BerthTimeLimit", limit.toSeconds()));
  }

  private String memory() {
    if (resources.memoryBytes().isPresent()) {
      return ((resources.memoryBytes().getAsLong() - 1) / MEBIBYTE + 1) + "M";
    }
    // HTCondor's own default is 128 MB. A static slot has a fixed size, and any will do.
    long usual =
        Math.max(
            (long) resources.cpus().orElse(1) * MEBIBYTES_PER_CPU,
            (long) resources.gpus() * MEBIBYTES_PER_GPU);
    // The request must fit the machine, and be at least the pool's default (see enqueue.sh).
    return ("ifThenElse(TARGET.SlotType =?= \"Static\", TARGET.Memory, max({(MY.BerthPoolMemory ?: 0),"
            + " min({%d, ((TARGET.TotalMemory * 3 / 4) ?: %1$d)})}))")
        .formatted(usual);
  }

  private void writePlacement(SubmitFile file, Optional<String> modelRequirement) {
    List<String> needs = new ArrayList<>(options.expressions("requirements"));
    modelRequirement.ifPresent(needs::add);
    resources.node().map(JobPlan::isMachine).ifPresent(needs::add);
    resources.constraint().ifPresent(needs::add);
    if (!dependencies.isEmpty()) {
      // Unlike a hold, this is not undone by condor_release, nor removed by a site's policy.
      file.set("+BerthWaiting", true);
      needs.add("MY.BerthWaiting =!= true");
    }
    needs.add(NO_SPARE_GPUS);
    file.set("requirements", ClassAdSyntax.joined("&&", needs));
    if (!options.expressions("rank").isEmpty()) {
      file.set("rank", ClassAdSyntax.joined("+", options.expressions("rank")));
    }
  }

  private static String isMachine(String node) {
    String name = node.contains(".") ? "TARGET.Machine" : "split(TARGET.Machine, \".\")[0]";
    return name + " == " + ClassAdSyntax.string(node);
  }

  private void writePolicy(SubmitFile file) {
    Map<String, String> reasonByTest = new LinkedHashMap<>();
    reasonByTest.put(CondorEndings.IS_HELD_FOR_GOOD, CondorEndings.REASON_AFTER_HOLD);
    resources
        .time()
        .map(limit -> limit.plus(BACKSTOP_DELAY).toSeconds())
        .ifPresent(
            seconds ->
                reasonByTest.put(
                    "JobStatus == 2 && time() - EnteredCurrentStatus > " + seconds,
                    ClassAdSyntax.string(CondorEndings.OVER_TIME)));
    if (submission.resume().isPresent()) {
      file.set("on_exit_remove", "ExitBySignal =!= true || ExitSignal =!= " + REQUEUE_SIGNAL);
    } else {
      // HTCondor reruns every job that it evicts, and this one would wait for a slot only to exit.
      reasonByTest.put(
          "JobStatus == 1 && NumJobStarts > 0", ClassAdSyntax.string(CondorEndings.NOT_RESUMABLE));
    }
    if (isFactory()) {
      reasonByTest.put(
          "eval(strcat(\"MY.BerthCancel\", ProcId))",
          ClassAdSyntax.string(CondorEndings.CANCELLED_UNMADE));
    }
    List<String> tests = new ArrayList<>();
    StringBuilder reason = new StringBuilder();
    reasonByTest.forEach(
        (test, text) -> {
          tests.add("(" + test + ") =?= true");
          reason.append("(").append(test).append(") =?= true ? ").append(text).append(" : ");
        });
    tests.addAll(options.expressions("periodic_remove"));
    file.set("periodic_remove", ClassAdSyntax.joined("||", tests));
    file.set("+PeriodicRemoveReason", reason + "undefined");
  }
}
