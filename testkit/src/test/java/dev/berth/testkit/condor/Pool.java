package dev.berth.testkit.condor;

import static java.util.stream.Collectors.toMap;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.condor.CondorScheduler;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.ssh.SshTransports;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.SubmitPlan;
import dev.berth.testkit.Login;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/**
 * Drives the scheduler on a real pool with no engine, and so with job bodies of a test's choice.
 */
final class Pool implements AutoCloseable {
  static final Scheduler CONDOR = new CondorScheduler();
  static final String ODD_FOLDER = "a $(b) \"c' é#";

  final Host shell;

  Pool(Login login) {
    Profile profile = login.condor().workDir("~/" + ODD_FOLDER);
    shell =
        Host.connect(
            Login.ALIAS,
            profile,
            SshTransports.create(profile, Login.ALIAS, prompt -> ""),
            List.of());
  }

  static ConditionFactory eventually() {
    return await().pollInterval(Duration.ofSeconds(1)).atMost(Duration.ofMinutes(2));
  }

  JobRef submit(Resources resources, String body) {
    return submit(resources, body, 1, 1, List.of()).get(0);
  }

  List<JobRef> submit(
      Resources resources, String body, int size, int maxParallel, List<JobRef> after) {
    String name = "test." + UUID.randomUUID();
    String folder = shell.workDir() + "/" + name;
    SubmitPlan plan =
        CONDOR.plan(
            shell,
            new Submission(
                name,
                folder,
                resources,
                OptionalInt.of(size),
                OptionalInt.of(maxParallel),
                false,
                Optional.empty(),
                Optional.empty(),
                after,
                body));
    StringBuilder script = new StringBuilder("mkdir -p %s && cd %<s\n".formatted(Sh.quote(folder)));
    plan.files()
        .forEach((file, text) -> script.append(Sh.join("printf", "%s", text) + " >" + file + "\n"));
    SubmitOutcome outcome =
        CONDOR.readSubmitReply(shell, shell.run(Script.line(script + plan.command())));
    String id =
        assertInstanceOf(SubmitOutcome.Accepted.class, outcome, outcome.toString()).schedulerId();
    return IntStream.range(0, size)
        .mapToObj(
            index ->
                new JobRef(
                    name,
                    index,
                    Optional.of(CONDOR.arrayJobId(id, index)),
                    folder,
                    folder,
                    Instant.now(),
                    resources))
        .toList();
  }

  /** Runs a line in a job's folder. */
  String run(JobRef job, String line) {
    String there = "cd " + Sh.quote(job.submissionDirectory()) + " && " + line;
    return shell.run(Script.line(there)).orThrow(line).stdout();
  }

  /** Returns the job's latest status in its own event log. */
  JobStatus logged(JobRef job) {
    List<JobStatus> history = CONDOR.history(shell, List.of(job));
    return history.get(history.size() - 1);
  }

  JobStatus awaitState(JobRef job, JobState state) {
    JobStatus status =
        eventually().until(() -> logged(job), it -> it.state() == state || it.state().isFinal());
    assertEquals(state, status.state(), status.toString());
    return status;
  }

  Map<Integer, JobState> live(List<JobRef> jobs) {
    return CONDOR.live(shell, jobs).stream()
        .filter(status -> status.jobName().equals(jobs.get(0).jobName()))
        .collect(toMap(JobStatus::index, JobStatus::state));
  }

  void cancel(List<JobRef> jobs) {
    CONDOR.cancel(shell, jobs.stream().map(job -> job.schedulerId().orElseThrow()).toList());
  }

  void awaitEmptyQueue() {
    Script jobs = Script.line("condor_q -af ClusterId && condor_q -factory -af ClusterId");
    eventually()
        .untilAsserted(() -> assertEquals("", shell.run(jobs).orThrow("condor_q").stdout()));
  }

  @Override
  public void close() {
    try {
      CONDOR.cancelAll(shell);
    } finally {
      shell.link().close(new ClusterException("The test is over."));
    }
  }
}
