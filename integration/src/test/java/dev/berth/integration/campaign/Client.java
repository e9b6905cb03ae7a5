package dev.berth.integration.campaign;

import static dev.berth.Berth.cpu;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Result;
import dev.berth.SweepSpec;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * A user's program, which may be killed at any moment and then carries on from its own files. It
 * tries again only when told of a full disk: any other error that reaches it fails the campaign.
 */
record Client(Cluster cluster, Path ledger, long seed) {
  private static final int WORKERS = 16;
  private static final int PACKED_WORKERS = 2;
  private static final int COMMANDS_PER_ALLOCATION = 40;
  private static final String COMMAND =
      "echo first >&2; sleep 0.5; exec > >(tee -a runs/commands /dev/stderr); echo %s";

  static Profile profile(Path sshConfig, String scheduler) {
    return Profile.ssh("cluster")
        .sshConfig(sshConfig)
        .scheduler(scheduler)
        .workDir("/small/" + scheduler)
        .idleTimeout(Duration.ofSeconds(20))
        .with("queryInterval", "10s");
  }

  /** Takes an ssh_config, the scheduler, the ledger's folder, the seed and the number of jobs. */
  public static void main(String[] args) {
    Profile profile = profile(Path.of(args[0]), args[1]);
    try {
      new Client(Cluster.connect(profile), Path.of(args[2]), Long.parseLong(args[3]))
          .work(Integer.parseInt(args[4]));
      // The allocation that is open now is left for the JVM's exit to release.
      System.exit(0);
    } catch (Exception e) {
      e.printStackTrace(System.out);
      System.exit(1);
    }
  }

  private void work(int jobs) throws Exception {
    Files.createFile(ledger.resolve("connected"));
    AtomicInteger next = new AtomicInteger();
    List<Callable<Boolean>> tasks =
        new ArrayList<>(
            List.of(this::useAllocations, () -> seePacked(jobs), () -> cancelPacked(jobs)));
    for (int worker = 0; worker < WORKERS; worker++) {
      tasks.add(
          () -> {
            for (int job; (job = next.getAndIncrement()) < jobs; ) {
              awaitWave(job, jobs);
              see(job);
            }
            return true;
          });
    }
    var finished = new ExecutorCompletionService<Boolean>(Executors.newCachedThreadPool());
    for (Callable<Boolean> task : tasks) {
      var unused = finished.submit(task);
    }
    for (int task = 1; task < tasks.size(); task++) {
      finished.take().get();
    }
  }

  /**
   * Jobs start in waves, one just ahead of each kind of fault, so that a short run meets them all.
   */
  private void awaitWave(int job, int jobs) throws InterruptedException {
    while (!Files.exists(ledger.resolve("wave-" + wave(job, jobs)))) {
      Thread.sleep(100 + 50L * (job % WORKERS));
    }
  }

  private static int wave(int job, int jobs) {
    int faults = Campaign.Fault.values().length;
    return job == jobs - 1 ? faults : job * faults / jobs;
  }

  static int mostPointsAtOnce(int jobs) {
    return PACKED_WORKERS * cpusOfAWorker(jobs);
  }

  private static int cpusOfAWorker(int jobs) {
    return 2 + jobs / 100;
  }

  /** Submits as many points as there are jobs, numbered after those. */
  private List<Job> packedPoints(int jobs) throws Exception {
    // The sweep may have been pruned, and its key would then start another.
    if (isSeen(2 * jobs - 1)) {
      return List.of();
    }
    SweepSpec spec =
        SweepSpec.of(
                Grid.of("n", IntStream.range(jobs, 2 * jobs).boxed().toList()),
                p ->
                    Role.ofPoint(seed, p.getInt("n"), jobs)
                        .point(p.getInt("n"), wave(p.getInt("n") - jobs, jobs)))
            .packed(cpu(cpusOfAWorker(jobs)).time("2h"), PACKED_WORKERS)
            .key("packed");
    return onceThereIsSpace(() -> cluster.submit(spec)).jobs();
  }

  private boolean seePacked(int jobs) throws Exception {
    List<Job> points = packedPoints(jobs);
    for (int i = 0; i < points.size(); i++) {
      if (!isSeen(jobs + i)) {
        record(jobs + i, points.get(i));
      }
    }
    return true;
  }

  /**
   * Cancels every other such point once it runs, and the rest as they are. Workers take like points
   * first, so this cannot wait for {@link #seePacked}, which goes by number.
   */
  private boolean cancelPacked(int jobs) throws Exception {
    List<Job> points = packedPoints(jobs);
    for (int i = 0; i < points.size(); i++) {
      Job point = points.get(i);
      if (Role.ofPoint(seed, jobs + i, jobs) == Role.IS_CANCELLED) {
        while (i % 2 == 0 && point.state() == JobState.PENDING) {
          Thread.sleep(200);
        }
        onceThereIsSpace(Executors.callable(point::cancel));
      }
    }
    return true;
  }

  private boolean isSeen(int number) {
    return Files.exists(ledger.resolve(number + ".result"));
  }

  private void see(int number) throws Exception {
    if (isSeen(number)) {
      return;
    }
    Role role = Role.of(seed, number);
    Job job = onceThereIsSpace(() -> cluster.submit(role.spec(number)));
    if (role == Role.IS_CANCELLED) {
      job.cancel();
    }
    record(number, job);
  }

  private void record(int number, Job job) throws Exception {
    Path log = ledger.resolve(number + ".log");
    try (OutputStream copy = Files.newOutputStream(log, CREATE, APPEND);
        InputStream rest = job.stdoutLog().open(Files.size(log))) {
      rest.transferTo(copy);
    }
    JobResult result = job.await();
    String text =
        String.join(
            " ",
            job.id(),
            result.state().name(),
            "" + result.exitCode().orElse(-1),
            "" + result.attempts().size(),
            result.truncated() ? "incomplete" : "whole",
            result.reason());
    Files.writeString(ledger.resolve(number + ".stdout"), result.stdout());
    Files.writeString(ledger.resolve(number + ".stderr"), result.stderr());
    Files.move(
        Files.writeString(ledger.resolve(number + ".draft"), text),
        ledger.resolve(number + ".result"),
        StandardCopyOption.ATOMIC_MOVE);
  }

  private static <T> T onceThereIsSpace(Callable<T> call) throws Exception {
    for (int tries = 1; ; tries++) {
      try {
        return call.call();
      } catch (ClusterException e) {
        if (tries == 60 || !Audit.blamesAFullDisk(e.getMessage())) {
          throw e;
        }
        Thread.sleep(1000);
      }
    }
  }

  private boolean useAllocations() throws Exception {
    while (true) {
      try (Allocation node = onceThereIsSpace(() -> cluster.allocate(cpu(1)))) {
        for (int i = 0; i < COMMANDS_PER_ALLOCATION; i++) {
          String token = UUID.randomUUID().toString();
          Result result = node.run(COMMAND.formatted(token)).orThrow();
          String heard = result.stdout();
          Files.writeString(
              ledger.resolve("commands"),
              heard.equals(token + "\n") && result.stderr().equals("first\n" + heard)
                  ? heard
                  : "wrong\n",
              CREATE,
              APPEND);
        }
      } catch (JobException e) {
        // A long outage looks like idleness from the node.
        if (!e.getMessage().matches("(?s).*(was preempted|was idle).*")) {
          throw e;
        }
      }
    }
  }
}
