package dev.berth.internal.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.NotFoundException;
import dev.berth.Progress;
import dev.berth.Project;
import dev.berth.RemoteFiles;
import dev.berth.SyncResult;
import dev.berth.internal.util.Threads;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Test;

class ProjectSyncTest extends LocalFilesFixture {
  @Test
  void snapshotsHaveTheProjectsFilesReadOnly() throws Exception {
    fillProject();
    Path first = sync(Project.at(project));
    Map<String, String> before = tree(first);
    put(project, "data", "edited");
    SyncResult second = files.sync(Project.at(project));
    assertEquals(List.of("data"), second.sent());
    assertEquals(before, tree(first));

    Path plain = Path.of(files.sync(project).remotePath());
    assertNotEquals(first.getParent(), plain.getParent());
    run(plain, "find", ".", "-type", "f", "-exec", "chmod", "a-w", "{}", "+");
    assertEquals(tree(plain), tree(Path.of(second.remotePath())));
  }

  @Test
  void aLinkTakesThePlaceOfWhatIsHere() throws Exception {
    put(project, "data/sample", "local");
    put(project, "database.py", "");
    String odd = put(remote, "it's \"$(x)\" *\n/set", "whole").getParent().toString();
    Project linked = Project.at(project).link("data", odd).link("-in put/[a]", odd);
    SyncResult result = files.sync(linked);
    assertEquals(List.of("database.py"), result.sent());
    assertEquals(List.of("data/"), result.leftOut());
    assertEquals("whole", files.read(result.remotePath() + "/data/set"));
    assertEquals("whole", files.read(result.remotePath() + "/-in put/[a]/set"));
    assertEquals(result.remotePath(), filesAfter("").sync(linked).remotePath());

    String other = put(remote, "other/set", "other").getParent().toString();
    assertEquals("other", Files.readString(sync(linked.link("data", other)).resolve("data/set")));
    assertEquals("whole", files.read(result.remotePath() + "/data/set"));
  }

  @Test
  void aMissingTargetIsAnErrorAtEverySync() throws Exception {
    Path data = remote.resolve("data");
    Project linked = Project.at(project).link("in", data.toString());
    assertThat(assertThrows(NotFoundException.class, () -> sync(linked)).getMessage())
        .startsWith("The project links \"in\" to " + data + ", but ");
    Files.createDirectory(data);
    sync(linked);
    Files.delete(data);
    assertThrows(NotFoundException.class, () -> sync(linked));
    put(project, "edit", "");
    assertThat(assertThrows(NotFoundException.class, () -> sync(linked)).getMessage())
        .startsWith("The project links \"in\" to " + data + ", but ");
  }

  @Test
  void aNestedNameCannotLeadThroughAFileOrALink() throws Exception {
    Files.createSymbolicLink(project.resolve("out"), remote);
    assertThrows(IllegalArgumentException.class, () -> sync(Project.at(project).keep("out/a")));
  }

  @Test
  void aKeptFolderLastsAndLocalFilesNeverOverwriteIt() throws Exception {
    put(project, "results/plots/.gitkeep", "");
    Project kept = Project.at(project).keep("results").keep("out/models");
    Path first = sync(kept);
    run(first, "sh", "-ec", "mkdir -p results; echo 1 >results/plots/a; echo m >out/models/m");
    files.download(first + "/results", project.resolve("results"));
    assertEquals("1\n", Files.readString(project.resolve("results/plots/a")));
    assertEquals(first, sync(kept));

    put(first, "results/plots/a", "2");
    put(project, "train.py", "edited");
    Path second = sync(kept);
    assertNotEquals(first, second);
    assertEquals("2", Files.readString(second.resolve("results/plots/a")));
    assertEquals("m\n", Files.readString(second.resolve("out/models/m")));
    assertEquals(List.of(), notices());

    run(remote, "rm", "-r", "work/kept");
    assertEquals(second, sync(kept));
    assertTrue(Files.isDirectory(second.resolve("out/models")));
  }

  @Test
  void aKeepThatIsAddedLaterSaysWhereTheEarlierFilesAre() throws Exception {
    put(project, "train.py", "");
    Path earlier = put(sync(Project.at(project)), "results/model", "trained");
    Path later = sync(Project.at(project).keep("results"));
    assertEquals(List.of(), names(later.resolve("results")));
    assertEquals("trained", Files.readString(earlier));
    assertEquals(1, notices().size());
    assertThat(notices().get(0)).startsWith(earlier.getParent() + " is not the kept folder");
  }

  @Test
  void whatAJobEditsReachesNoLaterSnapshot() throws Exception {
    for (String name : List.of("replaced", "removed", "rewritten", "other")) {
      put(project, name, "mine");
    }
    Path first = sync(Project.at(project));
    run(first, "sh", "-ec", "sed -i.bak s/mine/JOBS/ replaced; rm -f removed");
    run(first, "sh", "-ec", "chmod u+w rewritten; printf JOBS >rewritten; chmod u-w rewritten");
    put(project, "other", "edited");
    SyncResult second = files.sync(Project.at(project));
    assertEquals(List.of("other", "removed", "replaced", "rewritten"), second.sent());
    assertEquals("minemine", run(Path.of(second.remotePath()), "cat", "replaced", "rewritten"));
    assertThat(notices().get(0)).contains("changed or removed removed, replaced, rewritten in");
  }

