package dev.berth.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Names the JVM that a cluster belongs to, so that a later one can tell that it has died. */
final class ClusterOwner {
  static final String LABEL = "dev.berth.testkit.owner";
  static final String NOBODY = "nobody";

  private ClusterOwner() {}

  static String thisJvm() {
    return processTable() + ProcessHandle.current().pid();
  }

  static boolean isDead(String owner) {
    String table = processTable();
    return owner.startsWith(table)
        && ProcessHandle.of(Long.parseLong(owner.substring(table.length()))).isEmpty();
  }

  // A JVM in another container can share the engine, and its process id means nothing here.
  private static String processTable() {
    String user = System.getProperty("user.name");
    try {
      return user + "/" + Files.readSymbolicLink(Path.of("/proc/self/ns/pid")) + "/";
    } catch (IOException notLinux) {
      return user + "/host/";
    }
  }
}
