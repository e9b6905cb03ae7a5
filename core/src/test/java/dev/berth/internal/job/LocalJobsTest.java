package dev.berth.internal.job;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Batch jobs on this machine, where a test needs a JVM of its own or the files at hand. */
@Order(1)
class LocalJobsTest {
  private static final int LINE_BYTES = 100;

  private final Path work;

  LocalJobsTest(@TempDir Path work) {
    this.work = work;
  }

  @Test
  void streamsALogThatIsLargerThanTheHeap() throws Exception {
    long bytes = Long.getLong("logBytes", 100_000_000);

    String printed = java(System.getProperty("logHeap", "48m"), Streams.class, bytes);

    assertEquals(bytes / LINE_BYTES + " lines, " + bytes + " bytes, cut: true", printed);
  }

  @Test
  void aJobDoesNotInheritTheMemoryOfTheJobThatSubmitsIt() {
    Profile inJob =
        Profile.local().workDir(work.toString()).with("loginEnv.BERTH_MEMORY_MB", "4096");
    try (Cluster cluster = Cluster.connect(inJob)) {
      String line = "echo ${BERTH_MEMORY_MB-unset}";
      assertEquals("4096\n", cluster.login().run(line).stdout());
      assertEquals("unset\n", cluster.submit(Berth.cpu(1), line).await().stdout());
    }
  }

  @Test
  void aModulesNoticeReachesTheListener() {
    List<String> heard = new CopyOnWriteArrayList<>();
    ConnectOptions options =
        ConnectOptions.defaults().progress(news -> heard.add(news.kind() + " " + news));
    try (Cluster cluster = Cluster.connect(Profile.local().workDir(work.toString()), options)) {
      cluster.notice("java", "A runtime is on its way.");
    }
    assertEquals("NOTICE java: A runtime is on its way.", heard.get(heard.size() - 1));
  }

  @Test
  void leavesRunningAndWaitingJobsToGoOnAfterTheJvmHasExited() throws Exception {
    String second = java("64m", Submits.class, 0);
    Files.createFile(work.resolve("go"));

    try (Cluster cluster = Cluster.connect(profile(work.toString()))) {
      assertEquals("first\n", cluster.job(second).await().orThrow().stdout());
    }
  }

  @Test
  void warnsWithEachSignalThatMayBeChosen() {
    try (Cluster cluster = Cluster.connect(profile(work.toString()).with("direct.cpus", "8"))) {
      String line = "trap 'echo %1$s; exit 0' %1$s; for n in {1..99}; do sleep 1 & wait $!; done";
      List<String> signals = List.of("USR1", "USR2", "TERM", "INT", "HUP", "URG");
      List<Job> jobs =
          signals.stream()
              .map(
                  signal ->
                      JobSpec.of(cpu(1).time("60s"), line.formatted(signal))
                          .resumable(2)
                          .warningSignal(signal)
                          .warningTime(Duration.ofSeconds(55)))
              .map(cluster::submit)
              .toList();

      assertEquals(signals, jobs.stream().map(job -> job.await().stdout().strip()).toList());
    }
  }

  @Test
  void deletesARunWithReadOnlyFoldersAndNothingThatItLinksTo() throws IOException {
    Path kept = Files.writeString(Files.createDirectory(work.resolve("data")).resolve("kept"), "");
    try (Cluster cluster = Cluster.connect(profile(work.toString()))) {
      Job job =
          cluster.submit(
              cpu(1),
              "cd \"$BERTH_OUTPUT_DIR\"; mkdir -p a/b; ln -s ../../../../data a; chmod 500 a");
      assertEquals(JobState.SUCCEEDED, job.await().state());
      assertTrue(Files.exists(Path.of(job.outputDirectory(), "a/data/kept")));

      job.delete();

      assertFalse(Files.exists(Path.of(job.outputDirectory())));
      assertTrue(Files.exists(kept));
      try (Stream<Path> left = Files.list(work.resolve("runs"))) {
        assertEquals(List.of(), left.toList());
      }
    }
  }

  private static Profile profile(String work) {
    return Profile.local().workDir(work).with("direct.cpus", "1");
  }

  private String java(String heap, Class<?> program, long number) throws Exception {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-cp",
                System.getProperty("java.class.path"),
                program.getName(),
                work.toString(),
                Long.toString(number))
            .redirectError(work.resolve("errors").toFile())
            .start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), Files.readString(work.resolve("errors")));
    return printed.strip();
  }

  static final class Streams {
    public static void main(String[] arguments) throws IOException {
      try (Cluster cluster = Cluster.connect(profile(arguments[0]))) {
        Job job =
            cluster.submit(
                cpu(1), "yes " + "x".repeat(LINE_BYTES - 1) + " | head -c " + arguments[1]);
        AtomicLong lines = new AtomicLong();
        job.follow(line -> lines.incrementAndGet());
        try (InputStream log = job.stdoutLog().open(0)) {
          long bytes = log.transferTo(OutputStream.nullOutputStream());
          JobResult result = job.await();
          System.out.println(lines + " lines, " + bytes + " bytes, cut: " + result.truncated());
        }
      }
    }
  }

  static final class Submits {
    public static void main(String[] arguments) {
      Cluster cluster = Cluster.connect(profile(arguments[0]));
      String inWork = "cd \"$BERTH_OUTPUT_DIR/../../..\"; ";
      cluster.submit(
          cpu(1).time("2m"), inWork + "until [ -e go ]; do sleep 0.2; done; echo first >order");
      System.out.println(cluster.submit(cpu(1), inWork + "cat order").id());
    }
  }
}
