package dev.berth.slurm.internal;

import dev.berth.RefusedException;
import dev.berth.spi.Dependency;
import dev.berth.spi.JobRef;
import dev.berth.spi.Sh;
import java.util.ArrayList;
import java.util.List;

/** Writes the bash that puts the value of {@code --dependency} in {@code berth_after}. */
record DependencyOption(List<Dependency> dependencies) {
  /** With this many, the option is near the 128 KiB that Linux allows an argument. */
  private static final int MOST_IDS = 5000;

  /** Returns lines for the submit command, which add to a raw value. */
  List<String> lines(String raw) {
    List<String> lines = new ArrayList<>();
    for (Dependency dependency : dependencies) {
      List<JobRef> jobs = dependency.jobs();
      if (dependency.isWholeArray()) {
        lines.add(line(dependency, jobs, id(jobs.get(0)).whole()));
      } else {
        jobs.forEach(job -> lines.add(line(dependency, List.of(job), id(job))));
      }
    }
    if (lines.size() > MOST_IDS) {
      throw new RefusedException(
          "Slurm cannot be given %d jobs to wait for one by one; Berth allows 5,000. Wait for whole sweeps, with afterEnd(sweep) if points were retried."
              .formatted(lines.size()));
    }
    lines.add(0, "berth_after=" + Sh.quote(raw));
    return lines;
  }

  // Slurm refuses afterok on a job that it has forgotten, even one that succeeded.
  private static String line(Dependency dependency, List<JobRef> jobs, JobId id) {
    String add = "berth_after+=${berth_after:+,}";
    if (!dependency.mustSucceed()) {
      return add + "afterany:" + id.local();
    }
    return "for berth_file in %s; do [[ $(cat \"$berth_file\" 2>/dev/null) == SUCCEEDED* ]] || { %safterok:%s; break; }; done"
        .formatted(
            Sh.join(jobs.stream().map(job -> job.jobDirectory() + "/done").toList()),
            add,
            id.local());
  }

  /** Returns lines for the job script, which find what Slurm fails to enforce. */
  List<String> checks() {
    List<String> lines = new ArrayList<>();
    for (Dependency dependency : dependencies) {
      if (dependency.mustSucceed() && !dependency.isWholeArray()) {
        dependency.jobs().stream()
            .filter(job -> !id(job).tasks().isEmpty())
            .map(job -> Sh.join("berth_check_task", job.submissionDirectory(), job.jobDirectory()))
            .forEach(lines::add);
      }
    }
    if (!lines.isEmpty()) {
      lines.add(0, SlurmScripts.UNMET.stripTrailing());
    }
    return lines;
  }

  private static JobId id(JobRef job) {
    String unknown =
        "Job %s has no Slurm id yet, so no job can wait for it. Submit again once it is queued.";
    return JobId.parse(
        job.schedulerId()
            .orElseThrow(() -> new RefusedException(unknown.formatted(job.jobName()))));
  }
}
