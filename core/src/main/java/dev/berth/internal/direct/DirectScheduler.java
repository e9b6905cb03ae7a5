package dev.berth.internal.direct;

import static java.util.stream.Collectors.joining;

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
import dev.berth.spi.ScriptJob;
import dev.berth.spi.Sh;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.SubmitPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs jobs as plain processes on one machine, queued by its free CPUs and GPUs. */
public final class DirectScheduler implements Scheduler {
  private static final Pattern QUEUED = Pattern.compile("(?m)^queued (\\d+)$");
  private static final Pattern JOB_ID = Pattern.compile("[1-9]\\d{0,8}(_(0|[1-9]\\d{0,8}))?");
  private static final Pattern CPU_TIME = Pattern.compile("(\\d+)m(\\d+)\\.(\\d{3})s");
  private static final int JOBS_NAMED = 3;

  @Override
  public String name() {
    return "direct";
  }

  @Override
  public Optional<String> telltaleCommand() {
    return Optional.empty();
  }

  @Override
  public boolean queuePerHost() {
    return true;
  }

  @Override
  public boolean cheapToQuery() {
    return true;
  }

  @Override
  public boolean enforces(Duration timeLimit) {
    return false;
  }

  @Override
  public int maxArraySize(Shell shell) {
    return 100_000;
  }

  @Override
  public SubmitPlan plan(Site site, Submission submission) {
    return planAfter(site, submission, Dependency.of(submission));
  }

  @Override
  public SubmitPlan planAfter(Site site, Submission submission, List<Dependency> dependencies) {
    return DirectPlans.of(site, submission, dependencies, Map.of());
  }

  @Override
  public SubmitPlan planScript(Site site, String jobName, String directory, String text) {
    return DirectPlans.ofScript(site, jobName, directory, text);
  }

  @Override
  public SubmitOutcome readSubmitReply(Shell shell, Reply reply) {
    Matcher queued = QUEUED.matcher(reply.stdout());
    if (queued.find()) {
      List<String> notices = reply.stdout().substring(0, queued.start()).lines().toList();
      return new SubmitOutcome.Accepted(queued.group(1), notices);
    }
    boolean killed = reply.exitCode() > 128;
    return killed
        ? new SubmitOutcome.Unclear(reply.complaint())
        : new SubmitOutcome.Refused(reply.complaint());
  }

  @Override
  public String arrayJobId(String arrayId, int index) {
    return DirectJob.id(arrayId, true, index);
  }

  @Override
  public List<ScriptJob> scriptJobs(Shell shell, JobRef submission) {
    String folder = submission.submissionDirectory() + "/";
    String stdout = folder + DirectPlans.SCRIPT_OUT;
    String stderr = folder + DirectPlans.SCRIPT_ERR;
    return submission.schedulerId().stream()
        .map(id -> new ScriptJob(0, id, stdout, stderr))
        .toList();
  }

  @Override
  public List<JobStatus> live(Shell shell, List<JobRef> known) {
    return DirectJob.list(shell).stream().map(job -> job.status(shell.machine())).toList();
  }

  @Override
  public List<JobStatus> history(Shell shell, List<JobRef> jobs) {
    Set<String> places = new LinkedHashSet<>();
    for (JobRef job : jobs) {
      String index = job.schedulerId().isPresent() ? Integer.toString(job.index()) : "all";
      places.add(job.submissionDirectory() + "/" + index);
    }
    return QueueScript.run(shell, "history", List.copyOf(places)).stream()
        .map(line -> ending(line, shell.machine()))
        .toList();
  }

  /** Reads "ID NAME ARRAY INDEX STATE CODE REASON". */
  private static JobStatus ending(String line, String machine) {
    String[] words = (line + " ").split(" ", 7);
    int index = Integer.parseInt(words[3]);
    JobState state = JobState.valueOf(words[4]);
    boolean exited = !words[5].equals("-");
    return new JobStatus(
        words[1],
        index,
        DirectJob.id(words[0], words[2].equals("1"), index),
        state,
        words[6].strip(),
        exited || state != JobState.CANCELLED ? machine : "",
        exited ? OptionalInt.of(Integer.parseInt(words[5])) : OptionalInt.empty(),
        false);
  }

  @Override
  public void cancel(Shell shell, List<String> schedulerIds) {
    for (String id : schedulerIds) {
      if (!JOB_ID.matcher(id).matches()) {
        throw new IllegalArgumentException("\"" + id + "\" is not a job's id, such as 7 or 7_0.");
      }
    }
    cancel(shell, "ids", schedulerIds);
  }

