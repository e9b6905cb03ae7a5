package dev.berth.internal.files;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.RemoteFiles;
import dev.berth.internal.util.Scripts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cuts at chosen moments, made by stand-ins that end the stream's shell. */
class StageTest extends LocalFilesFixture {
  private static final int LARGE = 3 * ArchiveTransfer.SMALL;

  /** Ends the shell that would print the exit code. */
  private static final String CUT = "kill -KILL $STREAM";

  @Test
  void whatIsHardToCarryArrivesThroughMoreCutsThanATransferMayWaste() throws Exception {
    fillProject();
    for (int i = 0; i < 25; i++) {
      put(project, "many/" + i, noise(100_000 + i));
    }
    Files.setAttribute(put(project, "a-weights", noise(LARGE)), "unix:mode", 0444);
    RemoteFiles cutting =
        cutting("tar", "head -c 140000 | tar \"$@\" && [[ -f ${!#}/end ]] || " + CUT);
    cutting.upload(project, remote + "/up");
    assertEquals(tree(project), tree(remote.resolve("up")));
    assertEquals(List.of("up"), names(remote));
  }

  @Test
  void aTransferThatGetsNowhereGivesUpAndLeavesNothing() throws Exception {
    Path file = put(project, "weights", noise(LARGE));
    RemoteFiles cutting = cutting("tar", CUT);
    assertFails("with no progress", () -> cutting.upload(file, remote.toString()));
    await().atMost(Duration.ofMinutes(1)).until(() -> names(remote).isEmpty());
  }

  @Test
  void aCutDuringTheCommitSendsNothingAgain() throws Exception {
    Path file = put(project, "weights", noise(LARGE));
    put(remote, "weights", "old");
    tool("tar", "echo >>" + temp + "/archives; exec tar \"$@\"");
    cutting("mv", "[[ $3 != */named/* ]] || { " + CUT + "; sleep 1; }; exec mv \"$@\"")
        .upload(file, remote.toString());
    assertEquals(1, Files.size(temp.resolve("archives")));
    assertEquals(tree(project), tree(remote));
  }

  @Test
  void aStageThatIsLostAfterACutIsFilledAgain() throws Exception {
    put(project, "a", noise(LARGE));
    put(project, "b", noise(LARGE));
    String lose =
        "head -c 4000000 | tar \"$@\"; rm -rf %s/.berth-part-*; %s".formatted(remote, CUT);
    cutting("tar", "mkdir " + temp + "/once 2>/dev/null || exec tar \"$@\"; " + lose)
        .upload(project, remote.toString());
    assertEquals(tree(project), tree(remote));
  }

  @ParameterizedTest
  @ValueSource(ints = {100_000, 2_000_000})
  void aCutFileThatTarFillsWithZerosIsCompleted(int cutAt) throws Exception {
    put(project, "a", noise(150_000));
    put(project, "b", noise(LARGE));
    // This is how bsdtar leaves the file in which its input ends.
    String pad =
        """
        head -c %d | tar "$@"
        for file in $(find "${!#}" -type f -name '[ab]'); do
          own=%s/${file##*/}
          dd if=/dev/null of="$file" bs=1 seek=$(($(wc -c <"$own")))
          touch -r "$own" "$file"
        done
        """
            .formatted(cutAt, project);
    RemoteFiles cutting = cutting("tar", firstUnpacking(pad + CUT));
    cutting.upload(project, remote + "/up");
    assertEquals(tree(project), tree(remote.resolve("up")));
    Files.delete(temp.resolve("once"));
    assertEquals(tree(project), tree(Path.of(cutting.sync(project).remotePath())));
  }

  @Test
  void aFileFilledWithZerosGoesOnFromItsLastTrueBytesThroughMoreCuts() throws Exception {
    Path file = put(project, "weights", noise(LARGE));
    String pad =
        "tar \"$@\"; cd \"${!#}\"; rm end; dd if=/dev/zero of=data bs=65536 seek=10 count=%d; touch -r %s data; "
            .formatted(LARGE / 65536 - 10, file);
    tool(
        "dd",
        "[[ $2 == seek=* ]] || exec dd \"$@\"; echo $2 >>%s/seeks; ".formatted(temp)
            + "mkdir %s/twice 2>/dev/null || exec dd \"$@\"; head -c 655360 | dd \"$@\"; "
                .formatted(temp)
            + CUT);
    cutting("tar", firstUnpacking(pad + CUT)).upload(file, remote.toString());
    assertEquals(tree(project), tree(remote));
    assertEquals(List.of("seek=9", "seek=18"), Files.readAllLines(temp.resolve("seeks")));
  }

