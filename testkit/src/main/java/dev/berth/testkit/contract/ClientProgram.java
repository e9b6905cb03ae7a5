package dev.berth.testkit.contract;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Log;
import dev.berth.Profile;
import dev.berth.Resources;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** A user's program in a JVM of its own, with less memory than the output that it reads. */
final class ClientProgram implements AutoCloseable {
  /** What the program does. */
  enum Kind {
    /** Runs one command and returns from main, with nothing closed. */
    ONE_LINER,
    /** Prints its allocation's id and waits to be killed. */
    HOLD,
    /** Prints the sums of two long streams as the node wrote them, and then as they arrived. */
    FLOOD
  }

  private static final Resources SMALL = cpu(1).time("10m");
  private static final String FLOOD =
      """
      for stream in 1 2; do
        head -c 100000000 /dev/urandom >flood && cat flood >&$stream || exit
        { sha256sum || shasum -a 256; } <flood 2>/dev/null | cut -c 1-64 >>sums
      done
      rm flood
      """;

  private final Process process;
  private final Path output;

  ClientProgram(Kind kind, Profile profile, String remoteFolder) throws IOException {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.addAll(
        List.of("-Xmx96m", "-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=off"));
    if (kind != Kind.FLOOD) {
      words.add("-XX:TieredStopAtLevel=1");
    }
    words.addAll(List.of("-cp", System.getProperty("java.class.path"), getClass().getName()));
    words.addAll(List.of(kind.name(), remoteFolder));
    profile.toString().lines().skip(1).forEach(line -> words.addAll(setting(profile, line)));
    output = Files.createTempFile("berth-client", ".txt");
    process =
        new ProcessBuilder(words).redirectErrorStream(true).redirectOutput(output.toFile()).start();
  }

  /** Returns the key that a line of a profile's text names, and its values, one to a line. */
  private static List<String> setting(Profile profile, String line) {
    String key = line.substring(0, line.indexOf(" = ")).strip();
    try {
      return List.of(key, profile.setting(key).orElseThrow());
    } catch (IllegalArgumentException isList) {
      return List.of(key, String.join("\n", profile.settingList(key)));
    }
  }

  Process process() {
    return process;
  }

  String output() throws IOException {
    return new String(Files.readAllBytes(output), UTF_8);
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly();
    Files.delete(output);
  }

  @SuppressWarnings("SystemOut")
  public static void main(String[] arguments) throws Exception {
    Profile profile = Profile.local().without("scheduler");
    for (int i = 2; i < arguments.length; i += 2) {
      List<String> values = arguments[i + 1].lines().toList();
      profile =
          values.size() > 1
              ? profile.with(arguments[i], values)
              : profile.with(arguments[i], arguments[i + 1]);
    }
    Allocation node = Cluster.connect(profile).allocate(SMALL.time("20m"));
    switch (Kind.valueOf(arguments[0])) {
      case ONE_LINER -> System.out.print(node.run("echo hello").stdout());
      case HOLD -> {
        System.out.println("holding " + node.id());
        System.in.transferTo(OutputStream.nullOutputStream());
      }
      case FLOOD -> {
        Execution flood = node.start(Command.shell(FLOOD).directory(arguments[1]));
        String arrived = sum(flood.stdoutLog()) + "\n" + sum(flood.stderrLog());
        System.out.print(node.run("cat", arguments[1] + "/sums").stdout());
        System.out.println(arrived);
        System.out.println("cut " + flood.await().orThrow().truncated());
      }
    }
  }

  private static String sum(Log log) throws IOException, NoSuchAlgorithmException {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    try (InputStream bytes = new DigestInputStream(log.open(0), digest)) {
      bytes.transferTo(OutputStream.nullOutputStream());
    }
    return HexFormat.of().formatHex(digest.digest());
  }
}
