package dev.berth.slurm.internal;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.spi.CheckRow;
import dev.berth.spi.Consumption;
import dev.berth.spi.Dependency;
import dev.berth.spi.Explanation;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.NodeRow;
import dev.berth.spi.QueueRow;
import dev.berth.spi.Reply;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Script;
import dev.berth.spi.ScriptJob;
import dev.berth.spi.Sh;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.SubmitPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Slurm 20.11 and later, through its command-line tools. */
public final class SlurmScheduler implements Scheduler {
  private static final Pattern ARRAY_TASKS = Pattern.compile("max_array_tasks=(\\d{1,9})");
  private static final Pattern ENDED =
      Pattern.compile("Invalid job id specified|already completing or completed");

  /** Makes the scheduler. {@code ServiceLoader} calls this. */
  public SlurmScheduler() {}

  @Override
  public String name() {
    return "slurm";
  }

  @Override
  public Optional<String> telltaleCommand() {
    return Optional.of("sbatch");
  }

  @Override
  public boolean queuePerHost() {
    return false;
  }

  @Override
  public boolean enforces(Duration timeLimit) {
    return timeLimit.toSecondsPart() == 0 && timeLimit.toNanosPart() == 0;
  }

  @Override
  public int maxArraySize(Shell shell) {
    ToolOutput site =
        new ToolOutput(SlurmTools.on(shell).run("show_config").orThrow("scontrol failed"));
    int size = SlurmValues.number(site.config("MaxArraySize").orElse(""), 0);
    Matcher tasks = ARRAY_TASKS.matcher(site.config("SchedulerParameters").orElse(""));
    return tasks.find() ? Math.min(size, Integer.parseInt(tasks.group(1))) : size;
  }

  @Override
  public SubmitPlan plan(Site site, Submission submission) {
    return planAfter(site, submission, Dependency.of(submission));
  }

  @Override
  public SubmitPlan planAfter(Site site, Submission submission, List<Dependency> dependencies) {
    return BatchScript.plan(site, submission, dependencies);
  }

  @Override
  public SubmitPlan planScript(Site site, String jobName, String directory, String text) {
    return planScript(site, jobName, directory, text, jobName);
  }

  @Override
  public SubmitPlan planScript(
      Site site, String jobName, String directory, String text, String fileName) {
    return new UserSbatchScript(site, jobName, directory, text, fileName, site.expand(".")).plan();
  }

  @Override
  public boolean limitsOwnJobs(String words) {
    return words.contains("AssocMaxSubmitJobLimit")
        || words.contains("QOSMaxSubmitJobPerUserLimit");
  }

  @Override
  public SubmitOutcome readSubmitReply(Shell shell, Reply reply) {
    return SbatchReply.read(shell, reply);
  }

  @Override
  public String arrayJobId(String arrayId, int index) {
    return JobId.parse(arrayId).task(index).toString();
  }

  @Override
  public List<ScriptJob> scriptJobs(Shell shell, JobRef submission) {
    String directory = submission.submissionDirectory();
    String read =
        "cd %s && cat %s && for file in %s %s; do [[ ! -e $file ]] || { printf '\\0' && cat $file; } || exit; done"
            .formatted(
                Sh.quote(directory),
                BatchScript.FILE,
                UserSbatchScript.NAME_FILE,
                UserSbatchScript.FOLDER_FILE);
    String[] parts =
        shell
            .run(Script.line(read))
            .orThrow("The submitted script cannot be read")
            .stdout()
            .split("\0", 3);
    String fileName = parts.length > 1 ? parts[1] : submission.jobName();
    String folder = parts.length > 2 ? parts[2] : shell.expand(".");
    return new UserSbatchScript(shell, submission.jobName(), directory, parts[0], fileName, folder)
        .jobs(idOf(submission).whole());
  }

  @Override
  public List<JobStatus> live(Shell shell, List<JobRef> known) {
    Set<String> ids =
        known.stream().flatMap(job -> job.schedulerId().stream()).collect(Collectors.toSet());
    // The default cluster is queried twice if a job also names it, so drop repeated lines.
    Map<String, JobStatus> statuses = new LinkedHashMap<>();
    for (SqueueLine job : jobs(SlurmTools.on(shell, known), "--me", "--array", "--states=all")) {
      for (JobStatus status : job.statuses()) {
        String key = status.jobName() + " " + job.id().job() + " " + status.index();
        if (ids.contains(status.schedulerId())) {
          statuses.put(key, status);
        } else if (!looksRefused(status)) {
          statuses.putIfAbsent(key, status);
        }
      }
    }
    return List.copyOf(statuses.values());
  }

  @Override
  public List<JobStatus> history(Shell shell, List<JobRef> jobs) {
    return Accounting.history(shell, jobs);
  }

