package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.RemoteFiles;
import dev.berth.SyncResult;
import dev.berth.internal.util.Threads;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SyncTest extends LocalFilesFixture {
  @Test
  void sendsOnlyWhatChangedAndLeavesEarlierSnapshotsAlone() throws Exception {
    fillProject();
    put(project, "weights", noise(2 * ArchiveTransfer.SMALL));
    SyncResult first = files.sync(project);
    Map<String, String> before = tree(project);
    assertEquals(before, treeOf(first));
    assertTrue(first.remotePath().startsWith(remote + "/work/code/project-"), first.remotePath());
    assertEquals(040700, Files.getAttribute(Path.of(first.remotePath()).getParent(), "unix:mode"));

    put(project, "data", "changed");
    put(project, "new/file", "new");
    Files.delete(project.resolve("end"));
    Files.setAttribute(project.resolve("run.sh"), "unix:mode", 0755);
    SyncResult second = filesAfter("").sync(project);
    assertEquals(List.of("data", "new/file", "run.sh"), second.sent());
    assertEquals(21, second.bytesSent());
    assertEquals(tree(project), treeOf(second));
    assertEquals(before, treeOf(first));
  }

  @Test
  void anUnchangedProjectGivesTheSameSnapshotEvenIfFilesWereTouched() throws Exception {
    fillProject();
    String first = files.sync(project).remotePath();
    Files.setLastModifiedTime(project.resolve("data"), FileTime.fromMillis(5000));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> !scanned().stamps().equals(ProjectManifest.TOO_FRESH));
    for (int again = 0; again < 2; again++) {
      assertEquals(first + " (nothing sent)", files.sync(project).toString());
    }
    Path snapshot = Path.of(first);
    Path manifest =
        snapshot.resolveSibling(Sync.RECORDS + "/" + snapshot.getFileName() + "/manifest");
    assertTrue(Files.readString(manifest).startsWith(scanned().stamps()));
  }

  @Test
  void anEditThatKeepsSizeAndTimeIsSeen() throws Exception {
    Path file = put(project, "seed", "0");
    FileTime time = Files.getLastModifiedTime(file);
    for (int seed = 1; seed < 6; seed++) {
      if (seed % 2 == 0) {
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> !scanned().stamps().equals(ProjectManifest.TOO_FRESH));
      }
      files.sync(project);
      Files.setLastModifiedTime(Files.writeString(file, "" + seed), time);
      assertEquals("" + seed, files.read(files.sync(project).remotePath() + "/seed"));
    }
  }

  @Test
  void deletingAFileOrAFolderIsAChange() throws Exception {
    put(project, "kept", "");
    Path file = put(project, "folder/file", "");
    files.sync(project);
    for (Path gone : List.of(file, file.getParent(), project.resolve("kept"))) {
      Files.delete(gone);
      assertEquals(tree(project), treeOf(files.sync(project)));
    }
    assertEquals(files.sync(project), files.sync(project));
  }

  @Test
  void whatAJobWritesStaysInItsSnapshot() throws Exception {
    put(project, "train.py", "1");
    put(remote, "base/notes", "the user's own");
    Path first = Path.of(files.sync(project, remote + "/base").remotePath());
    put(first, "out/model", "trained");
    assertEquals(first.toString(), files.sync(project, remote + "/base/").remotePath());

    put(project, "train.py", "2");
    assertEquals(tree(project), treeOf(files.sync(project, remote + "/base")));
    assertEquals("trained", Files.readString(first.resolve("out/model")));
    assertEquals("the user's own", Files.readString(remote.resolve("base/notes")));
  }

  @Test
  void whatAJobEditsReachesNoOtherSnapshot() throws Exception {
    for (String name : List.of("edited", "purged", "chmodded", "intact", "other")) {
      put(project, name, "mine");
    }
    Path first = Path.of(files.sync(project).remotePath());
    put(project, "other", "new");
    Path second = Path.of(files.sync(project).remotePath());
    put(second, "edited", "JOBS");
    Files.delete(second.resolve("purged"));
    Files.setAttribute(second.resolve("chmodded"), "unix:mode", 0700);

    SyncResult third = files.sync(project);
    assertEquals(List.of("chmodded", "edited", "purged"), third.sent());
    assertEquals(tree(project), treeOf(third));
    assertEquals("mine", Files.readString(first.resolve("edited")));
    assertEquals("JOBS", Files.readString(second.resolve("edited")));
  }

  @Test
  void aFileEditedJustBeforeItIsCopiedIsSentInstead() throws Exception {
    put(project, "config", "mine");
    String first = files.sync(project).remotePath();
    put(project, "other", "new");
    RemoteFiles racing =
        filesWithTar("[[ $1 != -cf ]] || printf JOBS >'" + first + "/config'; exec tar \"$@\"");
    assertEquals(tree(project), treeOf(racing.sync(project)));
  }

  @Test
  void aSnapshotThatWasRemovedIsMadeAgain() throws Exception {
    put(project, "file", "1");
    String first = files.sync(project).remotePath();
    run(temp, "rm", "-r", first);
    SyncResult second = files.sync(project);
    assertNotEquals(first, second.remotePath());
    assertEquals(tree(project), treeOf(second));
  }

  @Test
  void syncsAtOnceEachGiveAWholeSnapshot() throws Exception {
    fillProject();
    for (int round = 0; round < 2; round++) {
      put(project, "round", "" + round);
      List<CompletableFuture<SyncResult>> syncs =
          Stream.generate(() -> Threads.supply(() -> files.sync(project))).limit(4).toList();
      for (CompletableFuture<SyncResult> sync : syncs) {
        assertEquals(tree(project), treeOf(sync.get()));
      }
    }
  }

  @Test
  void aSyncThatFailsLeavesNoSnapshot() throws Exception {
    put(project, "weights", noise(2 * ArchiveTransfer.SMALL));
    assertFails(
        "File too large", () -> filesAfter("ulimit -f 500").sync(project, remote.toString()));
    assertEquals(List.of(Sync.RECORDS), List.copyOf(tree(remote).keySet()));
  }

  @Test
  void snapshotsInsideTheProjectAreNotSynced() throws Exception {
    put(project, "file", "1");
    String first = files.sync(project, project + "/snapshots").remotePath();
    assertEquals(first, files.sync(project, project + "/snapshots").remotePath());
  }

  @Test
  void withoutModesScriptsBecomeExecutableWithUnixLineEnds() throws Exception {
    // Like NTFS, a zip file has no modes.
    try (FileSystem zip =
        FileSystems.newFileSystem(temp.resolve("c.zip"), Map.of("create", "true"))) {
      Path windows = zip.getPath("/project");
      put(windows, "bin/train", "#!/bin/sh\r\necho trained\r\n");
      put(windows, "table.csv", "a\r\n");
      put(windows, "junk.tmp", "");
      put(windows, ".gitignore", "*.tmp\r\n".getBytes(UTF_16));
      Path snapshot = Path.of(files.sync(windows).remotePath());
      assertEquals("trained\n", run(snapshot, snapshot + "/bin/train"));
      assertEquals("a\r\n", Files.readString(snapshot.resolve("table.csv")));
      assertEquals(0100644, Files.getAttribute(snapshot.resolve("table.csv"), "unix:mode"));
      assertFalse(Files.exists(snapshot.resolve("junk.tmp")));
      assertEquals(snapshot.toString(), files.sync(windows).remotePath());

      files.download(snapshot.toString(), zip.getPath("/back"));
      assertEquals("a\r\n", Files.readString(zip.getPath("/back/table.csv")));
    }
  }

  private ProjectManifest scanned() throws IOException {
    Instant start = Instant.now();
    return new ProjectManifest(LocalTree.whole(project), start, new HashMap<>());
  }

  private static Map<String, String> treeOf(SyncResult result) throws IOException {
    return tree(Path.of(result.remotePath()));
  }
}