  @Test
  void aTargetThatAppearsDuringTheUploadIsNotTakenForTheCommit() throws Exception {
    put(project, "weights", noise(LARGE));
    String appear = "tar \"$@\"; rm \"${!#}/end\"; mkdir " + remote + "/up; ";
    cutting("tar", firstUnpacking(appear + CUT)).upload(project, remote + "/up");
    assertEquals(tree(project), tree(remote.resolve("up")));
    assertEquals(List.of("up"), names(remote));
  }

  @Test
  void aStageThatIsLostAfterTheLastByteIsNotTakenForTheCommit() throws Exception {
    Path file = put(project, "weights", noise(LARGE));
    String lose = "tar \"$@\"; rm -rf " + remote + "/.berth-part-*; ";
    RemoteFiles cutting = cutting("tar", firstUnpacking(lose + CUT));
    for (Path source : List.of(file, project)) {
      put(remote, "weights", "old");
      cutting.upload(source, remote.toString());
      assertEquals(tree(project), tree(remote));
      Files.delete(temp.resolve("once"));
    }
  }

  @Test
  void aNewFolderWhoseCommitWasCutIsNotSentAgain() throws Exception {
    fillProject();
    put(project, "weights", noise(LARGE));
    tool("tar", "echo >>" + temp + "/archives; exec tar \"$@\"");
    cutting("mv", "[[ $3 != */named/* ]] || { " + CUT + "; sleep 1; }; exec mv \"$@\"")
        .upload(project, remote + "/up");
    assertEquals(1, Files.size(temp.resolve("archives")));
    assertEquals(tree(project), tree(remote.resolve("up")));
    assertEquals(List.of("up"), names(remote));
  }

  @Test
  void theStageOfAClientThatNeverComesBackGoesByItself() throws Exception {
    tool("sleep", "[[ $1 != 1 ]] || ls -A " + remote + " >" + temp + "/seen");
    String script = Scripts.load("files/common.sh", "files/stage.sh", "files/upload.sh").text();
    put(temp, "upload", script);
    run(
        temp,
        "bash",
        "-c",
        "echo | PATH=$PWD/bin:$PATH bash upload archive 1a 0 file $PWD/remote/x x");
    await().atMost(Duration.ofMinutes(1)).until(() -> names(remote).isEmpty());
    assertEquals(".berth-part-1a\n", Files.readString(temp.resolve("seen")));
  }

  @Test
  void bytesThatTarMadeUpAreNotKeptWhenItsExitCodeIsLost() throws Exception {
    Path file = put(remote, "weights", noise(LARGE));
    String padded = "tar \"$@\" | head -c 102400; head -c 102400 /dev/zero; " + CUT;
    cutting("tar", "[[ $1 == -cf ]] && mkdir " + temp + "/once || exec tar \"$@\"; " + padded)
        .download(file.toString(), project);
    assertArrayEquals(noise(LARGE), Files.readAllBytes(project.resolve("weights")));
  }

  @Test
  void aSetgidFolderPassesOnItsBitAndItsGroup() throws Exception {
    assumeTrue(run(temp, "uname").startsWith("Linux"), "BSD passes on a group without the bit");
    String groups = run(temp, "id", "-G").strip();
    int group = groups.equals("0") ? 4242 : Integer.parseInt(groups.replaceAll(".* ", ""));
    Path shared = Files.createDirectory(remote.resolve("shared"));
    Files.setAttribute(shared, "unix:gid", group);
    Files.setAttribute(shared, "unix:mode", 02770);
    put(project, "shared/sub/file", "1");
    files.upload(project, shared + "/up");
    files.upload(project, remote.toString());
    files.sync(project, shared + "/code");
    put(project, "new", "2");
    files.sync(project, shared + "/code");
    files.download(project.toString(), shared.resolve("down"));
    try (Stream<Path> paths = Files.walk(shared)) {
      for (Path path : paths.toList()) {
        int mode = (int) Files.getAttribute(path, "unix:mode");
        assertEquals(group, Files.getAttribute(path, "unix:gid"), path.toString());
        assertEquals(Files.isDirectory(path) ? 02000 : 0, mode & 02002, path.toString());
      }
    }
  }

  private String firstUnpacking(String body) {
    return "[[ $1 == -x* ]] && mkdir " + temp + "/once 2>/dev/null || exec tar \"$@\"; " + body;
  }

  private RemoteFiles cutting(String tool, String body) throws Exception {
    tool(tool, body);
    return filesAfter("export STREAM=$$ PATH=" + temp + "/bin:$PATH");
  }
}