  private static void cancel(Shell shell, String kind, List<String> which) {
    List<String> arguments = new ArrayList<>(List.of(kind));
    arguments.addAll(which);
    QueueScript.run(shell, "cancel", arguments);
  }

  @Override
  public void cancelNamed(Shell shell, List<String> jobNames) {
    cancel(shell, "names", jobNames);
  }

  @Override
  public void cancelAll(Shell shell) {
    cancel(shell, "all", List.of());
  }

  @Override
  public void awaitRecords(Shell shell, List<String> schedulerIds) {
    QueueScript.run(shell, "settle", schedulerIds);
  }

  @Override
  public void release(Shell shell, JobRef job) {
    // Plain processes are never held.
  }

  @Override
  public Explanation explain(Shell shell, JobRef job) {
    List<DirectJob> queue = DirectJob.list(shell);
    String text =
        find(queue, job)
            .map(found -> explain(found, queue, shell.machine()))
            .orElse("It is no longer in the queue.");
    return new Explanation(text, false);
  }

  private static String explain(DirectJob job, List<DirectJob> queue, String machine) {
    if (job.running()) {
      return "It is running on " + machine + ".";
    }
    boolean forGpus = job.request().obstacle().equals("gpus");
    if (!forGpus && !job.request().obstacle().equals("cpus")) {
      return "It is " + job.reason() + ".";
    }
    List<DirectJob> holders =
        queue.stream()
            .filter(other -> other.running() && (!forGpus || !other.devices().isEmpty()))
            .toList();
    String names =
        holders.stream()
            .limit(JOBS_NAMED)
            .map(other -> other.id() + " (" + other.request().name() + ")")
            .collect(joining(", "));
    if (holders.size() > JOBS_NAMED) {
      names += " and " + (holders.size() - JOBS_NAMED) + " more";
    }
    int needed = forGpus ? job.request().gpus() : job.request().cpus();
    return "It is %s on %s: it needs %s, and your own jobs hold them: %s. It starts when they end or you cancel them."
        .formatted(job.reason(), machine, needed, names);
  }

  private static Optional<DirectJob> find(List<DirectJob> queue, JobRef job) {
    return queue.stream()
        .filter(
            other -> other.request().name().equals(job.jobName()) && other.index() == job.index())
        .findFirst();
  }

  @Override
  public Consumption consumption(Shell shell, JobRef job) {
    Optional<DirectJob> running = find(DirectJob.list(shell), job).filter(DirectJob::running);
    if (running.isPresent()) {
      return new Consumption(
          running.map(DirectJob::elapsed), Optional.empty(), OptionalLong.empty());
    }
    List<String> lines =
        QueueScript.run(
            shell, "usage", List.of(job.submissionDirectory(), Integer.toString(job.index())));
    if (lines.isEmpty()) {
      return Consumption.UNKNOWN;
    }
    Duration cpu = Duration.ZERO;
    for (Matcher time = CPU_TIME.matcher(lines.get(1)); time.find(); ) {
      cpu =
          cpu.plusMinutes(Long.parseLong(time.group(1)))
              .plusSeconds(Long.parseLong(time.group(2)))
              .plusMillis(Long.parseLong(time.group(3)));
    }
    Duration elapsed = Duration.ofSeconds(Long.parseLong(lines.get(0)));
    return new Consumption(Optional.of(elapsed), Optional.of(cpu), OptionalLong.empty());
  }

  @Override
  public String bridgeCommand(Site site, JobRef job, String node) {
    return "bash";
  }

  @Override
  public String shellCommand(Site site, JobRef job, String node) {
    String script = job.submissionDirectory() + "/direct.sh";
    return Sh.join(
        "bash", script, QueueScript.stateFolder(site), "shell", job.submissionDirectory());
  }

  @Override
  public List<NodeRow> availability(Shell shell) {
    return List.of(MachineFacts.survey(shell));
  }

  @Override
  public List<QueueRow> queue(Shell shell, boolean everyone) {
    return DirectJob.list(shell).stream()
        .map(job -> job.row(shell.machine(), shell.user()))
        .toList();
  }

  @Override
  public List<CheckRow> diagnose(Shell shell) {
    try {
      return MachineFacts.read(shell).checks();
    } catch (ClusterException e) {
      return List.of(
          CheckRow.failed(
              "direct", String.valueOf(e.getMessage()), "Check that bash works there."));
    }
  }
}
