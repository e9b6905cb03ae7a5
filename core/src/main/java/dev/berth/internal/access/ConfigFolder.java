package dev.berth.internal.access;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.toSet;

import dev.berth.ClusterException;
import dev.berth.internal.access.HostNames.Target;
import dev.berth.internal.profile.ProfileFile;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.IOSupplier;

/**
 * Berth's ssh config on this machine, which all of the user's programs share. Each open host has a
 * folder {@code NAME.TIME-RANDOM} with its keys, its entry, and a lock that its program holds. The
 * file {@code config} is made from the folders that are still locked, and the others are deleted.
 */
final class ConfigFolder {
  /**
   * The locks that this JVM holds. It must not open their files again, since closing any descriptor
   * of a file drops the lock. This also guards all changes within the JVM.
   */
  private static final Map<Path, FileChannel> HELD = new HashMap<>();

  /** How ssh reaches a server and logs in. */
  record Credentials(int port, String user, ClientKey key, String hostKey) {}

  /** A host in the config. */
  record Entry(String name, Path folder) {}

  private final Path root;

  ConfigFolder(Path root) {
    this.root = root.toAbsolutePath().normalize();
    ConfigText.quote(this.root);
  }

  static ConfigFolder users() {
    Path profiles = ProfileFile.usersPath(System::getProperty, System::getenv);
    return new ConfigFolder(profiles.resolveSibling("ssh"));
  }

  Path file() {
    return root.resolve("config");
  }

  /**
   * Adds a host.
   *
   * @param isHeld asks the cluster whether an allocation goes on
   */
  Entry add(String profile, Target target, Credentials login, Predicate<String> isHeld) {
    String first = HostNames.first(profile);
    Set<String> ended =
        locked(this::names).allocations(first).stream()
            .filter(id -> !id.equals(target.allocation()) && !isHeld.test(id))
            .collect(toSet());
    return locked(
        () -> {
          HostNames names = names();
          String name = names.claim(first, target, openEntries().keySet(), ended);
          PrivateFiles.write(root.resolve("names"), names.text());
          Path folder =
              root.resolve(name + "." + System.currentTimeMillis() + "-" + RunIds.random(6));
          try {
            create(folder, name, login);
            writeConfig();
          } catch (IOException e) {
            unlock(folder);
            throw e;
          }
          return new Entry(name, folder);
        });
  }

  void remove(Entry entry) {
    locked(
        () -> {
          unlock(entry.folder());
          writeConfig();
          return entry;
        });
  }

  private static void create(Path folder, String name, Credentials login) throws IOException {
    PrivateFiles.createFolder(folder);
    FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE);
    HELD.put(folder, lock);
    lock.lock();
    Path key = folder.resolve("key");
    Path knownHosts = folder.resolve("known_hosts");
    PrivateFiles.write(key, login.key().file());
    PrivateFiles.write(knownHosts, name + " " + login.hostKey() + "\n");
    PrivateFiles.write(
        folder.resolve("entry"),
        ConfigText.openHost(name, login.port(), login.user(), key, knownHosts));
  }

  private static void unlock(Path folder) throws IOException {
    FileChannel lock = HELD.remove(folder);
    if (lock != null) {
      lock.close();
    }
  }

  private HostNames names() throws IOException {
    Path file = root.resolve("names");
    return new HostNames(Files.exists(file) ? Files.readString(file) : "");
  }

  private void writeConfig() throws IOException {
    Map<String, String> entries = openEntries();
    names().all().forEach(name -> entries.putIfAbsent(name, ConfigText.closedHost(name)));
    PrivateFiles.write(file(), ConfigText.HEADER + String.join("\n", entries.values()));
  }

  /** Returns the newest entry of each open name, and deletes the folders that nobody holds. */
  private Map<String, String> openEntries() throws IOException {
    Map<String, String> entries = new TreeMap<>();
    try (Stream<Path> all = Files.list(root)) {
      for (Path folder : all.sorted(Comparator.reverseOrder()).toList()) {
        String[] parts = String.valueOf(folder.getFileName()).split("\\.", -1);
        if (parts.length != 2 || !parts[1].matches("\\d+-\\w{6}")) {
          continue;
        }
        if (!isLocked(folder)) {
          PathUtils.deleteDirectory(folder);
        } else if (Files.exists(folder.resolve("entry"))) {
          entries.putIfAbsent(parts[0], Files.readString(folder.resolve("entry")));
        }
      }
    }
    return entries;
  }

  private static boolean isLocked(Path folder) throws IOException {
    if (HELD.containsKey(folder)) {
      return true;
    }
    try (FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
      return lock.tryLock() == null;
    } catch (OverlappingFileLockException byAnotherCopyOfBerth) {
      return true;
    }
  }

  /** Runs on a thread of Berth's, since an interrupt would close a channel and drop its lock. */
  private <T> T locked(IOSupplier<T> work) {
    return Waits.get(
        Threads.supply(
            () -> {
              synchronized (HELD) {
                try {
                  PrivateFiles.createFolder(root);
                  try (FileChannel lock = FileChannel.open(root.resolve("lock"), CREATE, WRITE)) {
                    lock.lock();
                    return work.get();
                  }
                } catch (IOException e) {
                  throw new ClusterException(
                      "Cannot write Berth's ssh config in %s: %s. Set BERTH_CONFIG_DIR to a folder of yours."
                          .formatted(root, e),
                      e);
                }
              }
            }));
  }
}
