package dev.berth.internal.direct;

import static org.awaitility.Awaitility.await;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.SubmitPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** This machine with two CPUs and three stand-in GPUs, driven through the scheduler interface. */
final class Box implements AutoCloseable {
  /** Runs until the test makes the file "go" in the submission's folder. */
  static final String GATE = "until [ -e go ]; do sleep 0.1; done\n";

  final DirectScheduler direct = new DirectScheduler();
  final Host host;
  final Path root;
  private final boolean withoutProc;

  Box(Path root, boolean withoutProc, UnaryOperator<Profile> settings) throws IOException {
    this.root = root;
    this.withoutProc = withoutProc;
    Path smi = Files.createDirectories(root.resolve("bin")).resolve("nvidia-smi");
    Files.writeString(
        smi,
        """
        #!/bin/sh
        echo 'GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aaa0)'
        echo '  MIG 1g.5gb      Device  0: (UUID: MIG-ddd0)'
        echo 'GPU 1: NVIDIA GeForce RTX 3090 (UUID: GPU-bbb1)'
        echo 'GPU 2: NVIDIA A100-SXM4-40GB (UUID: GPU-ccc2)'
        """);
    smi.toFile().setExecutable(true);
    Profile profile =
        Profile.local()
            .workDir(root + "/it's work")
            .with("path", smi.getParent().toString())
            .with("direct.cpus", "2");
    host = Host.connect("box", settings.apply(profile), new LocalTransport(), List.of());
  }

  /** A submission being described. */
  final class Draft {
    private final Path folder = Files.createTempDirectory(root, "job ' ");
    private final String name = "job" + folder.getFileName().toString().replaceAll("\\D", "");
    private final String body;
    Resources resources = Resources.none();
    OptionalInt size = OptionalInt.empty();
    OptionalInt parallel = OptionalInt.empty();
    boolean interactive;
    boolean resumable;
    List<JobRef> after = List.of();

    private Draft(String body) throws IOException {
      this.body = body;
    }

    Draft with(Consumer<Draft> change) {
      change.accept(this);
      return this;
    }

    SubmitOutcome offer() throws IOException {
      Submission.Resume resume = new Submission.Resume("USR2", Duration.ofSeconds(1));
      return offer(
          direct.plan(
              host,
              new Submission(
                  name,
                  folder.toString(),
                  resources,
                  size,
                  parallel,
                  interactive,
                  Optional.of(resume).filter(unused -> resumable),
                  Optional.empty(),
                  after,
                  body)));
    }

    private SubmitOutcome offer(SubmitPlan plan) throws IOException {
      for (var file : plan.files().entrySet()) {
        String text = file.getValue();
        Files.writeString(
            folder.resolve(file.getKey()),
            withoutProc ? text.replace("proc=/proc", "proc=/absent") : text);
      }
      String line = "cd " + Sh.quote(folder.toString()) + "\n" + plan.command();
      return direct.readSubmitReply(host, host.run(Script.line(line)));
    }

    JobRef submit() throws IOException {
      return accepted(offer());
    }

    JobRef submitAsOwnScript() throws IOException {
      return accepted(offer(direct.planScript(host, name, folder.toString(), body)));
    }

    private JobRef accepted(SubmitOutcome outcome) {
      if (!(outcome instanceof SubmitOutcome.Accepted accepted)) {
        throw new AssertionError(outcome);
      }
      String place = folder.toString();
      return new JobRef(
          name, 0, Optional.of(accepted.schedulerId()), place, place, Instant.now(), resources);
    }
  }

  Draft job(String body) throws IOException {
    return new Draft(body);
  }

  List<JobStatus> live(JobRef job) {
    return direct.live(host, List.of()).stream()
        .filter(status -> status.jobName().equals(job.jobName()))
        .toList();
  }

  List<JobStatus> history(JobRef job) {
    return direct.history(host, List.of(job));
  }

  JobState state(JobRef job) {
    return live(job).get(0).state();
  }

  JobStatus ending(JobRef job) {
    eventually(() -> live(job).isEmpty());
    List<JobStatus> attempts = history(job);
    return attempts.get(attempts.size() - 1);
  }

  void cancel(JobRef job) {
    direct.cancel(host, List.of(job.schedulerId().orElseThrow()));
  }

  static Path file(JobRef job, String name) {
    return Path.of(job.submissionDirectory(), name);
  }

  static void open(JobRef job) throws IOException {
    Files.createFile(file(job, "go"));
  }

  /** Waits for a whole line in a file of the job's, without asking the scheduler. */
  static String read(JobRef job, String name) throws IOException {
    Path file = file(job, name);
    eventually(() -> Files.exists(file) && Files.readString(file).endsWith("\n"));
    return Files.readString(file).strip();
  }

  static void eventually(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(90)).until(condition);
  }

  @Override
  public void close() {
    if (withoutProc) {
      // The scheduler's own calls would use /proc, and take a lock held by way of ps for a dead
      // one.
      Path state = Path.of(QueueScript.stateFolder(host));
      eventually(
          () ->
              state.resolve("running").toFile().list().length == 0
                  && Files.exists(state.resolve("lock/free")));
    } else {
      direct.cancelAll(host);
      eventually(() -> direct.live(host, List.of()).isEmpty());
    }
    host.link().close(new ClusterException("The test is over."));
  }
}
