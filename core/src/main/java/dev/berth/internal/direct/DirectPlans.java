package dev.berth.internal.direct;

import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.internal.text.Quantities;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Dependency;
import dev.berth.spi.JobRef;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitPlan;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Writes the files of a submission. */
final class DirectPlans {
  static final String SCRIPT_OUT = "script.out";
  static final String SCRIPT_ERR = "script.err";

  private static final String PROLOGUE =
      Scripts.load("direct/job.sh").text().replaceFirst("# shellcheck.*\n", "");

  private DirectPlans() {}

  static SubmitPlan ofScript(Site site, String jobName, String directory, String text) {
    String body =
        "cd %s && exec bash %s >%s 2>%s\n"
            .formatted(
                Sh.quote(site.expand(".")),
                Sh.quote(directory + "/script.sh"),
                Sh.quote(directory + "/" + SCRIPT_OUT),
                Sh.quote(directory + "/" + SCRIPT_ERR));
    Submission submission =
        new Submission(
            jobName,
            directory,
            Resources.none(),
            OptionalInt.empty(),
            OptionalInt.empty(),
            false,
            Optional.empty(),
            Optional.empty(),
            List.of(),
            body);
    return of(site, submission, List.of(), Map.of("script.sh", text));
  }

  static SubmitPlan of(
      Site site,
      Submission submission,
      List<Dependency> dependencies,
      Map<String, String> extraFiles) {
    int nodes = submission.resources().nodes();
    if (nodes > 1) {
      throw new RefusedException(
          "Plain processes run on one machine, and this asks for %d nodes. Ask for one, or use a profile with a scheduler."
              .formatted(nodes));
    }
    Map<String, String> files = new LinkedHashMap<>(extraFiles);
    files.put("job.sh", jobScript(site, submission));
    files.put("request.sh", request(site, submission) + waitsFor(dependencies));
    files.put("direct.sh", QueueScript.SCRIPT.text());
    String notice = submission.mail().isPresent() ? "echo 'Plain processes send no mail.'; " : "";
    // Another process may start the job later, so the submitter's variables are saved with it.
    String submit = Sh.join("bash", "direct.sh", QueueScript.stateFolder(site), "submit");
    return new SubmitPlan(files, notice + "{ export -p; export -f; umask -p; } | " + submit);
  }

  private static String jobScript(Site site, Submission submission) {
    String noDevices = "The profile's direct.gpus stand for no devices, so nothing is measured.";
    return "#!/usr/bin/env bash\n"
        + assign("berth_array", submission.arraySize().isPresent() ? "yes" : "")
        + assign("berth_queue", QueueScript.stateFolder(site))
        + assign("export BERTH_CPUS", submission.resources().cpus().orElse(1))
        + assign(
            "berth_memory", Quantities.mebibytes(submission.resources().memoryBytes().orElse(0)))
        + assign(
            "berth_no_devices", site.profile().setting("direct.gpus").isPresent() ? noDevices : "")
        + PROLOGUE
        + "\n"
        + submission.body();
  }

  private static String request(Site site, Submission submission) {
    Resources resources = submission.resources();
    int size = submission.arraySize().orElse(1);
    OptionalInt cpuLimit = site.profile().settingInt("direct.cpus");
    return assign("name", submission.jobName())
        + assign("array", submission.arraySize().isPresent() ? 1 : 0)
        + assign("size", size)
        + assign("parallel", submission.maxParallel().orElse(size))
        + assign("interactive", submission.interactive() ? 1 : 0)
        + assign("resumable", submission.resume().isPresent() ? 1 : 0)
        + assign("cpus", resources.cpus().orElse(1))
        + assign("cpu_limit", cpuLimit.isPresent() ? cpuLimit.getAsInt() : "")
        + assign("gpu_count", site.profile().setting("direct.gpus").orElse(""))
        + assign("gpus", resources.gpus())
        + assign("model", resources.gpuModel().orElse(""))
        + assign("node", resources.node().orElse(""))
        + assign("seconds", resources.time().map(Duration::toSeconds).orElse(0L));
  }

  private static String waitsFor(List<Dependency> dependencies) {
    StringBuilder after = new StringBuilder();
    StringBuilder afterEnd = new StringBuilder();
    for (Dependency dependency : dependencies) {
      for (JobRef job : dependency.jobs()) {
        String index = Integer.toString(job.index());
        String words = Sh.join(job.jobDirectory(), job.submissionDirectory(), index);
        (dependency.mustSucceed() ? after : afterEnd).append(words).append('\n');
      }
    }
    // The queue of an earlier release, which its jobs still run, would start this one too early.
    String guard = afterEnd.isEmpty() ? "" : "declare -F have_ended >/dev/null || parallel=0\n";
    return "after=(%s)\nafter_end=(%s)\n%s".formatted(after, afterEnd, guard);
  }

  private static String assign(String variable, Object value) {
    return variable + "=" + Sh.quote(value.toString()) + "\n";
  }
}
