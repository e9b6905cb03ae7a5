package dev.berth.integration.env;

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

  // Apptainer deletes an image that it has unpacked if its cache is off.
  @Test
  void anImageOutlivesBeingUnpackedWithTheCacheOff(TestCluster site) throws Exception {
    Login user = Software.newUser(site);
    Apptainer mine = Apptainer.image("~/mine.sif");
    Command where = Command.shell("echo $APPTAINER_CONTAINER");
    List<Command> unpacking =
        List.of(
            where.env("APPTAINER_DISABLE_CACHE", "true").in(mine.unpacked(true)),
            where.env("SINGULARITY_DISABLE_CACHE", "1").env("APPTAINER_UNSQUASH", "1").in(mine),
            where.in(mine.options("--disable-cache", "--unsquash")));
    try (Cluster cluster = Cluster.connect(Software.profile(user, "slurm"));
        Allocation node = cluster.allocate(cpu(1).time("5m"))) {
      user.exec("cp " + Software.SIF + " mine.sif");
      for (Command command : unpacking) {
        String root = node.run(command).orThrow().stdout();
        assertTrue(root.contains("/rootfs-"), root);
        user.exec("cmp mine.sif " + Software.SIF);
      }
      Result mounted = node.run(where.env("APPTAINER_UNSQUASH", "1").in(mine.unpacked(false)));
      assertTrue(mounted.stdout().endsWith("/mine.sif\n"), mounted.stdout() + mounted.stderr());
    }
  }

  @Test
  void theLoginsOwnVariablesStayOutside(TestCluster site) throws Exception {
    Login user = Software.newUser(site);
    user.exec(
        """
        echo 'SOURCED=yes' >startup
        : >"it's.pem"
        cat >>.profile <<'END'
        . /usr/share/lmod/lmod/init/bash
        export BASH_ENV=~/startup CONDA_PREFIX=~ CONDA_SHLVL=1 VIRTUAL_ENV=~ CC=x86_64-conda-cc
        export SSL_CERT_FILE=/etc/hostname REQUESTS_CA_BUNDLE=~/"it's.pem" XDG_RUNTIME_DIR=/run/lock
        export MODULEPATH=/usr/share/lmod:~ DATA=/data PYTHONUNBUFFERED=1
        END
        """);
    String show =
        """
        declare -F
        for name in SOURCED CONDA_PREFIX CONDA_SHLVL VIRTUAL_ENV CC CXX SSL_CERT_FILE LMOD_CMD \\
          XDG_RUNTIME_DIR CUDA_HOME REQUESTS_CA_BUNDLE MODULEPATH DATA PYTHONUNBUFFERED; do
          [[ -z ${!name+set} ]] || echo "$name=${!name/#$HOME/\\~}"
        done
        """;
    Command command = Command.shell(show).env("CXX", "mine").env("CUDA_HOME", "/mine");
    try (Cluster cluster = Cluster.connect(Software.profile(user, "slurm"));
        Allocation node = cluster.allocate(cpu(1).time("5m"))) {
      // Unlike dash, bash as sh lets exported functions through.
      Result plain = node.run(command.in(SIF.bindReadOnly("/usr/bin/bash", "/usr/bin/sh")));
      assertEquals(
          """
          CXX=mine
          CUDA_HOME=/mine
          REQUESTS_CA_BUNDLE=~/it's.pem
          MODULEPATH=~
          DATA=/data
          PYTHONUNBUFFERED=1
          """,
          plain.stdout() + plain.stderr());
      Result contained = node.run(command.in(SIF.contained()));
      assertEquals(
          "CXX=mine\nCUDA_HOME=/mine\nPYTHONUNBUFFERED=1\n",
          contained.stdout() + contained.stderr());
    }
  }

  // The image's Python is a venv, as in many images, and its scripts name their Python in full.
  @Test
  void theImagesScriptsAndPackagesAndThoseOfAVenvInItSeeEachOther(TestCluster site)
      throws Exception {
    Login user = Software.newUser(site);
    user.exec(
        """
        python3 -m venv --without-pip --system-site-packages image && cd image
        echo 'name = "image"' >"$(echo lib/python3*/site-packages)/framework.py"
        cd bin
        code='import sys, framework, greeter; print(framework.name, sys.argv[1:], __debug__)'
        printf '#!%s\\n%s\\n' "$PWD/python3" "$code" >launch
        printf '#!/usr/bin/python3 -O\\n%s\\n' "$code" >system-launch
        chmod +x launch system-launch
        """);
    Environment env =
        SIF.bindReadOnly("/usr", "/usr")
            .bind(Software.WHEELS)
            .then(Venv.of("greeter").pipOptions("--no-index", "--find-links", Software.WHEELS));
    Profile profile =
        Software.profile(user, "slurm").with("env.APPTAINERENV_PREPEND_PATH", "~/image/bin");
    Command launch =
        Command.shell("PYTHONPATH=. launch 'a b'; system-launch; python $(type -P launch) c")
            .in(env);
    String expected = "image ['a b'] True\nimage [] False\nimage ['c'] True\n";
    try (Cluster cluster = Cluster.connect(profile);
        Allocation node = cluster.allocate(cpu(1).time("5m"))) {
      Result result = node.run(launch);
      assertEquals(expected, result.stdout(), result.stderr());

      // An older Berth's venv lacks these.
      node.run(Command.shell("cd $VIRTUAL_ENV; rm -r outer-bin lib/*/*/berth-outer.pth").in(env))
          .orThrow();
      Result older = node.run(launch);
      assertEquals(expected, older.stdout() + older.stderr());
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
