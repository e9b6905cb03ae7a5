package dev.berth.integration.files;

import static dev.berth.Berth.cpu;
import static dev.berth.testkit.FaultyLink.Direction.FROM_CLUSTER;
import static dev.berth.testkit.FaultyLink.Direction.TO_CLUSTER;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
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
import dev.berth.Profile;
import dev.berth.RemoteFile;
import dev.berth.RemoteFiles;
import dev.berth.Storage;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.SyncResult;
import dev.berth.env.Venv;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ClusterTest
class FilesTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final TestCluster site;
  private final byte[] weights = new byte[4 << 20];
  private final String folder = "files " + UUID.randomUUID();
  @TempDir Path temp;
  private Path project;

  FilesTest(TestCluster site) {
    this.site = site;
  }

  @BeforeEach
  void makeProject() throws IOException {
    new Random(1).nextBytes(weights);
    project = Files.createDirectory(temp.resolve("project"));
    Files.write(project.resolve("weights"), weights);
    Files.writeString(project.resolve("train.sh"), "#!/bin/sh\necho one\n");
    Files.setAttribute(project.resolve("train.sh"), "unix:mode", 0755);
    Files.createSymbolicLink(project.resolve("best"), Path.of("weights"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void anAllocationReachesItsNodesOwnDisk(String scheduler) throws IOException {
    Profile profile = scheduler.equals("slurm") ? site.slurm() : site.condor();
    try (Cluster cluster = Cluster.connect(profile);
        Allocation node = cluster.allocate(cpu(1).time("10m"))) {
      String local = "/tmp/" + folder;
      assertCarries(node.files(), local);
      assertEquals("one\n", node.run(Command.of(local + "/up/train.sh")).orThrow().stdout());
      assertFalse(cluster.files().exists(local));
    }
  }

  @Test
  void aCutLinkIsRiddenOut() throws IOException {
    try (FaultyLink link = site.newUser().link();
        Cluster cluster = Cluster.connect(link.login().direct())) {
      RemoteFiles files = cluster.files();
      link.cutAfter(TO_CLUSTER, 1 << 20);
      files.upload(project.resolve("weights"), "up/weights");
      link.cutAfter(FROM_CLUSTER, 1 << 20);
      files.download("up", temp.resolve("back"));
      link.cutAfter(TO_CLUSTER, 1 << 20);
      String code = files.sync(project).remotePath();

      assertEquals(4, link.connections());
      assertArrayEquals(weights, Files.readAllBytes(temp.resolve("back/weights")));
      link.login().exec("cmp up/weights " + code + "/weights");
      await()
          .atMost(PATIENCE)
          .until(() -> link.login().exec("find . -name '.berth-part-*' || echo again").isEmpty());
      assertEquals(
          List.of("back", "project"), List.of(temp.toFile().list()).stream().sorted().toList());
    }
  }

  @Test
  void anUnchangedProjectCostsAnotherClientOneSmallRequest() throws IOException {
    for (int i = 0; i < 200; i++) {
      Files.writeString(project.resolve("module" + i), "pass");
    }
    Login user = site.newUser();
    try (Cluster first = Cluster.connect(user.direct());
        FaultyLink link = user.link();
        Cluster second = Cluster.connect(link.login().direct())) {
      String code = first.files().sync(project).remotePath();
      await()
          .atMost(PATIENCE)
          .until(
              () -> {
                long before = link.bytes(TO_CLUSTER) + link.bytes(FROM_CLUSTER);
                assertEquals(code, second.files().sync(project).remotePath());
                return link.bytes(TO_CLUSTER) + link.bytes(FROM_CLUSTER) - before < 1000;
              });
      assertTrue(link.bytes(TO_CLUSTER) < weights.length / 10);
    }
  }

  @Test
  void aFullDiskLeavesTheOldFile() {
    String disk = "/mnt/small-" + UUID.randomUUID();
    // Of the testkit's hosts, only compute nodes may mount.
    site.exec("gpu02", "mkdir %s && mount -t tmpfs -o size=1m,mode=777 small %<s".formatted(disk));
    try (Cluster cluster = Cluster.connect(site.slurm());
        Allocation node = cluster.allocate(cpu(1).time("10m").onNode("gpu02"))) {
      RemoteFiles files = node.files();
      files.write(disk + "/weights", "old");
      assertFull(() -> files.upload(project.resolve("weights"), disk));
      assertFull(() -> files.upload(project, disk));
      assertFull(() -> files.write(disk + "/weights", "x".repeat(2 << 20)));
      assertFull(() -> files.sync(project, disk));
      assertEquals("old", files.read(disk + "/weights"));
      assertEquals(
          "./.berth-sync\n./weights",
          site.exec("gpu02", "cd " + disk + "; find . -mindepth 1 | sort").strip());
    } finally {
      site.exec("gpu02", "umount -l %s && rmdir %<s".formatted(disk));
    }
  }

  @Test
  void aQueuedJobKeepsItsCodeAndEnvironmentThroughASyncAndAFree() throws IOException {
    Login user = site.newUser();
    List<String> quickVenv = List.of("python3", "-m", "venv", "--without-pip");
    try (Cluster cluster = Cluster.connect(user.slurm().with("python.create", quickVenv))) {
      String code = cluster.files().sync(project).remotePath();
      Job gate = cluster.submit(cpu(1).time("10m"), "until [ -e ~/open ]; do sleep 0.5; done");
      Command train = Command.of("./train.sh").directory(code).in(Venv.of());
      Job job = cluster.submit(JobSpec.of(cpu(1).time("10m"), train).after(gate));
      Files.writeString(project.resolve("train.sh"), "#!/bin/sh\necho swept\n");
      Command point =
          Command.of("./train.sh").directory(cluster.files().sync(project).remotePath());
      Sweep sweep =
          cluster.submit(
              SweepSpec.of(
                  Grid.of("seed", List.of(1)),
                  p -> JobSpec.of(cpu(1).time("10m"), point).after(gate)));
      Files.writeString(project.resolve("train.sh"), "#!/bin/sh\necho two\n");
      String unused = cluster.files().sync(project).remotePath();
      Files.writeString(project.resolve("train.sh"), "#!/bin/sh\necho three\n");
      cluster.files().sync(project);

      Storage storage = cluster.storage();
      assertTrue(storage.area("home").orElseThrow().freeBytes().orElseThrow() > 0);
      assertTrue(storage.area("code").orElseThrow().usedBytes().orElseThrow() > weights.length);
      assertEquals(List.of(unused), storage.reclaim());
      cluster.files().write("open", "");
      assertEquals("one\n", job.await().stdout());
      assertEquals("swept\n", sweep.jobs().get(0).await().stdout());

      try (Allocation node = cluster.request(cpu(1).time("10m"))) {
        assertEquals(List.of(), storage.reclaim());
        node.release();
        node.job().await();
      }
      List<String> freed = storage.reclaim(Duration.ZERO);
      assertTrue(
          freed.contains(code) && freed.stream().anyMatch(path -> path.contains("/envs/venv-")),
          freed.toString());
      assertEquals(List.of(), cluster.jobs());
      assertEquals(List.of(), cluster.sweepIds());
    }
  }

  private void assertCarries(RemoteFiles files, String remote) throws IOException {
    files.upload(project, remote + "/up");
    files.write(remote + "/up/naïve 模型", "text\r\n");
    assertEquals(
        List.of("best", "naïve 模型", "train.sh", "weights"),
        files.list(remote + "/up").stream().map(RemoteFile::name).toList());
    assertEquals("text\r\n", files.read(remote + "/up/naïve 模型"));

    files.sync(project, remote + "/code");
    Files.writeString(project.resolve("new"), "new");
    SyncResult second = files.sync(project, remote + "/code");
    assertEquals(List.of("new"), second.sent());
    Path back = temp.resolve("back");
    files.download(second.remotePath(), back);
    assertArrayEquals(weights, Files.readAllBytes(back.resolve("weights")));
    assertEquals(Path.of("weights"), Files.readSymbolicLink(back.resolve("best")));
    assertEquals(0100755, Files.getAttribute(back.resolve("train.sh"), "unix:mode"));
  }

  private static void assertFull(Executable transfer) {
    String message = assertThrows(ClusterException.class, transfer).getMessage();
    assertTrue(message.contains("full"), message);
  }
}
