package dev.berth.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Loads the engine's scripts, and splits what they print. */
public final class Scripts {
  private static final Pattern INCLUDE = Pattern.compile("(?m)^ *\\. (\\S+) # included\n");

  private Scripts() {}

  /**
   * Joins resources, named like {@code rundir/range.sh}, so that later ones can call earlier ones.
   */
  public static Script load(String... names) {
    StringBuilder text = new StringBuilder();
    for (String name : names) {
      text.append(withIncludes(URI.create("/dev/berth/internal/" + name)));
    }
    return Script.read(new ByteArrayInputStream(text.toString().getBytes(UTF_8)));
  }

  /** A line such as {@code . ./timers.sh # included} is replaced by that resource. */
  private static String withIncludes(URI path) {
    String text = Script.read(Scripts.class.getResourceAsStream(path.getPath())).text();
    return INCLUDE
        .matcher(text)
        .replaceAll(line -> Matcher.quoteReplacement(withIncludes(path.resolve(line.group(1)))));
  }

  /** Returns the text of resources without their comments, to be a part of another script. */
  public static String code(String... names) {
    return load(names).text().replaceAll("(?m)^ *#.*\n", "");
  }

  /** Returns a script's input, with a line for each text. */
  public static byte[] lines(Stream<String> texts) {
    return texts.map(text -> text + "\n").collect(Collectors.joining()).getBytes(UTF_8);
  }

  /** Returns the fields of a reply that ends each with a NUL. */
  public static List<String> fields(Reply reply) {
    List<String> fields = List.of(reply.stdout().split("\0", -1));
    return fields.subList(0, fields.size() - 1);
  }
}
