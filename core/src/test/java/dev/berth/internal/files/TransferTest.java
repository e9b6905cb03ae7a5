package dev.berth.internal.files;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Progress;
import dev.berth.RemoteFile;
import dev.berth.RemoteFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransferTest extends LocalFilesFixture {
  private static final int LARGE = 3 * ArchiveTransfer.SMALL;
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @ParameterizedTest
  @ValueSource(ints = {10, LARGE})
  void aFolderGoesAndComesBackWithItsModesAndLinks(int size) throws Exception {
    fillProject();
    put(project, "weights", noise(size));
    put(project, ".gitignore", "*");
    Path there = remote.resolve("new/it's here");
    files.upload(project, there.toString());
    assertEquals(tree(project), tree(there));
    assertEquals(List.of("it's here"), names(there.getParent()));

    Files.createLink(there.resolve("twin"), there.resolve("weights"));
    files.download(there.toString(), temp.resolve("back/again"));
    assertEquals(tree(there), tree(temp.resolve("back/again")));
    assertEquals(List.of("again"), names(temp.resolve("back")));
  }

  @Test
  void aFileOfAnyNameGoesAndComesBackWithItsTime() throws Exception {
    FileTime time = FileTime.fromMillis(1_600_000_000_000L);
    Path back = Files.createDirectory(temp.resolve("back"));
    for (String name : AWKWARD_NAMES) {
      files.upload(Files.setLastModifiedTime(put(project, name, name), time), remote + "/in/");
      files.download(remote + "/in/" + name, back);
    }
    assertEquals(tree(project), tree(back));
    assertEquals(time, Files.getLastModifiedTime(back.resolve("data")));
  }

  @Test
  void aLinkThatIsNamedIsFollowed() throws Exception {
    Path link = Files.createSymbolicLink(temp.resolve("link"), put(project, "real", "text"));
    files.upload(link, remote + "/copy");
    files.download(link.toString(), temp.resolve("back"));
    assertFalse(
        Files.isSymbolicLink(remote.resolve("copy")) || Files.isSymbolicLink(temp.resolve("back")));
    assertEquals(
        "texttext",
        Files.readString(remote.resolve("copy")) + Files.readString(temp.resolve("back")));
  }

  @Test
  void aFolderMergesWithOneThatIsThere() throws Exception {
    put(project, "sub/both", "new");
    put(project, "sub/fresh/file", "new");
    for (String side : List.of("up", "down")) {
      put(remote, side + "/sub/both", "old");
      put(remote, side + "/sub/theirs", "old");
    }
    files.upload(project, remote + "/up");
    files.download(project.toString(), remote.resolve("down"));
    put(project, "sub/theirs", "old");
    assertEquals(tree(project), tree(remote.resolve("up")));
    assertEquals(tree(project), tree(remote.resolve("down")));
  }

  @Test
  void aFileAndAFolderNeverReplaceEachOther() throws Exception {
    put(project, "x", "file");
    Path kept = put(remote, "x/kept", "kept");
    assertFails("directory", () -> files.upload(project, remote.toString()));
    assertFails("a folder cannot replace it", () -> files.upload(project, kept.toString()));
    assertFails("another kind", () -> files.download(project.toString(), kept));
    assertFails("on this machine", () -> files.download(project.toString(), remote));
    assertEquals("kept", Files.readString(kept));
    assertEquals(List.of("x"), names(remote));
  }

  @Test
  void listsReadsAndWritesAnyName() {
    for (String name : AWKWARD_NAMES) {
      String path = remote + "/made/" + name;
      assertFalse(files.exists(path));
      files.write(path, name + "\r\n\0");
      assertTrue(files.exists(path));
      assertEquals(name + "\r\n\0", files.read(path));
    }
    List<RemoteFile> listed = files.list(remote + "/made");
    assertEquals(
        AWKWARD_NAMES.stream().sorted().toList(), listed.stream().map(RemoteFile::name).toList());
    assertEquals(remote + "/made/ spaced ", listed.get(0).path());
    assertEquals(11, listed.get(0).size());
    assertTrue(files.list(remote.toString()).get(0).isDirectory());
    assertTrue(
        files.list(remote.toString()).toString().matches("\nNAME +SIZE +MODIFIED\nmade/ .*Z"));
    assertEquals(List.of(), files.list(project.toString()));
  }

  @Test
  void writingKeepsAPrivateFilePrivate() throws Exception {
    Path token = Files.setAttribute(put(remote, "token", "old"), "unix:mode", 0600);
    files.write(token.toString(), "");
    assertEquals(0100600, Files.getAttribute(token, "unix:mode"));
    assertEquals("", files.read(token.toString()));
  }

  @Test
  void badPathsAreNamedInTheError() throws Exception {
    String none = remote + "/none";
    assertFails(none + ": No such file", () -> files.read(none));
    assertFails(none + ": No such folder", () -> files.list(none));
    assertFails("No such file or folder", () -> files.download(none, temp.resolve("a/b")));
    assertFalse(Files.exists(temp.resolve("a")));
    assertFails("not a regular file", () -> files.write(remote.toString(), "x"));
    Path huge = put(remote, "huge", new byte[(8 << 20) + 1]);
    assertFails("Use download", () -> files.read(huge.toString()));
    assertThrows(IllegalArgumentException.class, () -> files.upload(temp.resolve("none"), none));
    assertThrows(IllegalArgumentException.class, () -> files.sync(huge));
    assertThrows(IllegalArgumentException.class, () -> files.exists(""));
  }

  @Test
  void aLongTransferReportsProgressAndAShortOneIsSilent() throws Exception {
    files.upload(put(project, "small", "x"), remote.toString());
    assertEquals(List.of(), news);
    files.upload(put(project, "large", noise(LARGE)), remote.toString());
    assertTrue(news.get(0).fraction().isPresent());
    Progress last = news.get(news.size() - 1);
    assertEquals(Progress.Kind.DONE, last.kind());
    assertEquals("3M of 3M", last.message());
  }

  @Test
  void aFileSizeLimitLeavesTheOldFile() throws Exception {
    Path old = put(remote, "weights", "old");
    Path large = put(project, "weights", noise(LARGE));
    assertFails("File too large", () -> filesAfter("ulimit -f 500").upload(large, old.toString()));
    assertEquals("old", Files.readString(old));
    assertEquals(List.of("weights"), names(remote));
  }

  @Test
  void anArchiveCutBetweenTwoFilesIsNotTakenForAWholeOne() throws Exception {
    put(project, "a", "1");
    put(project, "b", "2");
    RemoteFiles cutting = filesWithTar("head -c 1536 | tar \"$@\"");
    assertFails("cut short", () -> cutting.upload(project, remote.toString()));
    assertEquals(List.of(), names(remote));
  }

  @Test
  void aFileThatTarCouldNotReadToItsEndIsNotKept() throws Exception {
    Path old = put(project, "weights", "old");
    put(remote, "weights", "new");
    RemoteFiles failing =
        filesWithTar("tar \"$@\"; [[ $1 != -cf ]] || echo 'Read error' >&2; exit 2");
    assertFails("Read error", () -> failing.download(remote + "/weights", old));
    RemoteFiles broken = filesWithTar("echo 'Cannot start' >&2; exit 2");
    assertFails("Cannot start", () -> broken.download(remote + "/weights", old));
    assertEquals("old", Files.readString(old));
    assertEquals(List.of("weights"), names(project));
  }

  @Test
  void anInterruptLeavesTheOldFileOnEitherSide() throws Exception {
    Path large = put(project, "weights", noise(LARGE));
    Path old = put(remote, "weights", "old");
    onNews = this::interruptOnceStaged;
    // Each stand-in passes a part of the archive, and then waits until its caller has gone.
    RemoteFiles down = filesWithTar("tar \"$@\" | head -c 1000000; [[ $1 != -cf ]] || cat");
    assertInterrupted(() -> down.download(large.toString(), old));
    awaitNoStage();
    Path gone = temp.resolve("gone");
    RemoteFiles up =
        filesWithTar(
            "{ head -c 1000000; until [[ -e "
                + gone
                + " ]]; do sleep 0.1; done; cat; } | tar \"$@\"");
    assertInterrupted(() -> up.upload(large, old.toString()));
    Files.createFile(gone);
    awaitNoStage();
    assertEquals("old", Files.readString(old));

    onNews = progress -> {};
    files.upload(large, old.toString());
    assertArrayEquals(noise(LARGE), Files.readAllBytes(old));
  }

  private void interruptOnceStaged(Progress progress) {
    if (progress.kind() == Progress.Kind.STATUS) {
      await().atMost(PATIENCE).until(() -> names(remote).size() == 2);
      Thread.currentThread().interrupt();
    }
  }

  private void assertInterrupted(Runnable transfer) {
    ClusterException error = assertThrows(ClusterException.class, transfer::run);
    assertTrue(Thread.interrupted());
    assertInstanceOf(InterruptedException.class, error.getCause());
  }

  private void awaitNoStage() {
    await().atMost(PATIENCE).until(() -> names(remote).equals(List.of("weights")));
  }
}
