package dev.berth.integration.spi;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Reply;
import dev.berth.spi.Scheduler;
import dev.berth.spi.SchedulerKey;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.SubmitPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Drives the batch system in qsub.sh, with the required methods, a profile key and detection. */
class ToyScheduler implements Scheduler {
  private static final SchedulerKey<String> SPOOL =
      SchedulerKey.text("schedulers.toy.spool")
          .check(path -> path.matches("[/~$].*"), "an absolute path")
          .orElse("~/.toy-spool");

  private static final String JOB_SCRIPT =
      """
      berth_scheduler_id=$TOY_JOB_ID
      berth_index=0
      export BERTH_CPUS=%s
      berth_requeue() { return 1; }
      %s\
      """;

  @Override
  public String name() {
    return "toy";
  }

  @Override
  public List<SchedulerKey<?>> profileKeys() {
    return List.of(SPOOL);
  }

  @Override
  public Optional<String> telltaleCommand() {
    return Optional.of("qsub");
  }

  @Override
  public boolean detect(Shell shell) {
    return shell.run(Script.line("qsub --version")).stdout().startsWith(name() + " ");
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
  public SubmitPlan plan(Site site, Submission submission) {
    if (submission.resume().isPresent()
        || submission.resources().gpus() > 0
        || submission.resources().nodes() > 1) {
      throw new ClusterException("The toy scheduler has one node, no GPU and no requeue.");
    }
    String cpus = Integer.toString(submission.resources().cpus().orElse(1));
    List<String> arguments = new ArrayList<>(List.of(submission.jobName(), cpus, "job.sh"));
    submission.after().forEach(job -> arguments.add(job.schedulerId().orElseThrow()));
    return new SubmitPlan(
        Map.of("job.sh", JOB_SCRIPT.formatted(cpus, submission.body())),
        qsub(site, "submit", arguments));
  }

  @Override
  public SubmitOutcome readSubmitReply(Shell shell, Reply reply) {
    return switch (reply.exitCode()) {
      case 0 -> new SubmitOutcome.Accepted(reply.stdout().strip(), List.of());
      case 1 -> new SubmitOutcome.Refused(reply.complaint());
      default -> new SubmitOutcome.Unclear(reply.complaint());
    };
  }

  @Override
  public List<JobStatus> live(Shell shell, List<JobRef> known) {
    return list(shell).stream().filter(job -> !job.state().isFinal()).toList();
  }

  @Override
  public List<JobStatus> history(Shell shell, List<JobRef> jobs) {
    List<String> names = jobs.stream().map(JobRef::jobName).toList();
    return list(shell).stream()
        .filter(job -> job.state().isFinal() && names.contains(job.jobName()))
        .toList();
  }

  @Override
  public void cancel(Shell shell, List<String> schedulerIds) {
    run(shell, "cancel", schedulerIds);
  }

  @Override
  public void cancelNamed(Shell shell, List<String> jobNames) {
    run(shell, "cancel", jobNames);
  }

  @Override
  public String bridgeCommand(Site site, JobRef job, String node) {
    return "bash";
  }

  private static List<JobStatus> list(Shell shell) {
    return run(shell, "list", List.of()).lines().map(ToyScheduler::status).toList();
  }

  /** Reads "ID NAME STATE EXIT-CODE REASON". */
  private static JobStatus status(String line) {
    String[] words = (line + " ").split(" ", 5);
    OptionalInt exitCode =
        words[3].equals("-") ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(words[3]));
    return new JobStatus(
        words[1], 0, words[0], JobState.valueOf(words[2]), words[4].strip(), "", exitCode, false);
  }

  private static String run(Shell shell, String action, List<String> arguments) {
    return shell.run(Script.line(qsub(shell, action, arguments))).orThrow("qsub failed").stdout();
  }

  private static String qsub(Site site, String action, List<String> arguments) {
    String spool = site.expand(SPOOL.read(site.profile()).orElseThrow());
    return Sh.join("qsub", spool, action) + " " + Sh.join(arguments);
  }
}
