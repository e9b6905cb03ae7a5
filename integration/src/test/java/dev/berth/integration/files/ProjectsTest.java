package dev.berth.integration.files;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.Project;
import dev.berth.Resources;
import dev.berth.SweepSpec;
import dev.berth.apptainer.Apptainer;
import dev.berth.integration.env.Software;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Projects of an ordinary user, whose snapshots share files, as those of root do not. */
@ClusterTest
class ProjectsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Resources SMALL = cpu(1).time("5m");

  private final TestCluster site;
  private final Login user;
  @TempDir Path folder;
  private Project project;

  ProjectsTest(TestCluster site) {
    this.site = site;
    this.user = site.newUser();
  }

  @BeforeEach
  void makeProject() throws IOException {
    user.exec("mkdir sets && ln -s sets linked && echo set >sets/file");
    project = Project.at(folder).link("data", "~/linked").keep("results");
    Files.writeString(folder.resolve("config"), "mine\n");
    edit("one");
  }

  @Test
  void jobsRunTheirOwnSnapshotAndShareTheKeptFolder() throws Exception {
    Command train = Command.of("sh", "train.sh").from(project);
    try (Cluster cluster = Cluster.connect(user.slurm())) {
      Command lost = train.from(project.link("data", "~/missing"));
      assertThrows(NotFoundException.class, () -> cluster.submit(SMALL, lost));
      assertEquals(List.of(), cluster.jobs());

      Job held = cluster.submit(SMALL.option("slurm", "hold", ""), train);
      edit("two");
      Grid grid = Grid.of("n", 1, 2);
      cluster
          .submit(SweepSpec.of(grid, p -> JobSpec.of(SMALL, train.env("N", p.get("n")))))
          .await(PATIENCE);
      assertEquals("2", user.exec("ls .berth/code/*.project | wc -l").strip());
      held.releaseHold();
      held.await(PATIENCE).orThrow();

      cluster.files().download(snapshot(cluster) + "/results", folder.resolve("results"));
      assertEquals(
          List.of("one", "two1", "two2"),
          List.of(folder.resolve("results").toFile().list()).stream().sorted().toList());
      assertEquals("set\nmine\n", Files.readString(folder.resolve("results/one")));
    }
  }

  @Test
  void anAllocationRunsEachEditAlsoInAContainedContainer() throws Exception {
    Software.make(site);
    Command train = Command.of("sh", "train.sh").from(project);
    try (Cluster cluster = Cluster.connect(user.slurm());
        Allocation node = cluster.allocate(SMALL)) {
      node.run(train).orThrow();
      edit("two");
      Apptainer image = Apptainer.image(Software.SIF).contained();
      node.run(train.in(image)).orThrow();
      Command inLink = Command.shell("cat file").from(project).directory("data").in(image);
      assertEquals("set\n", node.run(inLink).orThrow().stdout());
      assertEquals("set\nmine\nset\nmine\n", user.exec("cat .berth/kept/*/results/{one,two}"));
    }
  }

  @Test
  void snapshotsShareFilesThatACommandCannotWriteByMistake() throws Exception {
    try (Cluster cluster = Cluster.connect(user.slurm())) {
      String first = snapshot(cluster);
      edit("two");
      assertEquals("2", user.exec("stat -c %h " + snapshot(cluster) + "/config").strip());
      Command append = Command.shell("echo job >>config").from(project);
      assertTrue(cluster.login().run(append).stderr().contains("Permission denied"));
      cluster.login().run(Command.shell("sed -i s/mine/job/ config").from(project)).orThrow();
      assertEquals("mine\n", cluster.files().read(first + "/config"));
      assertEquals("mine\n", cluster.files().read(snapshot(cluster) + "/config"));
    }
  }

  @Test
  void filesAreCopiedWhereLinkingFailsHalfway() throws Exception {
    user.exec(
        "mkdir bin && printf '#!/bin/sh\\n/bin/cp \"$@\"; exit 1' >bin/cp && chmod +x bin/cp");
    try (Cluster cluster = Cluster.connect(user.slurm().with("path", List.of("~/bin")))) {
      snapshot(cluster);
      edit("two");
      assertEquals(List.of("train.sh"), cluster.files().sync(project).sent());
      assertEquals("1 444", user.exec("stat -c '%h %a' " + snapshot(cluster) + "/config").strip());
    }
  }

  @Test
  void reclaimTakesOnlyUntouchedSnapshotsAndFollowsNoLink() throws Exception {
    try (Cluster cluster = Cluster.connect(user.slurm())) {
      String untouched = snapshot(cluster);
      user.exec("cd " + untouched + " && sh train.sh && mkdir __pycache__ && : >__pycache__/a");
      edit("two");
      String written = snapshot(cluster);
      cluster.files().write(written + "/output", "");
      edit("three");
      String last = snapshot(cluster);

      assertEquals(List.of(untouched), cluster.storage().reclaim());
      assertTrue(cluster.files().exists(written + "/output"));
      assertEquals("set\nmine\n", cluster.files().read(last + "/results/one"));
      assertEquals("set\n", cluster.files().read(last + "/data/file"));
      assertEquals(last, snapshot(cluster));
    }
  }

  private String snapshot(Cluster cluster) {
    return cluster.files().sync(project).remotePath();
  }

  private void edit(String version) throws IOException {
    Files.writeString(
        folder.resolve("train.sh"), "cat data/file config >results/" + version + "$N\n");
  }
}
