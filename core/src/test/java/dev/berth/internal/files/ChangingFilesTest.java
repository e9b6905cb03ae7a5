package dev.berth.internal.files;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.RemoteFiles;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A stand-in for tar saves the file, which fixes the moment: after the scan, during the reading.
 */
class ChangingFilesTest extends LocalFilesFixture {
  private static final int LARGE = 3 * ArchiveTransfer.SMALL;
  private static final Map<String, String> SAVES =
      Map.of(
          "grows", "printf 'epochs = 1000' >config",
          "shrinks", "printf 'e = 1' >config",
          "is rewritten", "printf 7 | dd of=config conv=notrunc 2>/dev/null",
          "is replaced", "printf 'epochs = 1000' >new && mv new config",
          "is renamed", "mv config other");

  @ParameterizedTest
  @ValueSource(strings = {"grows", "shrinks", "is rewritten", "is replaced", "is renamed"})
  void aFileArrivesInOneWholeVersionWhenIt(String save) throws Exception {
    put(project, "a-first", noise(LARGE));
    RemoteFiles saving =
        filesWithTar(once("cd " + project + " && " + SAVES.get(save)) + "exec tar \"$@\"");
    reset();
    saving.upload(project, remote + "/up");
    assertEquals(tree(project), tree(remote.resolve("up")));
    reset();
    Path snapshot = Path.of(saving.sync(project).remotePath());
    assertEquals(tree(project), tree(snapshot));
    assertEquals(List.of(), files.sync(project).sent());
    reset();
    saving.download(project.toString(), temp.resolve("down"));
    assertEquals(tree(project), tree(temp.resolve("down")));
  }

  @Test
  void aLargeFileThatIsRewrittenHalfwayIsNotAMixOfTwo() throws Exception {
    Path file = put(project, "weights", noise(LARGE));
    String save =
        once("dd if=/dev/zero of=" + file + " bs=" + LARGE + " count=1 conv=notrunc 2>/dev/null");
    String halfway = "{ dd bs=512 count=100 2>/dev/null; " + save + "cat; }";
    RemoteFiles saving =
        filesWithTar(
            "case $1 in -cf) tar \"$@\" | %s ;; -x*) %<s | tar \"$@\" ;; *) tar \"$@\" ;; esac"
                .formatted(halfway));
    saving.upload(file, remote + "/up");
    assertArrayEquals(new byte[LARGE], Files.readAllBytes(remote.resolve("up")));
    put(project, "weights", noise(LARGE));
    Files.delete(temp.resolve("saved"));
    saving.download(file.toString(), temp.resolve("down"));
    assertArrayEquals(new byte[LARGE], Files.readAllBytes(temp.resolve("down")));
  }

  @Test
  void aLogThatNeverRestsGoesUpAsItWasAtOneMoment() throws Exception {
    Path log = put(project, "log", "line\n");
    AtomicBoolean stop = new AtomicBoolean();
    CompletableFuture<Path> writer =
        Threads.supply(
            () -> {
              while (!stop.get()) {
                Files.writeString(log, "line\n", APPEND);
                Waits.sleep(Duration.ofMillis(2));
              }
              return log;
            });
    String sent;
    try {
      sent = files.read(files.sync(project).remotePath() + "/log");
    } finally {
      stop.set(true);
    }
    assertFalse(sent.isEmpty());
    assertTrue(Files.readString(writer.get()).startsWith(sent));
  }

  @Test
  void aLogThatNeverRestsComesDownWithANotice() throws Exception {
    Path log = put(remote, "log", "line\n");
    filesWithTar("tar \"$@\"; [[ $1 != -cf ]] || echo line >>" + log)
        .download(log.toString(), project);
    assertTrue(Files.readString(project.resolve("log")).matches("(line\n)+"));
    assertTrue(news.toString().contains("still being written"), news.toString());
  }

  @Test
  void aFileThatIsRewrittenWithoutEndIsRefusedByName() throws Exception {
    Path file = put(remote, "state", "1");
    Path old = put(project, "state", "old");
    RemoteFiles busy = filesWithTar("tar \"$@\"; [[ $1 != -cf ]] || printf %09d $$ >" + file);
    assertFails("state keeps changing", () -> busy.download(file.toString(), old));
    assertEquals("old", Files.readString(old));
    assertEquals(List.of("state"), names(project));
  }

  @Test
  void aGrowingLogDoesNotHideAFileThatCannotBeRead() throws Exception {
    Path log = put(remote, "out/log", "line\n");
    put(remote, "out/secret", "1");
    // A mode would not stop root, so the stand-in refuses the file.
    RemoteFiles refusing =
        filesWithTar(
            """
            [[ $1 == -cf ]] || exec tar "$@"
            names=$(tr '\\0' '\\n')
            grep -v secret <<<"$names" | tr '\\n' '\\0' | tar "$@"
            echo line >>%s
            [[ $names != *secret* ]] || { echo 'secret: Permission denied' >&2; exit 2; }
            """
                .formatted(log));
    assertFails("secret: Permission denied", () -> refusing.download(remote + "/out", project));
    assertEquals(List.of(), names(project));
  }

  @ParameterizedTest
  @ValueSource(strings = {"h", "longer half"})
  void aFileThatIsRemovedAndWrittenAnewDoesNotComeHalfWritten(String half) throws Exception {
    Path file = put(remote, "model", "1");
    // The old file is moved and not removed, so that the new one cannot get its inode.
    filesWithTar(
            """
            [[ $1 == -cf ]] || exec tar "$@"
            if mkdir %1$s/first 2>/dev/null; then
              tar "$@"; printf 23 >>model
            elif mkdir %1$s/second 2>/dev/null; then
              mv model %1$s/old; printf '%2$s' >model; tar "$@"; printf ' and the rest' >>model
            else
              tar "$@"
            fi
            """
                .formatted(temp, half))
        .download(file.toString(), project);
    assertEquals(half + " and the rest", Files.readString(project.resolve("model")));
  }

  @Test
  void aFileThatIsReplacedAfterEachReadingComesInTheVersionThatWasRead() throws Exception {
    Path file = put(remote, "model", "whole");
    filesWithTar("tar \"$@\"; [[ $1 != -cf ]] || { printf whole >new; mv new model; }")
        .download(file.toString(), project);
    assertEquals("whole", Files.readString(project.resolve("model")));
  }

  private String once(String save) {
    return "[[ $1 == --version ]] || ! mkdir %s/saved 2>/dev/null || (%s); ".formatted(temp, save);
  }

  private void reset() throws Exception {
    Files.deleteIfExists(temp.resolve("saved"));
    Files.deleteIfExists(project.resolve("other"));
    put(project, "config", "epochs = 5");
  }
}
