package dev.berth.testkit.contract;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Attempt;
import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.spi.Sh;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/**
 * What the contracts share: a fixture and a connection for each test, and gates that hold a job
 * back.
 */
@Tag("contract")
public abstract class Contract {
  /** The longest wait for anything. It allows for a busy machine. */
  protected static final Duration PATIENCE = Duration.ofMinutes(3);

  /** Enough for a small command. */
  protected static final Resources SMALL = cpu(1).time("5m");

  private final List<Cluster> connections = new CopyOnWriteArrayList<>();
  private @Nullable SchedulerFixture fixture;
  private @Nullable Cluster cluster;

  /** Makes a contract. */
  protected Contract() {}

  /** Makes the fixture for one test. */
  protected abstract SchedulerFixture newFixture();

  /** Returns this test's fixture. */
  protected final synchronized SchedulerFixture fixture() {
    if (fixture == null) {
      fixture = newFixture();
    }
    return fixture;
  }

  /** Returns this test's usual connection. */
  protected final synchronized Cluster cluster() {
    if (cluster == null) {
      cluster = connect(fixture().profile());
    }
    return cluster;
  }

  /** Opens a further connection that asks the scheduler often. It is closed after the test. */
  protected final Cluster connect(Profile profile) {
    Cluster opened =
        Cluster.connect(
            profile.with("queryInterval", "2s").with("fileGrace", "4s"), fixture().options());
    connections.add(opened);
    return opened;
  }

  /** Returns a time in which a job must get something done, stretched for a slow fixture. */
  final Duration enoughFor(int seconds) {
    return Duration.ofSeconds(seconds).multipliedBy(fixture().slowness());
  }

  /** Starts a wait of at most {@link #PATIENCE}. */
  protected static ConditionFactory await() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(700))
        .atMost(PATIENCE);
  }

  /** Returns the path of a file in the fixture's folder, quoted for bash. */
  protected final String file(String name) {
    return Sh.quote(fixture().folder() + "/" + name);
  }

  /** Returns the lines of a file in the fixture's folder; none if it is not there. */
  protected final List<String> lines(String name) {
    return fixture().exec("cat " + file(name) + " 2>/dev/null || true").lines().toList();
  }

  /** Returns bash that waits for {@link #open}. It gives up after ten minutes. */
  protected final String gate(String name) {
    // The glob lists the folder, which makes NFS drop its cached answer that the file is missing.
    return "until : %s*; [ -e %s ] || [ $SECONDS -gt 600 ]; do sleep 0.5 & wait $!; done"
        .formatted(file(""), file(name));
  }

  /** Lets the commands that wait at a {@link #gate} go on. */
  protected final void open(String name) {
    fixture().exec(": >" + file(name));
  }

  /** Waits until a job is in a state. It fails at once if the job ends in another. */
  protected static void awaitState(Job job, JobState state) {
    await().until(() -> job.state() == state || job.state().isFinal());
    assertEquals(state, job.state(), job::explain);
  }

  /** Waits until the start of a job's standard output holds some text. */
  protected static void awaitOutput(Job job, String text) {
    await().until(() -> job.state().isFinal() || output(job).contains(text));
    assertTrue(output(job).contains(text), () -> output(job) + job.explain());
  }

  /** Waits for a job's end, and checks the state. */
  protected static JobResult assertEnds(JobState state, Job job) {
    JobResult result = job.await(PATIENCE);
    assertEquals(state, result.state(), () -> result.reason() + "\n" + result.stderr());
    return result;
  }

  /** Checks that a text holds each of the parts. */
  protected static void assertMentions(@Nullable String text, String... parts) {
    for (String part : parts) {
      assertTrue(text != null && text.contains(part), () -> "No \"" + part + "\" in: " + text);
    }
  }

  /** Returns what ended each attempt. */
  protected static List<JobState> attemptStates(JobResult result) {
    return result.attempts().stream().map(Attempt::state).toList();
  }

  /** Waits until the scheduler has none of the user's jobs. */
  protected final void awaitEmptyQueue() {
    await().untilAsserted(() -> assertEquals(List.of(), fixture().queuedNames()));
  }

  private static String output(Job job) {
    return new String(job.stdoutLog().read(0, 1 << 16), UTF_8);
  }

  @AfterEach
  final synchronized void cleanUp() {
    if (fixture == null) {
      return;
    }
    try (SchedulerFixture used = fixture) {
      connections.forEach(Cluster::close);
      if (!used.queuedNames().isEmpty()) {
        try (Cluster last = Cluster.connect(used.profile(), used.options())) {
          last.jobs().forEach(Job::cancel);
          last.sweepIds().forEach(last::cancel);
        }
      }
    }
  }
}