  @Override
  public void cancel(Shell shell, List<String> schedulerIds) {
    // The jobs of one array go in one word, which is one call to the controller.
    Map<JobId, List<String>> tasks = new LinkedHashMap<>();
    for (String text : schedulerIds) {
      JobId id = JobId.parse(text);
      tasks.computeIfAbsent(id.whole(), whole -> new ArrayList<>()).add(id.tasks());
    }
    Map<String, List<String>> byCluster = new LinkedHashMap<>();
    tasks.forEach(
        (whole, indexes) -> {
          JobId id =
              indexes.contains("") ? whole : new JobId(whole.job(), String.join(",", indexes), "");
          byCluster.computeIfAbsent(whole.cluster(), cluster -> new ArrayList<>()).add(id.local());
        });
    byCluster.forEach(
        (cluster, ids) -> checkCancelled(SlurmTools.on(shell, cluster).run("cancel", ids)));
  }

  @Override
  public void cancelNamed(Shell shell, List<String> jobNames) {
    checkCancelled(SlurmTools.on(shell).run("cancel_named", jobNames));
  }

  @Override
  public void cancelAll(Shell shell) {
    checkCancelled(SlurmTools.on(shell).run("cancel", "--user=" + shell.user()));
  }

  @Override
  public void release(Shell shell, JobRef job) {
    SlurmTools.on(shell, List.of(job))
        .run("release", idOf(job).local())
        .orThrow("Slurm did not release job " + idOf(job));
  }

  @Override
  public Explanation explain(Shell shell, JobRef job) {
    Reply reply = SlurmTools.on(shell, List.of(job)).run("explain", SqueueLine.FORMAT);
    return SlurmExplainer.explain(new ToolOutput(reply.orThrow("squeue failed")), job);
  }

  @Override
  public Consumption consumption(Shell shell, JobRef job) {
    if (job.schedulerId().isEmpty()) {
      return Consumption.UNKNOWN;
    }
    // Any of the three tools may be unavailable, and what the others say still holds.
    Reply reply =
        SlurmTools.on(shell, List.of(job)).run("measure", idOf(job).local(), job.jobName());
    return Accounting.consumption(new ToolOutput(reply), job.jobName());
  }

  @Override
  public String bridgeCommand(Site site, JobRef job, String node) {
    return SrunCommands.bridge(job, node);
  }

  @Override
  public String shellCommand(Site site, JobRef job, String node) {
    return SrunCommands.shell(job, node);
  }

  @Override
  public List<NodeRow> availability(Shell shell) {
    return SinfoNodes.parse(
        new ToolOutput(SlurmTools.on(shell).run("list_nodes").orThrow("sinfo failed")));
  }

  // Everyone's arrays are listed without --array, or a large site's queue would take many
  // megabytes.
  @Override
  public List<QueueRow> queue(Shell shell, boolean everyone) {
    List<SqueueLine> jobs =
        everyone ? jobs(SlurmTools.on(shell)) : jobs(SlurmTools.on(shell), "--me", "--array");
    return jobs.stream().filter(job -> !job.state().isFinal()).map(SqueueLine::toRow).toList();
  }

  @Override
  public List<CheckRow> diagnose(Shell shell) {
    try {
      return SlurmDoctor.of(new ToolOutput(SlurmTools.on(shell).run("diagnose")), shell.profile());
    } catch (ClusterException noAnswer) {
      return List.of(
          CheckRow.failed("Slurm", String.valueOf(noAnswer.getMessage()), "Try again later."));
    }
  }

  static JobId idOf(JobRef job) {
    return JobId.parse(
        job.schedulerId()
            .orElseThrow(
                () ->
                    new ClusterException(
                        "Slurm's id for job "
                            + job.jobName()
                            + " is not known yet. Try again once it is queued.")));
  }

  /** Slurm keeps a failed job for some submissions that it refuses, which must not be adopted. */
  static boolean looksRefused(JobStatus status) {
    return status.state() == JobState.FAILED && status.node().isEmpty();
  }

  private static List<SqueueLine> jobs(SlurmTools tools, String... filters) {
    List<String> arguments = new ArrayList<>(List.of(filters));
    arguments.add(SqueueLine.FORMAT);
    return SqueueLine.parse(
        new ToolOutput(tools.run("list_jobs", arguments).orThrow("squeue failed")));
  }

  // scancel may exit 0 on an error, and 1 for a job that has already ended.
  private static void checkCancelled(Reply reply) {
    List<String> complaints =
        reply.stderr().lines().filter(line -> !ENDED.matcher(line).find()).toList();
    boolean unexplained = !reply.ok() && !ENDED.matcher(reply.stderr()).find();
    if (unexplained || complaints.stream().anyMatch(line -> line.contains("error:"))) {
      throw new ClusterException("scancel failed: " + reply.complaint());
    }
  }
}
