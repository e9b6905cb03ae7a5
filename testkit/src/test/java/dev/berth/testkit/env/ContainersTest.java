package dev.berth.testkit.env;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Execution;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Result;
import dev.berth.apptainer.Apptainer;
import dev.berth.env.Venv;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Unprivileged Apptainer. The login node runs no containers, as at many sites. */
@ClusterTest
class ContainersTest {
  private static final String ODD = "a=\"b=c\" x(y) $(echo no) `no` {\"k\": false} ' \\ &\né";
  private static final Apptainer SIF = Apptainer.image(Software.SIF);

  // The outer shell dies of the signal, and the inner one then still needs the image's files.
  private static final String CHECKPOINTING =
      """
      cd "$BERTH_CHECKPOINT_DIR"
      [ ! -e saved ] || exec cat saved
      bash -c 'trap warned=1 TERM USR2; : >~/running
        until [ "$warned" ]; do sleep 0.2; done
        trap "" TERM USR2; sleep 0.5; cat /etc/inside >saved'
      exit 1
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void aVenvInAPulledImageGetsTheJobsGpuAndVariables(String scheduler, TestCluster site)
      throws Exception {
    Login user = Software.newUser(site);
    user.exec(
        "printf '#!/bin/bash\\necho \"$*\" >>/home/%s/calls\\nexec apptainer \"$@\"' >logged; chmod +x logged"
            .formatted(user.user()));
    Environment env =
        Apptainer.image(Software.DOCKER)
            .buildOptions("--no-https")
            .contained()
            .bindReadOnly("/usr", "/usr")
            .bind(Software.WHEELS)
            .then(Venv.of("greeter").pipOptions("--no-index", "--find-links", Software.WHEELS));
    Command show =
        Command.shell(
                """
                greeter; cat /etc/inside
                printf '%s|' "$GREETING" "$TOKEN" "$OMP_NUM_THREADS" "${CUDA_VISIBLE_DEVICES:+gpu}"
                echo kept >"$BERTH_OUTPUT_DIR/file"
                """)
            .env("GREETING", ODD)
            .secretEnv("TOKEN", "hush" + ODD)
            .in(env);
    Profile profile =
        Software.profile(user, scheduler)
            .with("apptainer.command", "/home/" + user.user() + "/logged");
    String expected = "hello from the wheel\ntiny\n" + ODD + "|hush" + ODD + "|1|";
    try (Cluster cluster = Cluster.connect(profile)) {
      JobResult plain = cluster.submit(cpu(1).time("5m"), show).await();
      assertEquals(expected + "|", plain.stdout(), plain.stderr());
      assertFalse(user.exec("cat calls").contains("--nv"));

      JobResult withGpu = cluster.submit(gpu(1).cpus(1).time("5m"), show).await();
      assertEquals(expected + "gpu|", withGpu.stdout(), withGpu.stderr());
      assertEquals(JobState.SUCCEEDED, withGpu.state());
      String calls = user.exec("cat calls");
      assertTrue(calls.contains("--nv"), calls);
      assertFalse(calls.contains("hush"));
      assertEquals(1, calls.lines().filter(call -> call.startsWith("build ")).count());
    }
  }

  @Test
  void foldersInputAndExitCodesAreAsDescribed(TestCluster site) throws Exception {
    Login user = Software.newUser(site);
    String home = "/home/" + user.user();
    user.exec(
        "mkdir 'odd, \"a\":b' real; ln -s real link; echo data >'odd, \"a\":b/f'; touch private");
    Profile profile =
        Software.profile(user, "slurm")
            .with("apptainer.command", "singularity")
            .with("caches.HF_HOME", "~/link/hf");
    try (Cluster cluster = Cluster.connect(profile);
        Allocation node = cluster.allocate(cpu(1).time("5m"))) {
      Result plain = node.run(Command.shell("cat; pwd; exit 3").stdin("input\n").in(SIF));
      assertEquals("input\n" + home + "\n", plain.stdout());
      assertEquals("", plain.stderr());
      assertEquals(3, plain.exitCode());

      Apptainer apart = SIF.contained().home("~/own").bindReadOnly("~/odd, \"a\":b", "/data");
      String look = "pwd; echo $HOME; cat /data/f; echo >~/a >$HF_HOME/b >/tmp/c; cat %s/private";
      Result contained = node.run(Command.shell(look.formatted(home) + "; : >/data/g").in(apart));
      assertEquals(home + "/own\n" + home + "/own\ndata\n", contained.stdout(), contained.stderr());
      assertTrue(contained.stderr().contains("private: No such file"), contained.stderr());
      assertTrue(contained.stderr().contains("Read-only file system"), contained.stderr());
      user.exec("ls own/a real/hf/b");
      node.run("ls ${TMPDIR:-/tmp}/berth-container-$UID/tmp/c").orThrow();

      Result elsewhere = node.run(Command.of("cat", "inside").in(SIF.workingDirectory("/etc")));
      assertEquals("tiny\n", elsewhere.stdout(), elsewhere.stderr());
      Result missing = node.run(Command.of("cat").in(Apptainer.image("ubuntu:24.04")));
      assertTrue(missing.stderr().contains("starts with docker://"), missing.stderr());
    }
  }

  @Test
  void aRebuiltSandboxLeavesARunningCommandItsOwn(TestCluster site) throws Exception {
    Login user = Software.newUser(site);
    Files.writeString(folder.resolve("note.txt"), "copied\n");
    String text =
        """
        Bootstrap: localimage
        From: %s
        %%files
          note.txt /etc/note
        %%post
          cat /proc/sys/kernel/random/uuid >/etc/build
        """
            .replace("\n", "\r\n");
    Path definition = Files.writeString(folder.resolve("tiny.def"), text.formatted(Software.SIF));
    Apptainer sandbox = Apptainer.fromFile(definition).sandbox();
    Command show = Command.of("cat", "/etc/note", "/etc/build").in(sandbox);
    try (Cluster cluster = Cluster.connect(Software.profile(user, "slurm"));
        Allocation node = cluster.request(cpu(1).time("5m"))) {
      cluster.prepare(sandbox);
      String first = node.run(show).orThrow().stdout();
      assertTrue(first.matches("copied\n[-0-9a-f]{36}\n"), first);

      Execution running =
          node.start(Command.shell(": >~/running; read; cat /etc/note /etc/build").in(sandbox));
      awaitRunning(user);
      cluster.rebuild(sandbox);
      assertEquals(first, running.await().stdout());
      String second = node.run(show).orThrow().stdout();
      assertTrue(second.startsWith("copied\n") && !second.equals(first), second);
    }
  }

  // A requeue signals every process, as preemption does. Before a time limit, only the batch shell.
  @ParameterizedTest
  @CsvSource({
    "slurm, scontrol requeue",
    "slurm, scancel --batch --signal=USR2",
    "condor, condor_vacate_job"
  })
  void aJobInASifFileSavesItsCheckpointOnTheSchedulersSignal(
      String scheduler, String disturbance, TestCluster site) throws Exception {
    Login user = Software.newUser(site);
    try (Cluster cluster = Cluster.connect(Software.profile(user, scheduler))) {
      Command command = Command.shell(CHECKPOINTING).in(SIF);
      Job job = cluster.submit(JobSpec.of(cpu(1).time("30m"), command).resumable(2));
      awaitRunning(user);
      user.exec(disturbance + " " + job.schedulerId());
      JobResult result = job.await();
      assertEquals("tiny\n", result.stdout(), result.stderr());
      assertEquals(
          List.of(JobState.SUCCEEDED, 2), List.of(result.state(), result.attempts().size()));
    }
  }

  private static void awaitRunning(Login user) {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(1))
        .until(() -> !user.exec("ls running || true").isEmpty());
  }
}
