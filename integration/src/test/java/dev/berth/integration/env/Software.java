package dev.berth.integration.env;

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
import java.util.Optional;
import java.util.stream.Stream;

/** What the tests install, which software.py makes once on each cluster. */
public final class Software {
  static final String FOLDER = "/home/software";
  static final String WHEELS = FOLDER + "/wheels";
  static final String MODULES = FOLDER + "/modules";
  static final String CHANNEL = "file://" + FOLDER + "/channel";
  public static final String SIF = FOLDER + "/tiny.sif";
  static final String DOCKER = "docker://login:5055/tiny:1";

  private Software() {}

  /** Makes the software if it is not there, and returns a new account. */
  static Login newUser(TestCluster cluster) throws URISyntaxException {
    make(cluster);
    return cluster.newUser();
  }

  static Profile profile(Login user, String scheduler) {
    return (scheduler.equals("slurm") ? user.slurm() : user.condor())
        .with("queryInterval", "2s")
        .with("build.time", "5m");
  }

  public static synchronized void make(TestCluster cluster) throws URISyntaxException {
    if (cluster.exec("login", "ls " + FOLDER + "/ready || true").isEmpty()) {
      cluster.exec("login", "rm -rf %s && mkdir %1$s".formatted(FOLDER));
      cluster.copy(Path.of(Software.class.getResource("software.py").toURI()), "login", FOLDER);
      cluster.exec("login", "cd " + FOLDER + " && python3 software.py && echo yes >ready");
    }
  }

  /** Copies this machine's micromamba to the cluster, off every PATH, and returns where it is. */
  static synchronized String micromamba(TestCluster cluster) throws IOException {
    Optional<Path> program =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .map(folder -> Path.of(folder, "micromamba"))
            .filter(Files::isExecutable)
            .findFirst()
            .filter(found -> System.getProperty("os.name").equals("Linux"));
    if (program.isEmpty()) {
      String why = "The conda tests need micromamba for Linux on PATH.";
      assertNotEquals("true", System.getenv("CI"), why);
      assumeTrue(false, why);
    }
    Path real = program.orElseThrow().toRealPath();
    String copy = FOLDER + "/" + real.getFileName();
    if (cluster.exec("login", "ls " + copy + " || true").isEmpty()) {
      cluster.copy(real, "login", FOLDER);
      cluster.exec("login", "chmod 755 " + copy);
    }
    return copy;
  }
}
