package dev.berth.integration.env;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Environment;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobFailedException;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.env.Venv;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lmod, pip and micromamba. */
@ClusterTest
class PythonEnvironmentsTest {
  private static final Resources SMALL = cpu(2).time("5m");

  private final TestCluster site;
  private final List<String> news = new CopyOnWriteArrayList<>();
  @TempDir Path folder;

  PythonEnvironmentsTest(TestCluster site) {
    this.site = site;
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void aSweepBuildsItsVenvOnceOnANode(String scheduler) throws Exception {
    Login user = Software.newUser(site);
    Files.write(folder.resolve("requirements.txt"), "\uFEFF-r base.txt\r\n".getBytes(UTF_16LE));
    Files.writeString(folder.resolve("base.txt"), "greeter==1.0\r\n");
    Environment env =
        Modules.load("tool/1.0")
            .use(Software.MODULES)
            .then(Venv.fromFile(folder.resolve("requirements.txt")));
    Command greet = Command.shell("greeter; echo $TOOL $OMP_NUM_THREADS").in(env);
    Profile profile =
        Software.profile(user, scheduler)
            .with("buildOn", "node")
            .with("python.create", List.of("virtualenv", "--no-download"))
            .with("python.pipOptions", List.of("--no-index", "--find-links", Software.WHEELS));
    try (Cluster cluster = Cluster.connect(profile)) {
      Sweep sweep =
          cluster.submit(SweepSpec.of(Grid.of("n", 1, 2, 3, 4), p -> JobSpec.of(SMALL, greet)));
      Job unloadable = cluster.submit(SMALL, Command.shell("echo ran").in(Modules.load("absent")));

      List<JobResult> results = sweep.jobs().stream().map(Job::await).toList();
      for (JobResult result : results) {
        assertEquals("hello from the wheel\n1.0 2\n", result.stdout(), result.stderr());
      }
      assertEquals(
          1, results.stream().filter(r -> r.stderr().contains("installed greeter-1.0")).count());

      JobResult stopped = unloadable.await();
      assertEquals(JobState.FAILED, stopped.state());
      assertEquals("", stopped.stdout());
      assertTrue(stopped.stderr().contains("Lmod has detected"), stopped.stderr());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void aCrashedBuilderIsPassedByAndAFailedBuildStopsTheJob(String scheduler) throws Exception {
    Login user = Software.newUser(site);
    // The first builder dies with all of its process group, and leaves half a venv.
    String create =
        "if mkdir ~/crashed; then mkdir -p $0/half; kill -KILL 0; fi; virtualenv --no-download $0";
    Profile profile =
        Software.profile(user, scheduler)
            .with("buildOn", "node")
            .with("env.BERTH_BUILD_SILENCE", "3")
            .with("python.create", List.of("sh", "-c", create));
    Command look = Command.shell("ls $VIRTUAL_ENV").in(Venv.of());
    try (Cluster cluster = Cluster.connect(profile)) {
      JobResult crashed = cluster.submit(SMALL, look).await();
      assertEquals(OptionalInt.of(137), crashed.exitCode(), crashed.stderr());

      Job unbuildable = cluster.submit(SMALL, look.in(Venv.of("absent").pipOptions("--no-index")));
      JobResult next = cluster.submit(SMALL, look).await().orThrow();
      assertTrue(next.stderr().contains("that build has stopped"), next.stderr());
      assertTrue(next.stdout().contains("pyvenv.cfg") && !next.stdout().contains("half"));

      JobResult stopped = unbuildable.await();
      assertEquals("", stopped.stdout());
      String message = assertThrows(JobFailedException.class, stopped::orThrow).getMessage();
      assertTrue(message.contains("No matching distribution found for absent"), message);
    }
  }

  @ParameterizedTest
  @CsvSource({"login, login", "node, gpu0[12]"})
  void aCommandOnTheLoginNodeHasItsVenvBuiltWhereTheProfileSays(String buildOn, String builder)
      throws Exception {
    Login user = Software.newUser(site);
    String create = "python3 -m venv --without-pip $0 && hostname >>~/builders";
    Profile profile =
        Software.profile(user, "slurm")
            .with("buildOn", buildOn)
            .with("python.create", List.of("sh", "-c", create));
    Command where = Command.shell("test -x $VIRTUAL_ENV/bin/python && hostname").in(Venv.of());
    try (Cluster cluster = Cluster.connect(profile)) {
      List<CompletableFuture<Result>> together =
          Stream.generate(
                  () ->
                      CompletableFuture.supplyAsync(
                          () -> cluster.login().run(where), task -> new Thread(task).start()))
              .limit(3)
              .toList();
      together.forEach(result -> assertEquals("login\n", result.join().orThrow().stdout()));
      assertLinesMatch(List.of(builder), user.exec("cat builders").lines().toList());
      assertEquals(buildOn.equals("node") ? 1 : 0, cluster.jobs().size());
    }
  }

  @Test
  void aFailedBuildOnTheLoginNodeSubmitsNothingAndShowsPipsWords() throws Exception {
    Login user = Software.newUser(site);
    Command command = Command.of("true").in(Venv.of("absent").pipOptions("--no-index"));
    Profile profile =
        Software.profile(user, "slurm")
            .with("python.create", List.of("virtualenv", "--no-download"));
    try (Cluster cluster = Cluster.connect(profile)) {
      String message =
          assertThrows(ClusterException.class, () -> cluster.submit(SMALL, command)).getMessage();
      assertTrue(message.contains("No matching distribution found for absent"), message);
      assertEquals(List.of(), cluster.jobs());
    }
  }

  @Test
  void anExistingVenvGetsTheSitesModuleUnlessAnotherVersionIsLoaded() throws Exception {
    Login user = Software.newUser(site);
    user.exec("python3 -m venv --without-pip 'my venv'");
    Profile profile =
        Software.profile(user, "slurm")
            .with("env.MODULEPATH", Software.MODULES)
            .with("python.modules", List.of("tool"));
    Command show =
        Command.of("python", "-c", "import os, sys; print(sys.prefix, os.getenv('TOOL'))");
    Venv venv = Venv.existing("~/my venv");
    String prefix = "/home/" + user.user() + "/my venv";
    try (Cluster cluster = Cluster.connect(profile)) {
      assertEquals(prefix + " 2.0\n", cluster.login().run(show.in(venv)).orThrow().stdout());
      Command older = show.in(Modules.load("tool/1.0").then(venv));
      assertEquals(prefix + " 1.0\n", cluster.login().run(older).orThrow().stdout());
      Result missing = cluster.login().run(show.in(Venv.existing("~/none")));
      assertTrue(missing.stderr().contains("none is not a venv"), missing.stderr());
    }
  }

  @Test
  void aBuildOnTheLoginNodeOutlivesACutLink() throws Exception {
    Login user = Software.newUser(site);
    String create =
        "echo cut here; timeout 120 sh -c 'until [ -e ~/go ]; do echo .; sleep 0.5; done';"
            + " echo once >>~/builds; python3 -m venv --without-pip $0";
    try (FaultyLink link = user.link()) {
      ConnectOptions options =
          ConnectOptions.defaults()
              .progress(
                  told -> {
                    if (told.message().equals("cut here")) {
                      link.cut();
                    } else if (told.message().contains("waiting for the build")) {
                      user.exec("touch go");
                    }
                  });
      Profile profile = link.login().slurm().with("python.create", List.of("sh", "-c", create));
      try (Cluster cluster = Cluster.connect(profile, options)) {
        cluster.prepare(Venv.of());
        assertEquals("once", user.exec("ls go >/dev/null && cat builds").strip());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void condaIsInstalledOnRequestAndPreparedOnANode(String scheduler) throws Exception {
    Login user = Software.newUser(site);
    String yml = "\uFEFFname: mine\r\nchannels:\r\n  - %s\r\ndependencies:\r\n  - greeter\r\n";
    Conda conda =
        Conda.fromFile(
            Files.writeString(folder.resolve("environment.yml"), yml.formatted(Software.CHANNEL)));
    Conda installed = conda.installIfMissing();
    Profile profile =
        Software.profile(user, scheduler)
            .with("buildOn", "node")
            .with("conda.installer", Software.micromamba(site));
    ConnectOptions options = ConnectOptions.defaults().progress(told -> news.add(told.message()));
    try (Cluster cluster = Cluster.connect(profile, options);
        Allocation node = cluster.request(SMALL)) {
      cluster.prepare(installed);
      assertTrue(news.stream().anyMatch(line -> line.matches(".*building conda-\\w+ on gpu0.")));

      Result built = node.run(Command.shell("greeter; echo $CONDA_PREFIX").in(installed));
      assertEquals("", built.stderr());
      List<String> lines = built.stdout().lines().toList();
      assertEquals("hello from the channel, activated", lines.get(0));

      Command greet = Command.of("greeter");
      Result named = node.run(greet.in(Conda.named(lines.get(1)).installIfMissing()));
      assertEquals(lines.get(0) + "\n", named.stdout(), named.stderr());
      Result unknown = node.run(greet.in(Conda.named("absent").installIfMissing()));
      assertTrue(unknown.stderr().contains("prefix does not exist"), unknown.stderr());
      Result noTool = node.run(greet.in(conda));
      assertTrue(noTool.stderr().contains("installIfMissing()"), noTool.stderr());
    }
  }

  // The cluster has no conda. The stand-in changes PATH as conda 26.7 does, unlike micromamba.
  @ParameterizedTest
  @ValueSource(strings = {Software.FOLDER, "~/stand-in"})
  void aCondaEnvironmentWinsOverAModuleWhenTheLoginHasAnotherActive(String tool) throws Exception {
    Login user = Software.newUser(site);
    user.exec(
        """
        mkdir -p {base,mine}/conda-meta modules stand-in
        echo 'echo "export PATH=${PATH/$CONDA_PREFIX/$3} CONDA_PREFIX=$3"' >stand-in/conda
        chmod +x stand-in/conda
        for place in base mine module; do
          mkdir -p $place/bin && echo "echo $place \\$PYTHONHOME" >$place/bin/python
          chmod +x $place/bin/python
        done
        echo "prepend_path('PATH', '$PWD/module/bin') setenv('PYTHONHOME', '/m')" >modules/python.lua
        echo 'eval "$(%s shell activate --shell bash ~/base)"' >>.profile
        """
            .formatted(Software.micromamba(site)));
    Modules module = Modules.load("python").use("~/modules");
    Command python = Command.shell("python");
    Profile profile = Software.profile(user, "slurm").with("conda.home", tool);
    try (Cluster cluster = Cluster.connect(profile)) {
      assertEquals("base\n", cluster.login().run(python).stdout());
      assertEquals("module /m\n", cluster.login().run(python.in(module)).stdout());
      for (String name : List.of("mine", "base")) {
        Result result = cluster.login().run(python.in(module.then(Conda.named("~/" + name))));
        assertEquals(name + "\n", result.stdout(), result.stderr());
      }
    }
  }

  @Test
  void aLoginNodeWithNoDriverBuildsForCudaUnlessTheProfileSaysNot() throws Exception {
    Login user = Software.newUser(site);
    Software.micromamba(site);
    String yml = "channels:\n  - %s\ndependencies:\n  - pytorch\n".formatted(Software.CHANNEL);
    Conda conda = Conda.fromFile(Files.writeString(folder.resolve("environment.yml"), yml));
    Command show = Command.shell("grep -h ^cuda $CONDA_PREFIX/lib/*/*/torch/version.py").in(conda);
    Profile profile = Software.profile(user, "slurm").with("conda.home", Software.FOLDER);
    Resources gpu = gpu(1).cpus(1).time("5m");
    try (Cluster cluster = Cluster.connect(profile)) {
      JobResult cuda = cluster.submit(gpu, show).await();
      assertEquals("cuda: Optional[str] = '12.9'\n", cuda.stdout() + cuda.stderr());
    }
    try (Cluster cluster = Cluster.connect(profile.with("conda.cuda", "none"))) {
      Result noGpu = cluster.login().run(show);
      assertEquals("cuda: Optional[str] = None\n", noGpu.stdout() + noGpu.stderr());
      JobResult wasted = cluster.submit(gpu, show).await().orThrow();
      assertTrue(wasted.stderr().contains("is built for CPUs only"), wasted.stderr());
    }
  }

  @Test
  void pipFindsTheFilesThatARequirementsFileNames() throws Exception {
    Login user = Software.newUser(site);
    String wheel = "greeter-1.0-py3-none-any.whl";
    Path wheels = Files.createDirectory(folder.resolve("my wheels"));
    Files.writeString(folder.resolve("base.txt"), "--no-index --find-links 'my wheels'\ngreeter\n");
    Files.writeString(folder.resolve("pin.txt"), "greeter @ file:my%20wheels/" + wheel + "\n");
    Profile profile =
        Software.profile(user, "slurm")
            .with("python.create", List.of("virtualenv", "--no-download"));
    try (Cluster cluster = Cluster.connect(profile)) {
      cluster.files().download(Software.WHEELS + "/" + wheel, wheels.resolve(wheel));
      for (String name : List.of("base.txt", "pin.txt")) {
        Path file = Files.writeString(folder.resolve("requirements.txt"), "-r \\\n  " + name);
        Result result = cluster.login().run(Command.of("greeter").in(Venv.fromFile(file)));
        assertEquals("hello from the wheel\n", result.stdout(), result.stderr());
      }
    }
  }
}
