package dev.berth.internal.files;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.RemoteFiles;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.util.LocalPaths;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Test;

class StoreTest extends LocalFilesFixture {
  @Test
  void aFileKeepsItsNameAndHasOneCopyForEachContent() throws Exception {
    List<Path> paths = new ArrayList<>();
    for (String name : AWKWARD_NAMES) {
      paths.add(put(project, name, "same"));
    }
    paths.add(Files.createSymbolicLink(project.resolve("link.jar"), put(temp, "target", "other")));
    paths.add(put(project, "elsewhere/data", "same"));
    paths.add(put(project, "empty", ""));
    paths.add(paths.get(0));
    RemoteFiles counted = countingArchives();

    List<String> copies = counted.store(paths, path -> false);

    for (int i = 0; i < paths.size(); i++) {
      assertEquals(paths.get(i).getFileName(), local(copies.get(i)).getFileName());
      assertEquals(-1, Files.mismatch(paths.get(i), local(copies.get(i))));
    }
    assertEquals(paths.size() - 2, Set.copyOf(copies).size());
    assertEquals(copies, counted.store(paths, path -> true));
    assertEquals(1, archives());
    Path base = local(copies.get(0)).getParent().getParent();
    assertEquals(3, names(base).size());
    assertEquals(0, (int) Files.getAttribute(base, "unix:mode") & 077);
  }

  @Test
  void anEditThatKeepsSizeAndTimeGetsANewCopy() throws Exception {
    Path jar = put(project, "a.jar", "one");
    FileTime time = Files.getLastModifiedTime(jar);
    String first = store(jar);
    Files.setLastModifiedTime(put(project, "a.jar", "two"), time);

    assertEquals("two", Files.readString(local(store(jar))));
    assertEquals("one", Files.readString(local(first)));
  }

  @Test
  void aLinkThatLeadsToAnotherFileOfTheSameTimesIsNotTakenForUnchanged() throws Exception {
    Instant past = Instant.now().minusSeconds(60);
    List<ProjectManifest> scans = new ArrayList<>();
    for (String target : List.of("v1.conf", "v2.conf")) {
      Path path = put(temp, target, target);
      LocalFile file =
          new LocalFile(path, "/app.conf", LocalFile.Kind.FILE, 0644, 7, past, past, null, null);
      scans.add(new ProjectManifest(List.of(file), Instant.now(), new HashMap<>()));
    }

    assertNotEquals(scans.get(0).stamps(), scans.get(1).stamps());
  }

  @Test
  void sendsAgainOnlyWhatAPurgeTookOrCutShort() throws Exception {
    List<Path> jars =
        List.of(put(project, "gone", "1"), put(project, "short", "22"), put(project, "ok", "22"));
    List<String> copies = files.store(jars, path -> true);
    Object untouched = Files.getAttribute(local(copies.get(2)), "unix:ino");
    Files.delete(local(copies.get(0)));
    Files.writeString(local(copies.get(1)), "2");

    assertEquals(copies, files.store(jars, path -> true));

    assertEquals("1", Files.readString(local(copies.get(0))));
    assertEquals("22", Files.readString(local(copies.get(1))));
    assertEquals(untouched, Files.getAttribute(local(copies.get(2)), "unix:ino"));
  }

  @Test
  void threadsThatStoreTheSameAtOnceSendItOnce() throws Exception {
    List<Path> paths = List.of(put(temp, "big.jar", noise(2 << 20)), project);
    put(project, "A.class", "a");
    RemoteFiles counted = countingArchives();

    assertEquals(
        1, atOnce(Collections.nCopies(50, () -> counted.store(paths, path -> true))).size());
    assertEquals(2, archives());
  }

