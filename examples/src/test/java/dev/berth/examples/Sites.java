package dev.berth.examples;

import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.Profile;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Gives the container cluster the sites' folders, and points their built-in profiles at it. */
final class Sites {
  static final String FOLDER = "/home/sites";
  static final String CHANNEL = "file://" + FOLDER + "/channel";
  static final String IMAGE = "docker://login:5056/tiny:1";

  private final TestCluster cluster;

  Sites(TestCluster cluster) throws URISyntaxException {
    this.cluster = cluster;
    furnish(cluster);
  }

  Profile narval(Login user) {
    return pointed("narval", user)
        .account("def-lab")
        .with("loginEnv.SCRATCH", FOLDER + "/users/" + user.user())
        .with("path", List.of(FOLDER + "/bin"))
        .with("env.MODULEPATH", FOLDER + "/modules");
  }

  /** The test image has no Python, so it borrows the node's. */
  Profile eth(Login user) {
    Profile eth = pointed("eth-tik", user);
    List<String> more = List.of("/usr:/usr:ro", FOLDER + "/wheels");
    return eth.with("env.PIP_NO_INDEX", "1")
        .with("env.PIP_FIND_LINKS", FOLDER + "/wheels")
        .with("env.APPTAINER_NOHTTPS", "true")
        .with(
            "apptainer.binds",
            Stream.concat(eth.settingList("apptainer.binds").stream(), more.stream()).toList());
  }

  /** The pool's machines are all nandors. */
  Profile utcs(Login user) {
    assumeTrue(cluster.hasCondor(), "This Debian suite has no HTCondor.");
    return pointed("utcs", user).with("gpu.model", "nandor");
  }

  /** Copies this machine's micromamba to the cluster, off every PATH, and returns where it is. */
  String micromamba() throws IOException {
    Optional<Path> program =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .map(folder -> Path.of(folder, "micromamba"))
            .filter(
                found -> Files.isExecutable(found) && "Linux".equals(System.getProperty("os.name")))
            .findFirst();
    if (program.isEmpty()) {
      String why = "The conda tests need micromamba for Linux on PATH.";
      assertNotEquals("true", System.getenv("CI"), why);
      assumeTrue(false, why);
    }
    Path real = program.orElseThrow().toRealPath();
    cluster.copy(real, "login", FOLDER);
    return FOLDER + "/" + real.getFileName();
  }

  private Profile pointed(String site, Login user) {
    cluster.exec("login", "install -d -o %s %s/users/%1$s".formatted(user.user(), FOLDER));
    return Profile.named(site)
        .with("hosts", List.of(Login.ALIAS))
        .sshConfig(user.sshConfig())
        .user(user.user());
  }

  private static synchronized void furnish(TestCluster cluster) throws URISyntaxException {
    if (!cluster.exec("login", "ls " + FOLDER + "/ready || true").isEmpty()) {
      return;
    }
    for (String host : List.of("login", "gpu01", "gpu02")) {
      cluster.exec(
          host,
          "ln -sfn %s/users /itet-stor; ln -sfn %1$s/users /scratch/cluster".formatted(FOLDER));
    }
    cluster.exec(
        "login",
        "mkdir -p %s/users /home/sladmitet; ln -sfn /etc/slurm /home/sladmitet/slurm"
            .formatted(FOLDER));
    for (String script : List.of("/software.py", "sites.py")) {
      cluster.copy(Path.of(Sites.class.getResource(script).toURI()), "login", FOLDER);
    }
    cluster.exec("login", "cd " + FOLDER + " && python3 sites.py 5056 && echo yes >ready");
  }
}
