package dev.berth.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.ByteArrayInputStream;
import java.util.List;

/** Loads the engine's scripts, and splits what they print. */
public final class Scripts {
  private Scripts() {}

  /**
   * Joins resources, named like {@code store/range.sh}, so that later ones can call earlier ones.
   */
  public static Script load(String... names) {
    StringBuilder text = new StringBuilder();
    for (String name : names) {
      text.append(
          Script.read(Scripts.class.getResourceAsStream("/dev/berth/internal/" + name)).text());
    }
    return Script.read(new ByteArrayInputStream(text.toString().getBytes(UTF_8)));
  }

  /** Returns the fields of a reply that ends each with a NUL. */
  public static List<String> fields(Reply reply) {
    List<String> fields = List.of(reply.stdout().split("\0", -1));
    return fields.subList(0, fields.size() - 1);
  }
}
