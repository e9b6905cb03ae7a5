package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Profile;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.TarOutput;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchiveTest extends LocalFilesFixture {
  private static final byte[] BYTES = {1};

  @ParameterizedTest
  @ValueSource(strings = {"../escaped", "./a/../../escaped", "/escaped"})
  void aNameThatLeadsOutOfTheTargetIsRefused(String name) {
    String path = name.startsWith("/") ? temp + name : name;
    assertFails(
        "no place inside",
        () -> unpack(tar -> tar.file("fine", 0644, BYTES).file(path, 0644, BYTES)));
    assertEquals(List.of("project", "remote"), names(temp));
    assertEquals(List.of(), names(project));
  }

  @Test
  void nothingIsWrittenThroughALinkToTheOutside() throws Exception {
    assertFails(
        "outside",
        () -> unpack(tar -> tar.symlink("out", remote.toString()).file("out/x", 0644, BYTES)));
    assertFails("outside", () -> unpack(tar -> tar.directory("out/left-by-the-first", 0755)));
    assertEquals(List.of(), names(remote));

    Path victim = put(remote, "victim", "safe");
    Files.createSymbolicLink(project.resolve("file"), victim);
    unpack(tar -> tar.file("file", 0644, BYTES));
    assertEquals("safe", Files.readString(victim));
    assertFalse(Files.isSymbolicLink(project.resolve("file")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"..\\x", "C:x", "a:stream", "NUL", "con.txt", "dots...", "space ", "a?"})
  void windowsGetsNoNameThatMeansSomethingElseThere(String name) {
    assertFalse(LocalNames.isPlain(name, true));
    assertTrue(LocalNames.isPlain(name, false));
    assertTrue(LocalNames.isPlain("console.log", true));
  }

  @Test
  void namesThatTheDiskWouldJoinAreRefused() throws Exception {
    List<String> twins = List.of("./a/Model.pt", "./b/model.pt", "./a/model.pt");
    assertFails(
        "./a/Model.pt and ./a/model.pt would be one file",
        () -> LocalNames.refuseCollisions(twins, String::equalsIgnoreCase));
    assertFails(
        "one file",
        () -> LocalNames.refuseCollisions(List.of("./\u00e9", "./e\u0301"), (a, b) -> true));
    LocalNames.refuseCollisions(twins.subList(0, 2), (a, b) -> true);
    assertTrue(LocalNames.areOneFile(project, "a", "a"));
    assertFalse(LocalNames.areOneFile(project, "a", "b"));
    assertEquals(List.of(), names(project));
  }

  @Test
  void sizesFrom8GibOnAgreeWithTar() throws Exception {
    long size = (9L << 30) + 5;
    ByteArrayOutputStream header = new ByteArrayOutputStream();
    assertThrows(
        EOFException.class,
        () ->
            TarOutput.write(
                header,
                tar -> tar.file("huge", 0644, Instant.now(), size, InputStream.nullInputStream())));
    Path archive = put(temp, "huge.tar", header.toByteArray());
    try (RandomAccessFile holes = new RandomAccessFile(archive.toFile(), "rw");
        RandomAccessFile huge = new RandomAccessFile(project.resolve("huge").toFile(), "rw")) {
      holes.setLength((9L << 30) + 10240);
      huge.setLength(size);
    }
    assertTrue(run(temp, "tar", "-tvf", "huge.tar").contains(" " + size + " "));

    Files.delete(archive);
    run(
        project,
        "bash",
        "-c",
        "{ tar -cf - --format=gnu huge || tar -cf - --format=gnutar huge; } | head -c 512 >../start");
    try (InputStream start = Files.newInputStream(temp.resolve("start"))) {
      assertEquals(size, new TarInput(start).next().size());
    }
  }

  @Test
  void aDamagedHeaderIsRefused() {
    assertFails("damaged", () -> read(noise(512)).next());
    for (String name : List.of("short", "long".repeat(50))) {
      byte[] archive = TarOutput.toBytes(tar -> tar.file(name, 0644, BYTES));
      archive[1]++;
      assertFails("damaged", () -> read(archive).next());
    }
  }

  @Test
  void aLongAbsoluteNameIsRefusedLikeAShortOne() {
    assertFails(
        "no place inside", () -> unpack(tar -> tar.file("/" + "x".repeat(150), 0644, BYTES)));
  }

  @Test
  void anArchiveThatEndsAnywhereBeforeItsEndMarkIsACut() {
    byte[] whole =
        TarOutput.toBytes(tar -> tar.directory("a", 0700).file("b".repeat(150), 0600, noise(700)));
    for (int length = 0; length < whole.length - 512; length += 64) {
      TarInput cut = read(Arrays.copyOf(whole, length));
      assertThatThrownBy(() -> namesIn(cut)).isInstanceOf(LinkCutException.class);
    }
  }

  @Test
  void whatFollowsTheEndMarkIsLeftForTheCaller() throws IOException {
    InputStream in = new ByteArrayInputStream(("\0".repeat(512) + "tar: failed").getBytes(UTF_8));
    assertThat(new TarInput(in).next()).isNull();
    assertThat(in).hasContent("tar: failed");
  }

  @Test
  void namesOfEveryLengthComeBackFromTarAsTheyWent() throws Exception {
    Random random = new Random(1);
    List<String> letters = List.of("a", "\\", " ", "é", "模", "😀");
    List<String> sent = new ArrayList<>();
    for (int length = 0; length < 60; length++) {
      sent.add(
          length
              + random.ints(length, 0, letters.size()).mapToObj(letters::get).collect(joining()));
    }
    put(
        temp,
        "in.tar",
        TarOutput.toBytes(
            tar -> {
              for (String name : sent) {
                tar.symlink(name, name);
              }
            }));
    run(
        project,
        "bash",
        "-c",
        "export LC_ALL=C; tar -xf ../in.tar && { tar -cf ../out.tar --format=gnu . || tar -cf ../out.tar --format=gnutar .; }");

    TarInput back = read(Files.readAllBytes(temp.resolve("out.tar")));
    assertThat(back.next().name()).isEqualTo("./");
    for (TarInput.Header link = back.next(); link != null; link = back.next()) {
      assertThat(link.name()).isEqualTo("./" + link.target());
      assertThat(sent.remove(link.target())).isTrue();
    }
    assertThat(sent).isEmpty();
  }

  private static TarInput read(byte[] archive) {
    return new TarInput(new ByteArrayInputStream(archive));
  }

  private static List<String> namesIn(TarInput tar) {
    return Stream.generate(tar::next)
        .takeWhile(Objects::nonNull)
        .map(TarInput.Header::name)
        .toList();
  }

  @Test
  void aJvmInTheCLocaleKeepsNamesOutsideAscii() throws Exception {
    put(project, "naïve/模型", "x");
    Files.createSymbolicLink(
        project.resolve("link"), LocalPaths.path(project.getFileSystem(), "naïve/模型"));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    run(
        temp,
        "env",
        "LC_ALL=C",
        java,
        "-XX:TieredStopAtLevel=1",
        "-cp",
        classPath,
        RoundTrip.class.getName());
    assertEquals(tree(project), tree(remote.resolve("up")));
    assertEquals(tree(project), tree(remote.resolve("down")));
  }

  /** Uploads and downloads the project, in a JVM of its own. */
  static final class RoundTrip {
    public static void main(String[] arguments) {
      Host host = Host.connect("here", Profile.local(), new LocalTransport(), List.of());
      LinkFiles files =
          new LinkFiles(host, host::link, new RecentWrites(), new Reporter(news -> {}));
      files.upload(Path.of("project"), "remote/up");
      files.download("remote/up", Path.of("remote/down"));
    }

    private RoundTrip() {}
  }

  private void unpack(TarOutput.Contents contents) throws IOException {
    try (Unpacker unpacker = new Unpacker(project, true, notice -> {})) {
      unpacker.stage(read(TarOutput.toBytes(contents)), name -> {});
      unpacker.commit();
    }
  }
}