  @Test
  void aPlainWriteReachesNoOtherSnapshotEvenFromRoot() throws Exception {
    put(project, "config", "mine");
    Path first = sync(Project.at(project));
    put(project, "other", "");
    run(sync(Project.at(project)), "sh", "-c", "(printf JOBS >config) || :");
    assertEquals("mine", Files.readString(first.resolve("config")));
  }

  @Test
  void aSnapshotThatWasRemovedIsMadeAgain() throws Exception {
    put(project, "file", "1");
    run(temp, "rm", "-rf", sync(Project.at(project)).getParent().toString());
    put(project, "other", "");
    assertEquals(List.of("file", "other"), files.sync(Project.at(project)).sent());
  }

  @Test
  void threadsSendOnce() throws Exception {
    put(project, "unchanged", "");
    for (int round = 0; round < 2; round++) {
      put(project, "round", "" + round);
      List<SyncResult> results =
          Stream.generate(() -> Threads.supply(() -> files.sync(Project.at(project))))
              .limit(6)
              .toList()
              .stream()
              .map(CompletableFuture::join)
              .toList();
      assertEquals(1, results.stream().map(SyncResult::remotePath).distinct().count());
      assertEquals(1, results.stream().filter(result -> !result.sent().isEmpty()).count());
    }
  }

  @Test
  void anUnchangedProjectAndASmallEditTakeOneRequestEach() throws Exception {
    Path log = temp.resolve("requests");
    put(project, "unchanged", "");
    // Each request prepares the kept folder, which this mkdir notes and never makes.
    tool("mkdir", "[[ $* == */kept/* ]] || exec mkdir \"$@\"; printf x >>'" + log + "'");
    RemoteFiles counted = filesAfter("export PATH='" + temp + "/bin':$PATH");
    Project kept = Project.at(project).keep("results");
    counted.sync(kept);
    Files.delete(log);
    put(project, "edited", "");
    String edited = counted.sync(kept).remotePath();
    assertEquals("x", Files.readString(log));
    assertEquals(edited, counted.sync(kept).remotePath());
    assertEquals("xx", Files.readString(log));
  }

  @Test
  void aSaveThatWasCutInHalfIsSyncedAgain() throws Exception {
    Path file = put(project, "src/train.py", "old");
    // The notice about this folder comes during the scan, and the save ends as the archive arrives.
    put(project, ".venv/pyvenv.cfg", "");
    onNews =
        progress -> {
          onNews = later -> {};
          Uncheck.run(() -> Files.writeString(file, ""));
        };
    RemoteFiles saving =
        filesWithTar("[[ -s '%s' ]] || printf new >'%<s'; exec tar \"$@\"".formatted(file));
    String snapshot = saving.sync(Project.at(project)).remotePath();
    assertEquals("new", files.read(snapshot + "/src/train.py"));
  }

  @Test
  void saysWhatItLeftOutAndNoticesAnEnvironmentOnce() throws Exception {
    put(project, ".gitignore", "*.log\n");
    put(project, "a.log", "");
    put(project, ".venv/pyvenv.cfg", "");
    put(project, "env/conda-meta/history", "");
    put(project, "src/__pycache__/a.pyc", "");
    files.sync(Project.at(project));
    SyncResult result = files.sync(Project.at(project));
    assertEquals(List.of(".venv/", "a.log", "env/", "src/__pycache__/"), result.leftOut());
    assertThat(result.toString())
        .endsWith("(nothing sent; left out .venv/, a.log, env/ and 1 more)");
    assertEquals(2, notices().size());
    assertThat(notices().get(0)).startsWith(".venv is left out");

    news.clear();
    SyncResult plain = files.sync(project);
    files.sync(project);
    assertEquals(List.of("a.log"), plain.leftOut());
    assertTrue(plain.sent().contains(".venv/pyvenv.cfg"));
    assertEquals(2, notices().size());
    assertThat(notices().get(1)).startsWith("env holds a Python environment, which is being sent");
  }

  @Test
  void noticesADataSetBeforeItIsSent() throws Exception {
    put(project, "src/train.py", "");
    try (var data = new RandomAccessFile(put(project, "src/data/set", "").toFile(), "rw")) {
      data.setLength(SyncNotices.MANY_BYTES);
    }
    List<Boolean> hadBegun = new CopyOnWriteArrayList<>();
    onNews = progress -> hadBegun.add(Files.exists(remote.resolve("work/code")));
    sync(Project.at(project));
    assertEquals(false, hadBegun.get(0));
    assertEquals(1, notices().size());
    assertThat(notices().get(0)).startsWith("src/data is large, and is being sent: 1 file, 50M.");
  }

  @Test
  void manySmallFilesAreADataSetToo() {
    List<LocalFile> images =
        IntStream.range(0, SyncNotices.MANY_FILES)
            .mapToObj(i -> LocalFile.added(project, "/images/" + i % 2 + "/" + i, ""))
            .toList();
    assertThat(SyncNotices.of(images).get(0)).startsWith("images is large");
    assertEquals(List.of(), SyncNotices.of(images.subList(1, images.size())));
  }

  private Path sync(Project described) {
    return Path.of(files.sync(described).remotePath());
  }

  private List<String> notices() {
    return news.stream()
        .filter(progress -> progress.kind() == Progress.Kind.NOTICE)
        .map(Progress::message)
        .toList();
  }
}
