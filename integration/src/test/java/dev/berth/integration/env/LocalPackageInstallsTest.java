package dev.berth.integration.env;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Environment;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.Profile;
import dev.berth.Project;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.apptainer.Apptainer;
import dev.berth.env.Conda;
import dev.berth.env.Venv;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Projects that pip installs, with the setuptools that Debian keeps for virtualenv. */
@ClusterTest
class LocalPackageInstallsTest {
  private static final Resources SMALL = cpu(1).time("5m");
  private static final List<String> OFFLINE =
      List.of("--no-index", "-f", Software.WHEELS, "-f", "/usr/share/python-wheels");
  private static final String PYPROJECT =
      """
      [build-system]
      requires = ["setuptools"]
      build-backend = "setuptools.build_meta"
      [project]
      name = "demo"
      version = "1"
      readme = "docs/intro.md"
      [project.scripts]
      demo = "demo:main"
      [project.optional-dependencies]
      polite = ["greeter"]
      """;

  private final TestCluster site;
  private final List<String> news = new CopyOnWriteArrayList<>();
  @TempDir Path folder;

  LocalPackageInstallsTest(TestCluster site) {
    this.site = site;
  }

  @Test
  void queuedJobsShareABuildAndEachImportsItsOwnSnapshot() throws Exception {
    Login user = Software.newUser(site);
    write("app/docs/intro.md", "");
    write("app/src/demo/__init__.py", "def main(): print('first')");
    Venv venv = Venv.fromFile(write("app/pyproject.toml", PYPROJECT));
    String child = "import subprocess, sys; subprocess.run([sys.executable, '-Im', 'late'])";
    Command train = Command.of("demo").from(Project.at(folder.resolve("app"))).in(venv);
    try (Cluster cluster = connect(profile(user).with("buildOn", "node"))) {
      Job gate = cluster.submit(SMALL, Command.shell("until [ -e go ]; do sleep 0.2; done"));
      Job first = cluster.submit(JobSpec.of(SMALL, train).after(gate));
      write("app/src/demo/__init__.py", "def main(): " + child);
      write("app/src/late.py", "print('second')");
      Job second =
          cluster.submit(JobSpec.of(gpu(2).cpus(2).time("5m"), train.onEachGpu()).after(gate));
      user.exec("touch go");

      List<JobResult> results = List.of(first.await().orThrow(), second.await().orThrow());
      assertEquals(
          List.of("first\n", "second\nsecond\n"), results.stream().map(JobResult::stdout).toList());
      assertEquals(1, results.stream().filter(r -> r.stderr().contains("building venv")).count());
      assertEquals("", user.exec("find .berth/code -name '*.egg-info'"));
      assertEquals("", user.exec("find .berth/envs -path '*/berth-local/*' -name '*.py'"));

      write("app/.gitignore", "pyproject.toml");
      String message =
          assertThrows(NotFoundException.class, () -> cluster.submit(SMALL, train)).getMessage();
      assertTrue(message.contains("git does not ignore"), message);
    }
  }

  @Test
  void aPreparedVenvInAContainerServesTheProjectAndAFolderBesideIt() throws Exception {
    Login user = Software.newUser(site);
    write("app/pyproject.toml", PYPROJECT + "[tool.setuptools]\npackages = ['demo']");
    write("app/docs/intro.md", "");
    write("app/demo/__init__.py", "def main(): print('old')");
    write("app/data/huge.bin", "");
    write("common/setup.py", "import setuptools; setuptools.setup(name='common')");
    write("common/src/common.py", "");
    Path requirements = write("app/requirements.txt", ".[polite]\n-e ../common");
    Environment env =
        Apptainer.image(Software.SIF)
            .contained()
            .bindReadOnly("/usr", "/usr")
            .bind(Software.WHEELS)
            .then(Venv.fromFile(requirements).pipOptions(OFFLINE.toArray(String[]::new)));
    try (Cluster cluster = connect(Software.profile(user, "slurm"))) {
      cluster.prepare(env);
      assertEquals("", user.exec("find .berth -name huge.bin"));
      news.clear();

      write("app/demo/__init__.py", "from demo.added.module import main");
      write("app/demo/added/module.py", "from common import main");
      write("common/src/common.py", "def main(): print('new')");
      Command run = Command.shell("greeter; demo").in(env);
      JobResult result = cluster.submit(SMALL, run).await();
      assertEquals("hello from the wheel\nnew\n", result.stdout() + result.stderr());
      assertEquals(0, builds());
    }
  }

