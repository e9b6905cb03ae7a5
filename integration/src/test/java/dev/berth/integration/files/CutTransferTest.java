package dev.berth.integration.files;

import static dev.berth.testkit.FaultyLink.Direction.FROM_CLUSTER;
import static dev.berth.testkit.FaultyLink.Direction.TO_CLUSTER;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.RemoteFiles;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.FaultyLink.Direction;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ClusterTest
@StartsEarly
class CutTransferTest {
  private final String folder = "cut-" + UUID.randomUUID();
  @TempDir Path temp;
  private long lostPerCut;

  @ParameterizedTest(name = "{0} files of {1} bytes, MaxSessions {2}")
  @CsvSource({"1, 20000000, 10", "250, 80000, 10", "1, 8000000, 1", "400, 20000, 1"})
  void transfersGoOnFromWhereTheyWereCut(int count, int size, int sessions, TestCluster site)
      throws IOException {
    Path project = temp.resolve("project");
    Random random = new Random(1);
    byte[] content = new byte[size];
    for (int i = 0; i < count; i++) {
      random.nextBytes(content);
      Files.write(Files.createDirectories(project.resolve("f" + i % 7)).resolve("" + i), content);
    }
    long bytes = (long) count * size;
    // A cut loses what is under way: SSH's window in a session, and next to nothing in a relay.
    lostPerCut = sessions == 1 ? 0 : 4 << 20;
    Login login = sessions == 1 ? site.sshd("MaxSessions 1") : site.login();
    try (FaultyLink link = login.link();
        Cluster cluster = Cluster.connect(link.login().direct())) {
      RemoteFiles files = cluster.files();
      AtomicReference<String> code = new AtomicReference<>();
      assertResumes(link, TO_CLUSTER, bytes, () -> files.upload(project, folder + "/up"));
      assertResumes(
          link, TO_CLUSTER, bytes, () -> code.set(files.sync(project, folder).remotePath()));
      assertResumes(
          link, FROM_CLUSTER, bytes, () -> files.download(code.get(), temp.resolve("back")));

      login.exec("diff -r " + folder + "/up " + code.get());
      assertSameFiles(project, temp.resolve("back"));
      assertEquals(List.of(), files.sync(project, folder).sent());
      assertEquals("", login.exec("find " + folder + " -name '.berth-part-*'"));
    } finally {
      login.exec("rm -rf " + folder);
    }
  }

  @Test
  void storedFilesGoOnAfterACutAndAreThenNotSentAgain(TestCluster site) throws IOException {
    Random random = new Random(1);
    byte[] content = new byte[200_000];
    List<Path> jars = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      random.nextBytes(content);
      jars.add(Files.write(temp.resolve(i + ".jar"), content));
    }
    try (FaultyLink link = site.login().link();
        Cluster cluster = Cluster.connect(link.login().direct().workDir("~/" + folder))) {
      link.cutAfter(TO_CLUSTER, 1 << 20);
      List<String> copies = cluster.files().store(jars, path -> true);
      assertEquals(2, link.connections());

      long before = link.bytes(TO_CLUSTER);
      assertEquals(copies, cluster.files().store(jars, path -> true));
      assertTrue(link.bytes(TO_CLUSTER) - before < content.length);
      String damaged =
          "for f in %s/code/files.stored/*/*; do [[ $f == */$(sha256sum <$f | head -c 32)/* ]] || echo $f; done";
      assertEquals("", site.login().exec(damaged.formatted(folder)));
    } finally {
      site.login().exec("rm -rf " + folder);
    }
  }

  @Test
  @Disruptive
  void aDiskThatFillsAfterACutIsNamedAndKeepsItsOldFile(TestCluster site) throws IOException {
    Path large = temp.resolve("weights");
    try (RandomAccessFile file = new RandomAccessFile(large.toFile(), "rw")) {
      file.setLength(80 << 20);
    }
    String there = "/small/" + folder;
    try (FaultyLink link = site.login().link();
        Cluster cluster = Cluster.connect(link.login().direct())) {
      cluster.files().write(there + "/weights", "old");
      link.cutAfter(TO_CLUSTER, 10 << 20);
      String message =
          assertThrows(ClusterException.class, () -> cluster.files().upload(large, there))
              .getMessage();
      assertTrue(message.contains("No space left") && message.contains("full"), message);
      assertEquals("old", cluster.files().read(there + "/weights"));
      assertEquals("weights", site.login().exec("ls -A " + there).strip());
    } finally {
      site.login().exec("rm -rf " + there);
    }
  }

  /** No connection carries more than a third of the bytes. */
  private void assertResumes(FaultyLink link, Direction direction, long bytes, Runnable transfer) {
    long before = link.bytes(direction);
    int connections = link.connections();
    AtomicLong nextCut = new AtomicLong(before);
    link.cutWhen(
        direction,
        () -> {
          if (link.bytes(direction) >= nextCut.get()) {
            link.cutAfter(direction, bytes / 3);
            nextCut.set(link.bytes(direction) + bytes / 3);
          }
          return false;
        });
    transfer.run();
    link.restore();
    long sent = link.bytes(direction) - before;
    int cuts = link.connections() - connections;
    assertTrue(cuts >= 3);
    assertTrue(sent <= 1.2 * bytes + cuts * lostPerCut, sent + " bytes with " + cuts + " cuts");
  }

  private static void assertSameFiles(Path expected, Path actual) throws IOException {
    try (Stream<Path> files = Files.walk(expected)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path copy = actual.resolve(expected.relativize(file));
        assertEquals(-1, Files.mismatch(file, copy), copy.toString());
      }
    }
  }
}
