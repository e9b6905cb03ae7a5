package dev.berth.jvm.internal.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.berth.RemoteFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The Java that runs this program.
 *
 * @param system as {@code uname -sm} names this machine
 */
record OwnJava(Path home, String system, int version) {
  private static final Set<String> RUNTIME = Set.of("bin", "conf", "lib", "legal", "release");
  private static final Set<String> FOR_COMPILERS = Set.of("src.zip", "ct.sym");
  private static final Pattern GLIBC = Pattern.compile("(?i)glibc[ _]2\\.(\\d{1,3})");

  static OwnJava current() {
    String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
    return new OwnJava(
        Path.of(System.getProperty("java.home")),
        System.getProperty("os.name") + " " + machine,
        Runtime.version().feature());
  }

  String program() {
    return home + "/bin/java";
  }

  /** Tells whether a copy is worth sending. Only starting it there shows that it runs. */
  boolean mayRunOn(JavaProbe cluster) {
    Path library = home.resolve("lib/server/libjvm.so");
    try {
      return system.equals(cluster.system())
          && (!Files.exists(library)
              || newestGlibc(Files.readString(library, ISO_8859_1)) <= newestGlibc(cluster.libc()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int newestGlibc(String text) {
    return GLIBC
        .matcher(text)
        .results()
        .mapToInt(it -> Integer.parseInt(it.group(1)))
        .max()
        .orElse(0);
  }

  /** Copies it unless the copy is there, and returns the path of the copy's program. */
  String store(RemoteFiles files) {
    return files.store(List.of(home), this::isNeededToRun).get(0) + "/bin/java";
  }

  private boolean isNeededToRun(Path path) {
    return RUNTIME.contains(home.relativize(path).getName(0).toString())
        && !FOR_COMPILERS.contains(path.getFileName().toString());
  }
}
