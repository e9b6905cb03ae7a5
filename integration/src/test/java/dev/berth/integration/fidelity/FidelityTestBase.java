package dev.berth.integration.fidelity;

import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Result;
import dev.berth.Runner;
import dev.berth.SweepSpec;
import dev.berth.testkit.contract.Contract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A command gets its streams, variables and inputs as it would over plain ssh. */
abstract class FidelityTestBase extends Contract {
  private static final String THOUSAND =
      IntStream.rangeClosed(1, 1000).mapToObj(n -> n + "\n").collect(joining());
  private static final String REOPENS =
      """
      seq 1000; seq 1000 >&2
      echo warning >/dev/stderr; echo both | tee /dev/stderr
      python3 -c 'open("/dev/stdout", "w").write("python\\n")'
      exec > >(sleep 0.3; tee /dev/null)
      echo result
      """;

  @Test
  void keepsAllThatIsPrintedThroughReopenedStreamsAndChildren() throws IOException {
    String out = THOUSAND + "both\npython\nresult\n";
    String err = THOUSAND + "warning\nboth\n";
    Job job = cluster().submit(SMALL, REOPENS);
    try (Allocation node = cluster().allocate(SMALL)) {
      for (Runner runner : List.of(node, cluster().login())) {
        Result result = runner.run(REOPENS);
        assertEquals(List.of(out, err), List.of(result.stdout(), result.stderr()));
        assertFalse(result.truncated());
        assertFalse(result.toString().contains("left a process"));
      }
      Execution binary = node.start("printf '\\0\\377\\0'");
      assertArrayEquals(new byte[] {0, -1, 0}, binary.stdoutLog().open(0).readAllBytes());
    }
    assertEquals(err, new String(job.stderrLog().open(0).readAllBytes(), UTF_8));
    assertEquals(out, assertEnds(SUCCEEDED, job).stdout());
  }

  @Test
  void doesNotWaitForADaemonThatHoldsTheStreams() {
    String daemon =
        "echo started; setsid bash -c '%s; echo late && : >%s' &"
            .formatted(gate("go").replace("'", ""), fixture().folder() + "/wrote.$0");
    Job job = cluster().submit(SMALL, daemon.replace("$0", "job"));
    try (Allocation node = cluster().allocate(SMALL)) {
      Result result = node.run(daemon.replace("$0", "node"));

      assertEquals("started\n", result.orThrow().stdout());
      assertMentions(result.toString(), "left a process running");
      JobResult ended = assertEnds(SUCCEEDED, job);
      assertEquals("started\n", ended.stdout());
      assertFalse(ended.truncated());
      assertMentions(ended.reason(), "left a process running");
      open("go");
      await().until(() -> node.run("test -e " + file("wrote.node")).succeeded());
    }
  }

  @Test
  void givesACommandTheUsersOwnVariablesWhateverBerthsScriptsCallTheirs() throws IOException {
    Set<String> names = variablesOfScripts();
    Profile profile = fixture().profile();
    Command withSecrets = Command.of("env");
    for (String name : names) {
      profile = profile.with("loginEnv." + name, "mine");
      withSecrets = withSecrets.secretEnv(name, "mine");
    }
    Cluster exporting = connect(profile);
    Job plain = exporting.submit(SMALL, "env");
    Job secret = cluster().submit(JobSpec.of(SMALL, withSecrets));
    JobSpec rank = JobSpec.of(SMALL, Command.of("env").onEachNode()).resumable();
    Job point = exporting.submit(SweepSpec.of(Grid.of("n", 1), n -> rank)).jobs().get(0);

    List<String> listings = new ArrayList<>();
    try (Allocation node = exporting.allocate(SMALL)) {
      if (jobsInheritTheLogin()) {
        listings.add(node.run("env").stdout());
        Stream.of(plain, point).forEach(job -> listings.add(assertEnds(SUCCEEDED, job).stdout()));
      }
      listings.add(node.run(withSecrets).stdout());
    }
    listings.add(exporting.login().run("env | cat").stdout());
    listings.add(cluster().login().run(withSecrets).stdout());
    listings.add(assertEnds(SUCCEEDED, secret).stdout());

    assertEquals(
        listings.stream().map(listing -> List.of()).toList(),
        listings.stream()
            .map(text -> names.stream().filter(n -> !hasLine(text, n + "=mine")).toList())
            .toList());
  }

