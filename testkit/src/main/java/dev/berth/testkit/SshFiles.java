package dev.berth.testkit;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The key, known hosts and ssh_config files with which a client reaches one cluster. */
final class SshFiles {
  private final Path folder;
  private final String hostKey;

  /** Takes the keys with {@code root}, which runs a bash line in a container of the image. */
  SshFiles(Path folder, UnaryOperator<String> root) {
    this.folder = folder;
    hostKey = root.apply("cut -d' ' -f1,2 /etc/ssh/ssh_host_ed25519_key.pub");
    write(identity(), root.apply("cat /etc/ssh/testkit-key"));
  }

  Path identity() {
    return folder.resolve("key");
  }

  Path knownHosts(int port) {
    return folder.resolve(port + ".known_hosts");
  }

  Path config(int port, String user) {
    return config(port + "-" + user + ".config", port, user);
  }

  Path config(String fileName, int port, String user) {
    write(knownHosts(port), "[%s]:%s %s".formatted(Login.ADDRESS, port, hostKey));
    return write(
        folder.resolve(fileName),
        """
        Host %s
          HostName %s
          Port %s
          User %s
          IdentityFile "%s"
          IdentitiesOnly yes
          UserKnownHostsFile "%s"
        """
            .formatted(Login.ALIAS, Login.ADDRESS, port, user, identity(), knownHosts(port)));
  }

  // A temporary file has the mode that ssh demands of a key, and the move hides half-written files.
  private Path write(Path file, String content) {
    try {
      Path draft = Files.createTempFile(Files.createDirectories(folder), "draft", null);
      return Files.move(Files.writeString(draft, content), file, ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void delete(Path folder) {
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        Files.deleteIfExists(file);
      }
      Files.deleteIfExists(folder);
    } catch (NoSuchFileException neverMade) {
      // A start that failed early wrote nothing.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Path folder(String cluster) {
    return Path.of(System.getProperty("java.io.tmpdir"), "berth-cluster-" + cluster);
  }
}
