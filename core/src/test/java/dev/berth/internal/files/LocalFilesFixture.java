package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.RemoteFiles;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** A project folder, and this machine in the part of the cluster. */
public abstract class LocalFilesFixture {
  static final List<String> AWKWARD_NAMES =
      List.of(
          "-",
          "--help",
          " spaced ",
          "it's \"$(x)\" `y` *",
          "back\\slash\\n",
          "two\nlines",
          "naïve 模型😀",
          "x".repeat(200),
          ".hidden",
          "end",
          "data",
          "[a]");

  public @TempDir Path temp;
  public Path project;
  public Path remote;
  public Host host;
  public RemoteFiles files;
  public final List<Progress> news = new CopyOnWriteArrayList<>();
  public volatile Consumer<Progress> onNews = progress -> {};
  private final List<Link> links = new ArrayList<>();

  @BeforeEach
  public void connect() throws IOException {
    temp = temp.toRealPath();
    project = Files.createDirectory(temp.resolve("project"));
    remote = Files.createDirectory(temp.resolve("remote"));
    host = connect(Profile.local());
    files = new LinkFiles(host, host::link, new RecentWrites(), reporter());
  }

  @AfterEach
  public void disconnect() {
    links.forEach(link -> link.close(new ClusterException("The test has ended.")));
  }

  public Host connect(Profile profile) {
    Profile placed = profile.workDir(remote.resolve("work").toString());
    Host connected = Host.connect("here", placed, new LocalTransport(), List.of());
    links.add(connected.link());
    return connected;
  }

  /** Returns files behind a session that first runs some bash. */
  public RemoteFiles filesAfter(String setup) {
    Link link = new Link("here", new LocalTransport(), false, setup, Duration.ofSeconds(30));
    links.add(link);
    return new LinkFiles(host, () -> link, new RecentWrites(), reporter());
  }

  /** Returns files behind a session in which a bash script stands in for tar. */
  public RemoteFiles filesWithTar(String body) throws IOException {
    tool("tar", body);
    return filesAfter("export PATH=" + Sh.quote(temp + "/bin") + ":$PATH");
  }

  /** Writes a bash script into the folder bin, which must come first on its PATH. */
  public void tool(String name, String body) throws IOException {
    Path script = put(temp, "bin/" + name, "#!/usr/bin/env bash\nPATH=${PATH#*:}\n" + body + "\n");
    Files.setAttribute(script, "unix:mode", 0755);
  }

  public Reporter reporter() {
    return new Reporter(
        progress -> {
          news.add(progress);
          onNews.accept(progress);
        });
  }

  public static Path put(Path folder, String name, String text) throws IOException {
    return put(folder, name, text.getBytes(UTF_8));
  }

  public static Path put(Path folder, String name, byte[] content) throws IOException {
    Path file = folder.resolve(LocalPaths.path(folder.getFileSystem(), name));
    Files.createDirectories(file.getParent());
    return Files.write(file, content);
  }

  public static byte[] noise(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  /** Fills the project with what is hard to carry. */
  public void fillProject() throws IOException {
    for (String name : AWKWARD_NAMES) {
      put(project, name, "top " + name);
      put(project, "deep/" + name + "/" + name, name);
    }
    Files.setAttribute(put(project, "run.sh", "#!/bin/sh\r\n"), "unix:mode", 0750);
    Files.setAttribute(put(project, "frozen", ""), "unix:mode", 0444);
    Files.setAttribute(Files.createDirectory(project.resolve("empty")), "unix:mode", 0710);
    Files.createSymbolicLink(project.resolve("to-folder"), Path.of("deep"));
    Files.createSymbolicLink(project.resolve("broken"), Path.of("/" + "y".repeat(150)));
  }

  /** Returns the mode and the content of everything below a folder. */
  public static Map<String, String> tree(Path top) throws IOException {
    Map<String, String> tree = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(top)) {
      for (Path path : paths.skip(1).toList()) {
        String mode =
            Integer.toOctalString((int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS));
        tree.put(
            LocalPaths.text(top.relativize(path)),
            Files.isSymbolicLink(path)
                ? "-> " + Files.readSymbolicLink(path)
                : Files.isDirectory(path)
                    ? mode
                    : mode + " " + Arrays.hashCode(Files.readAllBytes(path)));
      }
    }
    return tree;
  }

  public static List<String> names(Path folder) {
    return Stream.of(folder.toFile().list()).sorted().toList();
  }

  public static String run(Path folder, String... command)
      throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
    builder
        .environment()
        .putAll(
            Map.of(
                "HOME", "/dev/null", "XDG_CONFIG_HOME", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
    Process process = builder.start();
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), errors);
    return out;
  }

  public static void assertFails(String words, Executable call) {
    String message = assertThrows(ClusterException.class, call).getMessage();
    assertTrue(message.contains(words), message);
  }
}
