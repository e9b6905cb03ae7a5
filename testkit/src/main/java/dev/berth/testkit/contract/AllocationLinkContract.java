package dev.berth.testkit.contract;

import static dev.berth.Berth.cpu;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Pipe;
import dev.berth.Result;
import dev.berth.Runner;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.FaultyLink.Direction;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What commands do when SSH is cut, for a fixture that has a {@link SchedulerFixture#link()}. */
public abstract class AllocationLinkContract extends Contract {
  /** For a subclass that supplies the fixture. */
  protected AllocationLinkContract() {}

  @Test
  void aCutLosesNeitherOutputNorExitCodeAndNothingRunsTwice() throws IOException {
    Cluster cluster = connect(fixture().linkedProfile());
    try (Allocation node = cluster.allocate(cpu(1).time("10m"))) {
      for (Runner runner : List.of(node, cluster.login())) {
        assertEndsWhileTheLinkIsDown(runner);
        assertRunsOnce(runner, Direction.TO_CLUSTER, 1, 10);
        assertRunsOnce(runner, Direction.FROM_CLUSTER, 1, 10);
        assertRunsOnce(runner, Direction.FROM_CLUSTER, 200_000, 100_000);
        assertInputArrivesOnce(runner);
      }
      assertACutEndsAPipe(node);
    }
  }

  private void assertACutEndsAPipe(Allocation node) throws IOException {
    try (Pipe pipe = node.pipe(Command.shell("printf x; exec cat"))) {
      assertEquals('x', pipe.stdout().read());
      fixture().link().cut();
      await().until(() -> hasEnded(pipe));
    }
    try (Pipe again = node.pipe(Command.shell("printf y; exec cat"))) {
      assertEquals('y', again.stdout().read());
    }
  }

  private static boolean hasEnded(Pipe pipe) {
    try {
      return pipe.stdout().read() < 0;
    } catch (IOException cut) {
      return true;
    }
  }

  private void assertEndsWhileTheLinkIsDown(Runner runner) {
    FaultyLink link = fixture().link();
    Execution running =
        runner.start(
            counted("echo before; until [ -e go ]; do sleep 0.2; done; echo after; rm go; exit 7"));
    List<String> lines = new CopyOnWriteArrayList<>();
    CompletableFuture<Void> following = running.followAsync(lines::add);
    await().until(() -> !lines.isEmpty());
    link.refuse();
    link.cut();
    inFolder("touch go");
    await().until(() -> inFolder("ls go 2>/dev/null; true").isEmpty());
    link.restore();
    assertEquals(7, running.await().exitCode());
    following.join();
    assertEquals(List.of("before", "after"), lines);
    assertEquals("ran\n", inFolder("cat runs; rm runs"));
  }

  private void assertRunsOnce(Runner runner, Direction direction, int cutAfterBytes, int lines) {
    int connections = fixture().link().connections();
    fixture().link().cutAfter(direction, cutAfterBytes);
    Result result = runner.run(counted("seq " + lines + "; exit 7"));
    assertEquals(
        IntStream.rangeClosed(1, lines).mapToObj(n -> n + "\n").collect(joining()),
        result.stdout());
    assertEquals(7, result.exitCode());
    assertEquals("ran\n", inFolder("cat runs; rm runs"));
    assertEquals(connections + 1, fixture().link().connections());
  }

  private void assertInputArrivesOnce(Runner runner) throws IOException {
    Execution cat = runner.start("cat");
    fixture().link().cutAfter(Direction.FROM_CLUSTER, 1);
    try (OutputStream input = cat.stdin()) {
      for (int digit = '0'; digit <= '9'; digit++) {
        input.write(digit);
        input.flush();
      }
    }
    assertEquals("0123456789", cat.await().stdout());
  }

  private Command counted(String line) {
    return Command.shell("echo ran >>runs; " + line).directory(fixture().folder());
  }

  private String inFolder(String line) {
    return fixture().exec("cd '" + fixture().folder() + "'; " + line);
  }
}