  @Test
  void twoClientsThatRaceBothSucceed() throws Exception {
    List<Path> jars = List.of(put(project, "a.jar", "a"), put(project, "b.jar", "b"));
    Path met = Files.createDirectory(temp.resolve("met"));
    String meet =
        "cd %s; : >$$; until (($(ls | wc -l) == 2 || SECONDS > 60)); do sleep 0.02; done; exec tar \"$@\""
            .formatted(Sh.quote(met.toString()));
    RemoteFiles one = filesWithTar(meet);
    RemoteFiles other = filesWithTar(meet);

    Set<List<String>> copies =
        atOnce(List.of(() -> one.store(jars, path -> true), () -> other.store(jars, path -> true)));

    assertEquals(2, names(met).size());
    assertEquals(Set.of(files.store(jars, path -> true)), copies);
    assertEquals(2, names(remote.resolve("work/code/files.stored")).size());
  }

  @Test
  void aFolderHasWhatIsIncludedWithLinksFollowedAndNothingIgnored() throws Exception {
    put(project, ".gitignore", "*.class");
    put(project, "lib/A.class", "a");
    put(project, "legal/NOTICE", "");
    Files.setAttribute(put(temp, "etc/java", "#!/bin/sh"), "unix:mode", 0755);
    Map.of(
            "conf", "../etc",
            "lib/java", "../../etc/java",
            "lib/top", "..",
            "above", "..",
            "self", "self",
            "dangling", "nowhere")
        .forEach((name, target) -> link(project.resolve(name), target));
    link(temp.resolve("etc/back"), "../project");
    Path spelt = link(temp.resolve("jre"), "project");
    Set<Path> asked = ConcurrentHashMap.newKeySet();

    Predicate<Path> include =
        path -> {
          asked.add(path);
          return !path.endsWith("legal");
        };

    Path copy = local(files.store(List.of(spelt), include).get(0));

    assertEquals(
        Set.of(".gitignore", "conf", "conf/java", "lib", "lib/A.class", "lib/java"),
        tree(copy).keySet());
    assertEquals(tree(temp).get("etc/java"), tree(copy).get("lib/java"));
    assertTrue(asked.contains(spelt.resolve("conf/java")), asked::toString);
    assertFalse(asked.contains(spelt) || asked.contains(spelt.resolve("legal/NOTICE")));
  }

  @Test
  void anEditedFolderGetsANewCopyApartFromItsSyncs() throws Exception {
    put(project, "A.class", "one");
    RecentWrites writes = new RecentWrites();
    files = new LinkFiles(host, host::link, writes, reporter());
    Path first = local(store(project));
    assertTrue(writes.lines().contains(first.getParent().toString()), writes.lines());
    assertNotEquals(first.getParent(), local(files.sync(project).remotePath()).getParent());
    assertEquals(first, local(store(project)));

    put(project, "A.class", "two");

    assertEquals("two", Files.readString(local(store(project) + "/A.class")));
    assertEquals("one", Files.readString(first.resolve("A.class")));
  }

  @Test
  void refusesAMissingPathAndPassesOnWhatTheFilterThrows() throws Exception {
    Path file = put(project, "a", "");
    List<Path> paths = List.of(file, temp.resolve("absent"));
    assertThrows(IllegalArgumentException.class, () -> files.store(paths, path -> true));
    assertEquals(List.of(), files.store(List.of(), path -> true));
    assertFalse(Files.exists(remote.resolve("work/code")));

    IllegalStateException own = new IllegalStateException();
    Predicate<Path> broken =
        path -> {
          throw own;
        };
    assertSame(own, assertThrows(Exception.class, () -> files.store(List.of(project), broken)));
  }

  private String store(Path path) {
    return files.store(List.of(path), entry -> true).get(0);
  }

  private Path local(String copy) {
    return LocalPaths.path(temp.getFileSystem(), copy);
  }

  private static Path link(Path link, String target) {
    return Uncheck.get(() -> Files.createSymbolicLink(link, Path.of(target)));
  }

  private RemoteFiles countingArchives() throws IOException {
    return filesWithTar("echo >>" + Sh.quote(temp + "/archives") + "; exec tar \"$@\"");
  }

  private long archives() throws IOException {
    return Files.size(temp.resolve("archives"));
  }

  private static <T> Set<T> atOnce(List<Callable<T>> calls) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      Set<T> results = new HashSet<>();
      for (Future<T> result : threads.invokeAll(calls)) {
        results.add(result.get());
      }
      return results;
    } finally {
      threads.shutdownNow();
    }
  }
}
