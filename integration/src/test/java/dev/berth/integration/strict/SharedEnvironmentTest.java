package dev.berth.integration.strict;

import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.env.Venv;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedEnvironmentTest extends StrictTestBase {
  @Test
  void twoNodesBuildOneVenvAndBothUseIt() throws IOException, URISyntaxException {
    Path software = Path.of(getClass().getResource("../env/software.py").toURI());
    String wheel = "import software; software.wheel('greeter', {'greeter.py': 'print(\"hello\")'})";
    fixture()
        .exec(
            "echo %s >software.py && python3 -c %s"
                .formatted(Sh.quote(Files.readString(software)), Sh.quote(wheel)));
    Cluster cluster =
        connect(
            fixture()
                .profile()
                .with("buildOn", "node")
                .with("python.create", List.of("virtualenv", "--no-download"))
                .with(
                    "python.pipOptions",
                    List.of("--no-index", "--find-links", fixture().folder() + "/wheels")));
    Command greet = Command.shell("python -m greeter; hostname").in(Venv.of("greeter"));

    List<Job> jobs =
        Stream.of("gpu01", "gpu02")
            .map(node -> cluster.submit(SMALL.time("20m").memory("1G").onNode(node), greet))
            .toList();

    // An emulated pip takes minutes.
    jobs.forEach(job -> job.await(Duration.ofMinutes(15)));
    List<JobResult> results = jobs.stream().map(job -> assertEnds(SUCCEEDED, job)).toList();
    assertEquals(
        List.of("hello\ngpu01\n", "hello\ngpu02\n"),
        results.stream().map(JobResult::stdout).toList());
    assertEquals(
        1,
        results.stream().filter(result -> result.stderr().contains("installed greeter")).count());
  }
}
