package dev.berth.condor.internal;

import dev.berth.ClusterException;
import dev.berth.spi.CheckRow;
import dev.berth.spi.Consumption;
import dev.berth.spi.Dependency;
import dev.berth.spi.EventLog;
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
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * HTCondor, under the name {@code condor}. Berth finds it by itself when this module is present, so
 * programs have no need to name this class.
 */
public final class CondorScheduler implements Scheduler {
  static final String NAME = "condor";

  // Keeps the event log of one submission small enough to read in one reply.
  private static final int LARGEST_ARRAY = 5_000;
  private static final Pattern JOB_ID = Pattern.compile("\\d+(\\.\\d+)?");
  private static final Pattern ALREADY_GONE =
      Pattern.compile(
          "(?i)|Job \\S+ (not found|already (marked for removal|completed).*)"
              + "|Couldn't find/remove all jobs in cluster \\d+.*|.*no jobs in the queue.*");

  private final Schedd schedd;

  /** Makes the scheduler, which holds no state. */
  public CondorScheduler() {
    this(Schedd.CONFIGURED);
  }

  private CondorScheduler(Schedd schedd) {
    this.schedd = schedd;
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public Optional<String> telltaleCommand() {
    return Optional.of("condor_submit");
  }

  @Override
  public boolean queuePerHost() {
    return true;
  }

  @Override
  public Optional<String> currentQueue(Shell shell) {
    return Schedd.current(shell);
  }

  @Override
  public Scheduler forQueue(String queue) {
    return new CondorScheduler(new Schedd(Optional.of(queue)));
  }

  @Override
  public boolean limitsOwnJobs(String words) {
    return words.contains("MAX_JOBS_PER_OWNER");
  }

  @Override
  public boolean sharesRecords() {
    return true;
  }

  @Override
  public boolean queuesHopelessJobs() {
    return true;
  }

  // HTCondor looks at a job's policy about once a minute, and then only holds or removes it.
  @Override
  public boolean enforces(Duration timeLimit) {
    return false;
  }

  @Override
  public int maxArraySize(Shell shell) {
    String limits = "MAX_JOBS_PER_SUBMISSION MAX_JOBS_PER_OWNER MAX_JOBS_SUBMITTED";
    return shell
        .run(Script.line("condor_config_val " + limits))
        .stdout()
        .lines()
        .filter(line -> line.matches("[1-9]\\d{0,8}"))
        .mapToInt(Integer::parseInt)
        .reduce(LARGEST_ARRAY, Math::min);
  }

  @Override
  public SubmitPlan plan(Site site, Submission submission) {
    return planAfter(site, submission, Dependency.of(submission));
  }

  @Override
  public SubmitPlan planAfter(Site site, Submission submission, List<Dependency> dependencies) {
    return JobPlan.of(site, schedd, submission, dependencies);
  }

  @Override
  public SubmitPlan planScript(Site site, String jobName, String directory, String text) {
    return UserSubmitFiles.plan(site, schedd, jobName, directory, text);
  }

  @Override
  public SubmitOutcome readSubmitReply(Shell shell, Reply reply) {
    return CondorSubmitReply.read(reply);
  }

  @Override
  public String arrayJobId(String arrayId, int index) {
    return arrayId + "." + index;
  }

  @Override
  public String singleJobId(String acceptedId) {
    return arrayJobId(acceptedId, 0);
  }

  @Override
  public List<ScriptJob> scriptJobs(Shell shell, JobRef submission) {
    return UserSubmitFiles.jobs(schedd.through(shell), submission);
  }

  @Override
  public List<JobStatus> live(Shell shell, List<JobRef> known) {
    return CondorQueue.live(schedd.through(shell), known);
  }

  @Override
  public List<JobStatus> history(Shell shell, List<JobRef> jobs) {
    return CondorHistory.of(schedd.through(shell), jobs);
  }

  @Override
  public Optional<EventLog> eventLog() {
    return Optional.of(CondorEventLog.INSTANCE);
  }

  @Override
  public void cancel(Shell shell, List<String> schedulerIds) {
    for (String id : schedulerIds) {
      // condor_rm takes any other word for a user or an option, and removes all that it matches.
      if (!JOB_ID.matcher(id).matches()) {
        throw new IllegalArgumentException("\"" + id + "\" is not a job's id, such as 12 or 12.0.");
      }
    }
    if (!schedulerIds.isEmpty()) {
      remove(shell, CondorScripts.CANCEL.with(schedulerIds));
    }
  }

  @Override
  public void cancelNamed(Shell shell, List<String> jobNames) {
    if (!jobNames.isEmpty()) {
      String named = ClassAdSyntax.among("BerthName ?: BerthGateOf", jobNames);
      remove(
          shell, CondorScripts.REMOVE.with(ClassAdSyntax.ownedBy(shell.user()) + " && " + named));
    }
  }

  @Override
  public void cancelAll(Shell shell) {
    remove(shell, CondorScripts.REMOVE.with(ClassAdSyntax.ownedBy(shell.user())));
  }

  private void remove(Shell shell, Script script) {
    Reply reply = schedd.through(shell).run(script);
    if (reply.stderr().isBlank()
        || !reply.stderr().lines().allMatch(line -> ALREADY_GONE.matcher(line.strip()).matches())) {
      reply.orThrow("HTCondor could not remove the jobs");
    }
  }

  @Override
  public void release(Shell shell, JobRef job) {
    Reply reply = schedd.through(shell).run(Script.line(Sh.join("condor_release", id(job))));
    if (!reply.complaint().contains("not held")) {
      reply.orThrow("condor_release failed");
    }
  }

  @Override
  public Explanation explain(Shell shell, JobRef job) {
    return CondorExplainer.explain(schedd.through(shell), job);
  }

  @Override
  public Consumption consumption(Shell shell, JobRef job) {
    return CondorQueue.consumption(schedd.through(shell), job);
  }

  @Override
  public String bridgeCommand(Site site, JobRef job, String node) {
    return schedd.setting()
        + Sh.join("condor_ssh_to_job", "-ssh", "ssh -T", id(job), "exec bash enter.sh");
  }

  @Override
  public String shellCommand(Site site, JobRef job, String node) {
    return schedd.setting()
        + Sh.join("condor_ssh_to_job", "-ssh", "ssh -t", id(job), "exec bash enter.sh login");
  }

  private static String id(JobRef job) {
    return job.schedulerId()
        .orElseThrow(
            () -> new ClusterException("HTCondor has not confirmed " + job.jobName() + " yet."));
  }

  @Override
  public List<NodeRow> availability(Shell shell) {
    return PoolMachines.availability(shell);
  }

  @Override
  public List<QueueRow> queue(Shell shell, boolean everyone) {
    return CondorQueue.rows(schedd.through(shell), everyone);
  }

  @Override
  public List<CheckRow> diagnose(Shell shell) {
    return CondorDoctor.read(shell.run(CondorScripts.DIAGNOSE).stdout());
  }
}
