package dev.berth.internal.transport.ssh.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.transport.ssh.config.Wildcards;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Reads and extends known_hosts files. */
final class KnownHosts {
  static final String PLAIN = "";
  static final String AUTHORITY = "@cert-authority";
  static final String REVOKED = "@revoked";

  /** A line that is about the host. */
  record KnownKey(String marker, KeyBlob key, Path file, int line) {
    String place() {
      return file + " line " + line;
    }
  }

  private KnownHosts() {}

  /** Returns the lines for a name. Like OpenSSH, it skips lines that it cannot read. */
  static List<KnownKey> find(List<Path> files, String name) throws IOException {
    List<KnownKey> entries = new ArrayList<>();
    for (Path file : files.stream().filter(KnownHosts::canRead).toList()) {
      List<String> lines = LocalMachine.readText(file).lines().map(String::strip).toList();
      for (int i = 0; i < lines.size(); i++) {
        String[] fields = lines.get(i).split("[ \t]+", 5);
        int hosts = fields[0].startsWith("@") ? 1 : 0;
        if (fields.length >= hosts + 3
            && !fields[0].startsWith("#")
            && names(fields[hosts], name)) {
          String marker = hosts == 1 ? fields[0] : PLAIN;
          int number = i + 1;
          KeyBlob.parse(fields[hosts + 1], fields[hosts + 2])
              .ifPresent(key -> entries.add(new KnownKey(marker, key, file, number)));
        }
      }
    }
    return entries;
  }

  private static boolean canRead(Path file) {
    return !file.equals(LocalMachine.nullDevice())
        && Files.isRegularFile(file)
        && Files.isReadable(file);
  }

  private static boolean names(String hosts, String name) {
    if (!hosts.startsWith("|1|")) {
      return Wildcards.matchHost(hosts, name);
    }
    try {
      return hosts.equals(hash(name, Base64.getDecoder().decode(hosts.split("\\|", -1)[2])));
    } catch (IllegalArgumentException badSalt) {
      return false;
    }
  }

  private static String hash(String name, byte[] salt) {
    try {
      Mac mac = Mac.getInstance("HmacSHA1");
      mac.init(new SecretKeySpec(salt, "HmacSHA1"));
      Base64.Encoder base64 = Base64.getEncoder();
      byte[] hash = mac.doFinal(name.getBytes(UTF_8));
      return "|1|" + base64.encodeToString(salt) + "|" + base64.encodeToString(hash);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Appends in one write, so that two programs that do it at once both succeed. */
  static void add(Path file, String name, KeyBlob key, boolean hashed) throws IOException {
    if (file.equals(LocalMachine.nullDevice())) {
      return;
    }
    Path folder = file.toAbsolutePath().getParent();
    if (folder != null && !Files.exists(folder)) {
      Files.createDirectories(folder);
      if (!LocalMachine.WINDOWS) {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
      }
    }
    byte[] salt = new byte[20];
    new SecureRandom().nextBytes(salt);
    String before = Files.isRegularFile(file) ? LocalMachine.readText(file) : "";
    String line =
        (before.isEmpty() || before.endsWith("\n") ? "" : "\n")
            + String.join(" ", hashed ? hash(name, salt) : name, key.type(), key.base64())
            + "\n";
    Files.write(
        file, line.getBytes(LocalMachine.markedCharset(file).orElse(UTF_8)), CREATE, APPEND);
  }
}
