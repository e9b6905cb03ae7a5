package dev.berth.integration.login;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.Login;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs whose JVM differs from this one in its settings or its class path. */
class OtherJvmTest extends LoginTestBase {
  private static final String CLASS_PATH = System.getProperty("java.class.path");
  private static final String TEXT = "TITLE title İı 模型";

  /** Uses every part of Berth. It prints only if an assertion fails. */
  static final class Everything {
    public static void main(String[] arguments) throws IOException {
      assertEquals(
          "ı١\r\n",
          String.format(Locale.getDefault(), "%s%d%n", "I".toLowerCase(Locale.getDefault()), 1));
      Path folder = Path.of(arguments[0]);
      Path project = Files.createDirectories(folder.resolve("project/Inner")).getParent();
      Files.writeString(project.resolve(".gitignore"), "*.LOG\r\nskip\r\n");
      Files.writeString(project.resolve("skip"), "");
      Files.writeString(project.resolve("Inner/INPUT"), TEXT);
      Resources small = cpu(1).memory("1GiB").time("10m");

      try (Cluster cluster = Cluster.connect(profile(folder).scheduler(arguments[1]))) {
        String code = cluster.files().sync(project).remotePath();
        assertFalse(cluster.files().exists(code + "/skip"));
        Command show = Command.shell("cat Inner/INPUT\necho \"$I\"").directory(code).env("I", TEXT);
        Job job = cluster.submit(JobSpec.of(small, show).name("TITLE"));
        Sweep sweep =
            cluster.submit(
                SweepSpec.of(
                    Grid.of("LR", 1e-4, 0.5), p -> JobSpec.of(small, "echo " + p.get("LR"))));
        try (Allocation node = cluster.allocate(small)) {
          assertEquals(TEXT + TEXT + "\n", node.run(show).stdout());
          assertTrue(node.job().usage().toString().chars().allMatch(c -> c < 128));
          assertTrue(
              cluster.queue().entries().stream().anyMatch(e -> e.state() == JobState.RUNNING));
        }
        assertEquals(TEXT + TEXT + "\n", job.await().orThrow().stdout());
        assertEquals("0.0001\n", sweep.await().jobs().get(0).await().stdout());
        assertTrue(cluster.availability().nodes().get(0).totalCpus() > 0);
        assertTrue(cluster.storage().area("runs").orElseThrow().usedBytes().orElseThrow() > 0);
        assertTrue(cluster.doctor().isHealthy());
      }
    }
  }

  /** Meets Slurm with only the core on its class path. */
  static final class CoreAlone {
    public static void main(String[] arguments) {
      Profile detected = profile(Path.of(arguments[0]));
      // No login is tried for a scheduler that is named, or the missing file would be the error.
      Profile named = detected.scheduler("slurm").sshConfig(Path.of(arguments[0], "missing"));
      for (Profile profile : List.of(detected, named)) {
        String error =
            assertThrows(ClusterException.class, () -> Cluster.connect(profile)).getMessage();
        assertTrue(error.contains("Add dev.berth:berth-slurm"), error);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor", "direct"})
  void worksInSilenceWithTurkishLettersArabicDigitsAndCrlf(String scheduler) throws Exception {
    Login user = cluster.newUser();
    if (scheduler.equals("condor")) {
      user.condor();
    }
    laptop.profile("sshj", user);
    assertRunsInSilence(
        CLASS_PATH,
        "-Duser.language=tr",
        "-Duser.country=TR",
        "-Duser.extensions=u-nu-arab",
        "-Dfile.encoding=windows-1254",
        "-Dline.separator=\r\n",
        Everything.class.getName(),
        folder.toString(),
        scheduler);

    assertEquals("", user.exec("LC_ALL=C grep -rlP '\\r|\\xd9[\\xa0-\\xa9]' .berth/runs || true"));
  }

  @Test
  void namesTheModuleThatIsMissing() throws Exception {
    Login user = cluster.newUser();
    user.exec(
        "mkdir tools; ln -s /usr/bin/* tools; echo PATH=~/tools >.profile; rm -f tools/condor_*");
    laptop.profile("sshj", user);
    String withoutSchedulers =
        Stream.of(CLASS_PATH.split(File.pathSeparator))
            .filter(
                entry ->
                    !entry.matches(
                        ".*(/(slurm|condor)/target/classes|berth-(slurm|condor)[^/]*)/?"))
            .collect(joining(File.pathSeparator));

    assertRunsInSilence(withoutSchedulers, CoreAlone.class.getName(), folder.toString());
  }

  private static Profile profile(Path folder) {
    return Profile.ssh(Login.ALIAS).sshConfig(folder.resolve("config0")).with("direct.cpus", "2");
  }

  private void assertRunsInSilence(String classPath, String... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath));
    command.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    command.addAll(List.of(arguments));
    File printed = folder.resolve("printed").toFile();
    Process program =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(printed).start();
    try {
      int status = program.waitFor();
      assertEquals("", Files.readString(printed.toPath(), ISO_8859_1));
      assertEquals(0, status);
    } finally {
      program.destroy();
    }
  }
}
