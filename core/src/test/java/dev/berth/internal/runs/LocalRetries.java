package dev.berth.internal.runs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.Profile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of stored specs and retries share. */
abstract class LocalRetries {
  static final Duration PATIENCE = Duration.ofMinutes(3);

  final List<String> notices = new CopyOnWriteArrayList<>();
  Path folder = Path.of("");
  private final List<Cluster> connections = new CopyOnWriteArrayList<>();

  @BeforeEach
  void takeFolder(@TempDir Path temporary) {
    folder = temporary;
  }

  @AfterEach
  void close() {
    connections.forEach(Cluster::close);
  }

  Profile profile() {
    return Profile.local().workDir(folder + "/it's work").with("direct.cpus", "4");
  }

  Path runFolder(String id) {
    return folder.resolve("it's work/runs/" + id);
  }

  Cluster connect() {
    return connect(profile());
  }

  Cluster connect(Profile profile) {
    ConnectOptions options = ConnectOptions.defaults().progress(it -> notices.add(it.message()));
    Cluster cluster = Cluster.connect(profile, options);
    connections.add(cluster);
    return cluster;
  }

  /** Returns a line that waits until the test makes the file {@code go}. */
  String gate() {
    return "until [ -e '" + folder + "/go' ] || [ $SECONDS -gt 300 ]; do sleep 0.2; done";
  }

  /** Returns the job's output. */
  static String assertEnds(JobState state, Job job) {
    JobResult result = job.await(PATIENCE);
    assertEquals(state, result.state(), () -> result.reason() + "\n" + result.stderr());
    return result.stdout();
  }

  static void assertFails(Class<? extends Exception> type, Executable call, String... words) {
    String message = String.valueOf(assertThrows(type, call).getMessage());
    for (String word : words) {
      assertTrue(message.contains(word), () -> word + " in: " + message);
    }
  }
}
