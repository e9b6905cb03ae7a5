package dev.berth.internal.transport.ssh.config;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowsPathsTest {
  @ParameterizedTest
  @CsvSource({
    "/c/Users/Jo Smith/.ssh/known_hosts, C:/Users/Jo Smith/.ssh/known_hosts",
    "/cygdrive/d/keys/id, D:/keys/id",
    "/c, C:/",
    "/etc/ssh/ssh_known_hosts, Git/etc/ssh/ssh_known_hosts",
    "//server/share/id, //server/share/id",
    "C:\\Users\\jo\\id, C:\\Users\\jo\\id",
    "c/id, c/id"
  })
  void namesAFileAsWindowsDoes(String unix, String windows) {
    assertEquals(windows, WindowsPaths.translate(unix, Optional.of(Path.of("Git"))));
  }

  @Test
  void findsTheRootOfEachKindOfSsh(@TempDir Path root) throws IOException {
    Files.createFile(Files.createDirectories(root.resolve("usr/bin")).resolve("msys-2.0.dll"));
    Files.createFile(Files.createDirectories(root.resolve("bin")).resolve("cygwin1.dll"));
    assertEquals(Optional.of(root), WindowsPaths.rootOf(root.resolve("usr/bin/ssh.exe")));
    assertEquals(Optional.of(root), WindowsPaths.rootOf(root.resolve("bin/ssh.exe")));
    assertEquals(Optional.empty(), WindowsPaths.rootOf(root.resolve("OpenSSH/ssh.exe")));
  }
}
