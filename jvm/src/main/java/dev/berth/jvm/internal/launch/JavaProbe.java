package dev.berth.jvm.internal.launch;

import dev.berth.Command;
import dev.berth.spi.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What probe.sh found.
 *
 * @param system such as {@code Linux x86_64}
 * @param libc such as {@code glibc 2.28}; empty for another C library
 */
record JavaProbe(String system, String libc, List<Program> programs) {
  private static final Script SCRIPT = Script.read(JavaProbe.class.getResourceAsStream("probe.sh"));
  private static final Pattern VERSION = Pattern.compile("version \"(?:1\\.)?(\\d{1,4})");

  /**
   * A java program.
   *
   * @param name how it was sought: {@code java}, or a path
   * @param said what {@code -version} printed
   */
  record Program(String name, String path, String said) {
    /** Returns a number such as 17, or 0 if the program does not run. */
    int version() {
      Matcher version = VERSION.matcher(said);
      return version.find() ? Integer.parseInt(version.group(1)) : 0;
    }
  }

  static Command command(String alsoTry) {
    return Command.of("/bin/sh", "-c", SCRIPT.text(), "berth-probe", alsoTry);
  }

  /** Returns nothing if the script did not start. */
  static Optional<JavaProbe> parse(String output) {
    List<String> fields = List.of(output.split("\0", -1));
    int mark = fields.indexOf("berth-probe");
    if (mark < 0 || mark + 3 >= fields.size()) {
      return Optional.empty();
    }
    List<Program> programs = new ArrayList<>();
    for (int at = mark + 3; at + 3 < fields.size(); at += 3) {
      programs.add(new Program(fields.get(at), fields.get(at + 1), fields.get(at + 2)));
    }
    return Optional.of(new JavaProbe(fields.get(mark + 1), fields.get(mark + 2), programs));
  }

  Optional<Program> named(String name) {
    return programs.stream().filter(program -> program.name().equals(name)).findFirst();
  }

  Optional<Program> atLeast(int version) {
    return programs.stream().filter(program -> program.version() >= version).findFirst();
  }
}
