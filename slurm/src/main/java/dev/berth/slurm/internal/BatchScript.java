package dev.berth.slurm.internal;

import dev.berth.spi.Dependency;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Writes the job script and the sbatch command for a submission. */
final class BatchScript {
  static final String FILE = "job.sh";

  private static final String REQUEUE_FILE = "requeue.sh";
  private static final String QUERIES_FILE = "queries.sh";
  private static final String STEPS_FILE = "steps.sh";

  /** What a #SBATCH line reads exactly as written. Anything else goes on the command line. */
  private static final Pattern PLAIN = Pattern.compile("[\\w.,:@+=-]+");

  /**
   * These variables would change what kind of job this is, give it GPUs that it did not ask for, or
   * pass the memory of a job that submits it for its own.
   */
  private static final String NEVER_INHERITED =
      "SBATCH_{ARRAY_INX,WAIT,INPUT,ERROR,SIGNAL,REQUEUE,NO_REQUEUE,GRES} \"${!SBATCH_GPUS@}\" \"${!SLURM_MEM_PER_@}\"";

  /** An SBATCH_ variable overrides a #SBATCH line, so it is unset if the job sets that option. */
  private static final Map<String, String> DEFAULTS =
      new TreeMap<>(
          Map.of(
              "account", "SBATCH_ACCOUNT",
              "partition", "SBATCH_PARTITION",
              "qos", "SBATCH_QOS",
              "constraint", "SBATCH_CONSTRAINT",
              "time", "SBATCH_TIMELIMIT",
              "mem", "\"${!SBATCH_MEM_PER_@}\"",
              "mem-per-cpu", "\"${!SBATCH_MEM_PER_@}\"",
              "cpus-per-task", "SBATCH_CPUS_PER_GPU"));

  private final Submission submission;
  private final List<Dependency> dependencies;
  private final SbatchOptions request;
  private final Optional<String> modelLookUp;

  private BatchScript(Site site, Submission submission, List<Dependency> dependencies) {
    this.submission = submission;
    this.dependencies = dependencies;
    this.request = new SbatchOptions(site.profile(), submission, submission.resources().gpuModel());
    this.modelLookUp = GpuModelLookup.lookUp(site.profile(), submission);
  }

  static SubmitPlan plan(Site site, Submission submission, List<Dependency> dependencies) {
    BatchScript batch = new BatchScript(site, submission, dependencies);
    Map<String, String> files = new LinkedHashMap<>();
    files.put(FILE, batch.script());
    files.put(QUERIES_FILE, SlurmScripts.QUERIES);
    files.put(STEPS_FILE, SlurmScripts.STEPS);
    batch.modelLookUp.ifPresent(lines -> files.put(GpuModelLookup.FILE, SlurmScripts.GPU_MODEL));
    submission.resume().ifPresent(resume -> files.put(REQUEUE_FILE, SlurmScripts.REQUEUE));
    return new SubmitPlan(files, batch.command());
  }

  private String script() {
    List<String> lines = new ArrayList<>(List.of("#!/bin/bash"));
    options(true).forEach(option -> lines.add("#SBATCH " + option));
    lines.add("");
    // Slurm may send the signal before the wrapper is ready for it.
    submission
        .resume()
        .filter(resume -> !resume.signal().equals("TERM"))
        .ifPresent(resume -> lines.add("trap : " + resume.signal()));
    boolean array = submission.arraySize().isPresent();
    lines.add(
        "berth_scheduler_id="
            + (array ? "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" : "$SLURM_JOB_ID"));
    lines.add(
        (request.has("clusters") ? "" : "[[ -z ${SBATCH_CLUSTERS-}${SLURM_CLUSTERS-} ]] || ")
            + "berth_scheduler_id+=\";$SLURM_CLUSTER_NAME\"");
    lines.add("berth_index=" + (array ? "$SLURM_ARRAY_TASK_ID" : "0"));
    // srun inherits neither --export=NONE's environment nor, in 22.05 and 23.02, --cpus-per-task.
    lines.add(
        "export BERTH_CPUS=$SLURM_CPUS_ON_NODE SLURM_EXPORT_ENV=ALL"
            + (request.own().containsKey("cpus-per-task")
                ? " SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK"
                : ""));
    lines.addAll(granted());
    lines.add("berth_step_program=srun berth_steps=" + path(STEPS_FILE));
    lines.add("berth_term_reaches_all=yes berth_lead=" + request.warningLead());
    lines.add("source " + path(QUERIES_FILE));
    lines.add(
        submission.resume().isPresent()
            ? "source " + path(REQUEUE_FILE)
            : "berth_requeue() { false; }");
    lines.addAll(new DependencyOption(dependencies).checks());
    lines.add(submission.body().stripTrailing());
    return String.join("\n", lines) + "\n";
  }