  boolean jobsInheritTheLogin() {
    return true;
  }

  private static boolean hasLine(String text, String line) {
    return text.lines().anyMatch(line::equals);
  }

  @Test
  void runsTheUsersOwnProgramsWhateverBerthsScriptsCallTheirFunctions() {
    Set<String> names = Set.of("launch", "report", "await", "mark", "leave", "berth_leave");
    fixture()
        .exec(
            "mkdir %1$s && cd %1$s && for name in %2$s; do echo 'echo mine $1' >$name; done; chmod +x *"
                .formatted(file("mine"), String.join(" ", names)));
    fixture().exec("echo 'echo $# arguments' >" + file("sourced"));
    Cluster withPath = connect(fixture().profile().with("path", fixture().folder() + "/mine"));

    try (Allocation node = withPath.allocate(SMALL)) {
      for (Runner runner : List.of(node, withPath.login())) {
        names.forEach(name -> assertEquals("mine 1\n", runner.run(name + " 1").stdout(), name));
        assertEquals(
            "0 arguments\n", runner.run("source " + fixture().folder() + "/sourced").stdout());
      }
    }
  }

  /** Returns the variables that the shell code of all modules reads, less those with its prefix. */
  private static Set<String> variablesOfScripts() throws IOException {
    Set<String> names = new TreeSet<>();
    for (String module : List.of("core", "slurm", "condor", "apptainer")) {
      try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/resources"))) {
        for (Path script : files.filter(file -> file.toString().endsWith(".sh")).toList()) {
          Pattern.compile("\\$\\{?#?([a-z][a-z0-9_]*)")
              .matcher(Files.readString(script))
              .results()
              .forEach(found -> names.add(found.group(1)));
        }
      }
    }
    names.removeIf(name -> name.startsWith("berth_"));
    names.addAll(List.of("out", "input", "run", "key", "files", "script"));
    assertTrue(names.size() > 50);
    return names;
  }

  @Test
  void failsAQueuedJobWhoseInputWasPurged() {
    Job first = cluster().submit(SMALL, gate("go"));
    JobSpec spec =
        JobSpec.of(SMALL, Command.shell("echo ran").stdin("text").secretEnv("TOKEN", "hush"))
            .resumable()
            .finishedWhen("$BERTH_OUTPUT_DIR/model")
            .after(first);
    List<String> inputs = List.of("stdin", "secrets", "finished-when");
    List<Job> jobs = inputs.stream().map(input -> cluster().submit(spec)).toList();
    Job point = cluster().submit(SweepSpec.of(Grid.of("n", 1), n -> spec)).jobs().get(0);
    for (int i = 0; i < inputs.size(); i++) {
      fixture().exec("rm " + folder(jobs.get(i)) + "/" + inputs.get(i));
    }
    fixture().exec("rm " + folder(point) + "/secrets");
    open("go");

    for (int i = 0; i < inputs.size(); i++) {
      JobResult result = assertEnds(FAILED, jobs.get(i));
      assertMentions(result.reason(), "/" + inputs.get(i) + " has been removed");
      assertEquals("", result.stdout());
    }
    assertMentions(assertEnds(FAILED, point).reason(), "/secrets has been removed");
  }

  private static String folder(Job job) {
    return job.outputDirectory().replaceFirst("/runs/.*", "/runs/")
        + job.id().replace(".", "/points/");
  }

  @Test
  void saysSoWhenALogWasPurged() {
    Job during = cluster().submit(SMALL, "echo first; " + gate("go") + "; echo second");
    Job after = cluster().submit(SMALL, "echo first");
    awaitOutput(during, "first");
    assertFalse(assertEnds(SUCCEEDED, after).truncated());
    fixture().exec("rm " + folder(during) + "/stdout " + folder(after) + "/stdout");
    open("go");

    for (Job job : List.of(during, after)) {
      JobResult result = assertEnds(SUCCEEDED, connect(fixture().profile()).job(job.id()));
      assertTrue(result.truncated());
      assertMentions(result.stdout(), "some output is missing");
    }
  }
}
