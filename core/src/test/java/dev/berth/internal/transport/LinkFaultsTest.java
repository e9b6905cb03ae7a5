package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.Script;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A link whose client sleeps, whose shell stops, or whose machine runs out of something. */
class LinkFaultsTest {
  private static final Duration OUTAGE = Duration.ofSeconds(30);
  private static final String FILL = "cat /dev/zero >/dev/shm/filler 2>/dev/null; ";
  private static final Script PID = Script.line("echo $$");

  private final List<Link> links = new ArrayList<>();

  @AfterEach
  void close() {
    links.forEach(link -> link.close(new ClusterException("closed")));
  }

  private Link link(Transport transport, String setup) {
    return closedLater(new Link("here", transport, false, setup, OUTAGE));
  }

  private Link closedLater(Link link) {
    links.add(link);
    return link;
  }

  /** Its one request stops this JVM for longer than the request may take. */
  static final class Sleeper {
    @SuppressWarnings("SystemOut")
    public static void main(String[] arguments) {
      Link link = new Link("here", new LocalTransport(), false, "", OUTAGE);
      link.connect();
      Script script =
          Script.line("sleep 0.3; kill -STOP $1; sleep 6; kill -CONT $1; sleep 0.3; echo awake")
              .with(Long.toString(ProcessHandle.current().pid()));
      Deadline deadline = Deadline.in(Duration.ofSeconds(5));
      System.out.print(link.run(script.timeout(deadline.left())).stdout() + deadline.passed());
    }
  }

  @Test
  void timeAsleepCountsTowardsNoTimeout() throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Sleeper.class.getName())
            .start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);

    assertEquals("awake\nfalse", output, new String(jvm.getErrorStream().readAllBytes(), UTF_8));
  }

  @Test
  void replacesAStoppedShellWithoutAnotherLoginAndLeavesASlowRequestAlone() throws Exception {
    FaultyTransport transport = new FaultyTransport();
    Link link = closedLater(new Link("here", transport, false, "", OUTAGE, Duration.ofMillis(700)));
    String first = link.run(PID).stdout().strip();
    assertEquals(first, link.run(Script.line("sleep 3; echo $$")).stdout().strip());

    signal("STOP", first);
    try {
      assertNotEquals(first, link.run(PID).stdout().strip());
      assertEquals(1, transport.logins());
    } finally {
      signal("CONT", first);
    }
  }

  private static void signal(String name, String pid) throws Exception {
    new ProcessBuilder("bash", "-c", "kill -" + name + " " + pid).start().waitFor();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 698, 4095, 4096, 20_000, 3_000_000})
  void outputIsWholeWhenShmFillsUnderTheRequest(int size) throws Exception {
    Link link = link(FaultyTransport.withSmallShm(), "");
    String shell = link.run(PID).stdout();

    Script quietAboutFailure = Script.line(FILL + "printf %" + size + "s x 2>/dev/null; true");

    assertEquals(" ".repeat(size - 1) + "x", link.run(quietAboutFailure).stdout());
    assertEquals(shell, link.run(PID).stdout());
  }

  @Test
  void outputIsWholeWhenShmIsFullForAMomentOnly() throws Exception {
    Link link = link(FaultyTransport.withSmallShm(), "");

    Script script = Script.line(FILL + "printf %9000s x; rm /dev/shm/filler; echo end");

    assertEquals(" ".repeat(8999) + "xend\n", link.run(script).stdout());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "berth_exact=no", FILL})
  void inputThatShmCannotHoldArrives(String setup) throws Exception {
    Link link = link(FaultyTransport.withSmallShm(), setup);
    String shell = link.run(PID).stdout();
    byte[] bytes = new byte[2_000_000];
    new Random(1).nextBytes(bytes);

    assertArrayEquals(bytes, link.run(Script.line("cat").input(bytes)).bytes());
    assertEquals(shell, link.run(PID).stdout());
  }

  @Test
  void aRequestSentOnceSaysThatItsOutputWasLost() throws Exception {
    Link link = link(FaultyTransport.withSmallShm(), "");

    LinkCutException error =
        assertThrows(LinkCutException.class, () -> link.runOnce(Script.line(FILL + "seq 9999")));

    assertTrue(error.getMessage().contains("no room"), error.getMessage());
  }

  @Test
  void aRelayOutlivesTheMoveToAnotherFolder() throws Exception {
    Link link = link(FaultyTransport.withSmallShm(), "");
    try (Channel relay = link.openRelay(Script.line("cat"))) {
      link.run(Script.line(FILL + "seq 9999"));
      assertFalse(link.run(Script.line("echo $berth_tmp")).stdout().startsWith("/dev/shm"));

      relay.output().write("still here".getBytes(UTF_8));
      relay.output().close();

      assertEquals("still here", new String(relay.input().readAllBytes(), UTF_8));
    }
  }

  @Test
  void goesOnWhenItsFolderIsRemoved() {
    Link link = link(new LocalTransport(), "");
    String folder = link.run(Script.line("printf %s \"$berth_tmp\"")).stdout();

    assertEquals("done\n", link.run(Script.line("rm -rf \"$1\"; echo done").with(folder)).stdout());
  }

  @Test
  void outputKeepsItsFirstByteWhenTheScriptOpensItAnew() {
    Link link = link(new LocalTransport(), "");

    assertEquals("oops\n", link.run(Script.line("echo oops >/dev/stderr")).stderr());
    assertEquals("\36\36", link.run(Script.line("printf '\\36\\36'")).stdout());
  }

  @Test
  void repeatsARequestWhoseProcessWasKilledOrCouldNotFork(@TempDir Path folder) {
    Link link = link(new LocalTransport(), "");
    Script script =
        Script.line(
            """
            ! mkdir "$1/a" 2>/dev/null || { echo 'bash: fork: Resource temporarily unavailable' >&2; exit 254; }
            ! mkdir "$1/b" 2>/dev/null || kill 0
            echo served
            """);

    assertEquals("served\n", link.run(script.with(folder.toString())).stdout());
  }

  @Test
  void requestsAndRelaysSeeTheVariablesOfTheLogin() throws Exception {
    String names = "out err input file pid base relay folder tries have more said status";
    Link link = link(new LocalTransport(), "for n in " + names + "; do export $n=mine; done");
    Script show = Script.line("for n in " + names + "; do printenv $n; done").input(new byte[1]);
    String expected = "mine\n".repeat(names.split(" ", -1).length);

    assertEquals(expected, link.run(show).stdout());
    try (Channel relay = link.openRelay(show)) {
      assertEquals(expected, new String(relay.input().readAllBytes(), UTF_8));
    }
  }
}