  private List<String> granted() {
    List<String> lines = new ArrayList<>();
    // Before 21.08 there is no SLURM_GPUS_ON_NODE, so count SLURM_JOB_GPUS.
    lines.add("berth_devices=(${SLURM_JOB_GPUS//,/ })");
    lines.add("berth_gpus=${SLURM_GPUS_ON_NODE:-${SLURM_JOB_GPUS:+${#berth_devices[@]}}}");
    lines.add("berth_nodes=$SLURM_JOB_NUM_NODES berth_tasks=${SLURM_TASKS_PER_NODE%%[(,]*}");
    lines.add(
        "berth_memory=${SLURM_MEM_PER_NODE:-$((SLURM_MEM_PER_CPU ? SLURM_MEM_PER_CPU * BERTH_CPUS : SLURM_MEM_PER_GPU * berth_gpus))}");
    if (!request.namesTasks()) {
      // Lightning takes a count of tasks to mean that srun has started its ranks, and starts none.
      lines.add("unset SLURM_NTASKS SLURM_NPROCS");
    }
    return lines;
  }

  private String path(String file) {
    return Sh.quote(submission.directory() + "/" + file);
  }

  private String command() {
    List<String> variables = new ArrayList<>(List.of(NEVER_INHERITED));
    DEFAULTS.keySet().stream()
        .filter(request::has)
        .map(DEFAULTS::get)
        .distinct()
        .forEach(variables::add);
    List<String> lines = new ArrayList<>(List.of("unset " + String.join(" ", variables)));
    // A program that submits from inside a job would pass that job's resources to this one's srun.
    lines.add("[[ -z ${SLURM_JOB_ID-} ]] || " + SrunCommands.UNSET_INHERITED);

    List<String> words = new ArrayList<>(List.of("sbatch", "--parsable"));
    words.add("--job-name=" + submission.jobName());
    words.add("--output=" + logPattern());
    words.add("--open-mode=append");
    words.add(submission.resume().isPresent() ? "--requeue" : "--no-requeue");
    submission.arraySize().ifPresent(size -> words.add("--array=0-" + (size - 1) + throttle()));
    if (!dependencies.isEmpty() || request.has("dependency")) {
      words.add("--kill-on-invalid-dep=yes");
    }
    words.addAll(options(false));
    Map<String, String> raw = new LinkedHashMap<>(request.raw());
    String dependency = "";
    if (!dependencies.isEmpty()) {
      lines.addAll(new DependencyOption(dependencies).lines(raw.getOrDefault("dependency", "")));
      raw.remove("dependency");
      dependency = " ${berth_after:+\"--dependency=$berth_after\"}";
    }
    raw.forEach((name, value) -> words.add(Flags.spell(name, value)));
    modelLookUp.ifPresent(lines::add);
    String model = modelLookUp.isPresent() ? " " + GpuModelLookup.OPTIONS : "";
    String signal = "";
    if (request.signalWithoutLead().isPresent()) {
      // A stored sweep keeps its own wrapper.sh, two folders up. An old one, which has no warn.sh,
      // would mistake an early --signal for a preemption, so it gets a signal time of 0.
      lines.add("berth_no_lead=" + Sh.quote(request.signalWithoutLead().get()));
      lines.add("[[ -e ../../wrapper.sh && ! -e ../../warn.sh ]] || berth_no_lead=");
      signal = " ${berth_no_lead:+\"$berth_no_lead\"}";
    }
    lines.add(Sh.join(words) + signal + dependency + model + " " + FILE);
    return String.join("\n", lines);
  }

  private List<String> options(boolean plain) {
    return request.own().entrySet().stream()
        .filter(option -> PLAIN.matcher(option.getValue()).matches() == plain)
        .map(option -> Flags.spell(option.getKey(), option.getValue()))
        .toList();
  }

  // Slurm reads a % in the path as a pattern, unless the path has a backslash.
  private String logPattern() {
    String directory = submission.directory();
    if (directory.contains("\\")) {
      return directory.replace("\\", "\\\\") + "/scheduler.log";
    }
    String name = submission.arraySize().isPresent() ? "/scheduler-%a.log" : "/scheduler.log";
    return directory.replace("%", "%%") + name;
  }

  private String throttle() {
    return submission.maxParallel().isPresent() ? "%" + submission.maxParallel().getAsInt() : "";
  }
}
