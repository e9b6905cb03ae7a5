package dev.berth.internal.transport.ssh.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.text.SavedText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What SSH needs to know about the machine that it starts from. */
public final class LocalMachine {
  public static final boolean WINDOWS = System.getProperty("os.name", "").startsWith("Windows");
  public static final boolean MAC = System.getProperty("os.name", "").startsWith("Mac");

  private static final int LARGEST_FILE = 64 << 20;

  private LocalMachine() {}

  public static Path home() {
    return Path.of(System.getProperty("user.home"));
  }

  static String user() {
    return System.getProperty("user.name");
  }

  static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "localhost";
    }
  }

  public static String variable(String name, String otherwise) {
    String value = System.getenv(name);
    return value == null || value.isEmpty() ? otherwise : value;
  }

  static Path systemSshFolder() {
    return WINDOWS ? Path.of(programData(), "ssh") : Path.of("/etc/ssh");
  }

  private static String programData() {
    return variable("ProgramData", "C:\\ProgramData");
  }

  /** Expands a leading {@code ~}, and the names that each ssh for Windows has for its folders. */
  public static Path path(String text) {
    // The ssh of Git Bash, MSYS2 and Cygwin has a root and a home of its own.
    Optional<Path> root = WINDOWS ? program("ssh").flatMap(WindowsPaths::rootOf) : Optional.empty();
    if (text.equals("~") || text.startsWith("~/") || text.startsWith("~\\")) {
      String home = root.isPresent() ? variable("HOME", home().toString()) : home().toString();
      return Path.of(WINDOWS ? WindowsPaths.translate(home, root) : home, text.substring(1));
    }
    if (WINDOWS && text.equals("/dev/null")) {
      return nullDevice();
    }
    String named = text.replace("__PROGRAMDATA__", programData());
    return Path.of(WINDOWS ? WindowsPaths.translate(named, root) : named);
  }

  public static Path nullDevice() {
    return Path.of(WINDOWS ? "NUL" : "/dev/null");
  }

  public static Optional<Path> program(String name) {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(variable("PATH", ""))
        .map(folder -> new File(folder, WINDOWS ? name + ".exe" : name))
        .filter(file -> file.isAbsolute() && file.isFile() && file.canExecute())
        .map(File::toPath)
        .findFirst();
  }

  public static List<String> shellCommand(String line) {
    return WINDOWS ? List.of("cmd", "/c", line) : List.of(variable("SHELL", "/bin/sh"), "-c", line);
  }

  /** Reads UTF-8, or the encoding of a byte order mark, which Notepad and PowerShell write. */
  public static String readText(Path file) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(LARGEST_FILE + 1);
    }
    if (bytes.length > LARGEST_FILE) {
      throw new IOException(file + " is larger than 64 MB");
    }
    // As for OpenSSH, one stray byte in a comment must not change how the other lines are read.
    return SavedText.markedCharset(bytes).isPresent()
        ? SavedText.decode(bytes)
        : new String(bytes, UTF_8);
  }

  /** Returns the encoding that a file's byte order mark names, if it has one and can be read. */
  public static Optional<Charset> markedCharset(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return SavedText.markedCharset(in.readNBytes(4));
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }
}