  // The cluster has no compiler. A generated module takes the same way as a compiled one.
  @Test
  void anEditOfWhatTheBuildCompilesGivesAnotherBuildAndKeepsTheOld() throws Exception {
    Login user = Software.newUser(site);
    write("demo/__init__.py", "");
    write("protos/a.proto", "one");
    String setup =
        """
        import setuptools
        open("demo/made.py", "w").write("print(%r)" % open("protos/a.proto").read())
        setuptools.setup(name="demo", packages=["demo"])
        """;
    Command show =
        Command.of("python", "-m", "demo.made").in(Venv.fromFile(write("setup.py", setup)));
    // The venv sees the machine's setuptools, and pip has no wheel of it.
    Profile profile =
        Software.profile(user, "slurm")
            .with("python.create", List.of("virtualenv", "--no-seed", "--system-site-packages"))
            .with("python.pipOptions", List.of("--no-index"));
    try (Cluster cluster = connect(profile)) {
      for (String content : List.of("one", "two", "one")) {
        write("protos/a.proto", content);
        write("demo/__init__.py", "# " + news.size());
        Result result = cluster.login().run(show);
        assertEquals(content + "\n", result.stdout() + result.stderr());
      }
      assertEquals(2, builds());
      assertTrue(news.stream().anyMatch(line -> line.contains("protos/a.proto is not as it was")));

      Venv empty = Venv.fromFile(write("tools/pyproject.toml", "[tool.ruff]"));
      String message =
          assertThrows(ClusterException.class, () -> cluster.prepare(empty)).getMessage();
      assertTrue(message.contains("describes no package and no dependencies"), message);
    }
  }

  @Test
  void condasPipSectionInstallsTheDependenciesOfAProjectThatIsNoPackage() throws Exception {
    Login user = Software.newUser(site);
    Software.micromamba(site);
    // A channel whose Python and pip are the machine's, as in a venv.
    user.exec(
        """
        PYTHONPATH=%s python3 -B - <<'END'
        from software import *
        packages = conda_package("pip", {"etc/pip": ""}) | conda_package("python", {
            "bin/python": '#!/bin/bash\\nexec -a "$0" /usr/bin/python3 "$@"\\n',
            "pyvenv.cfg": "home = /usr/bin\\ninclude-system-site-packages = true\\n"})
        write("channel/noarch/repodata.json", json.dumps({"packages": packages}))
        END
        """
            .formatted(Software.FOLDER));
    write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\ndependencies = ['greeter']");
    String yml =
        """
        channels:
          - file:///home/%s/channel
        dependencies:
          - pip:
            - %s
            - -e .
        """
            .formatted(user.user(), String.join(" ", OFFLINE));
    Conda conda = Conda.fromFile(write("environment.yml", yml));
    Command run = Command.shell("greeter; python -m main").in(conda);
    try (Cluster cluster = connect(profile(user).with("conda.home", Software.FOLDER))) {
      for (String word : List.of("first", "second")) {
        write("main.py", "print('" + word + "')");
        Result result = cluster.login().run(run);
        assertEquals("hello from the wheel\n" + word + "\n", result.stdout() + result.stderr());
      }
      assertEquals(1, news.stream().filter(line -> line.contains("building conda-")).count());
    }
  }

  private static Profile profile(Login user) {
    return Software.profile(user, "slurm")
        .with("python.create", List.of("virtualenv", "--no-download"))
        .with("python.pipOptions", OFFLINE);
  }

  private Cluster connect(Profile profile) {
    return Cluster.connect(
        profile, ConnectOptions.defaults().progress(told -> news.add(told.message())));
  }

  private long builds() {
    return news.stream().filter(line -> line.contains("building venv-")).count();
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }
}
