package dev.berth.env;

import dev.berth.internal.text.Words;
import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.Recipe;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Modules of the site, from Lmod or Environment Modules. One that does not load stops the command,
 * with the module system's own words. Immutable: each fluent method returns a copy.
 */
public final class Modules implements Layer {
  private static final Script SCRIPT = Script.read(Modules.class.getResourceAsStream("modules.sh"));
  private static final String SPACES = "\\p{javaWhitespace}+";

  private final List<String> names;
  private final List<String> folders;
  private final boolean purged;

  private Modules(List<String> names, List<String> folders, boolean purged) {
    this.names = names;
    this.folders = folders;
    this.purged = purged;
  }

  /** Returns modules such as {@code python/3.11}, loaded in this order. */
  public static Modules load(String name, String... more) {
    return load(Stream.concat(Stream.of(name), Stream.of(more)).toList());
  }

  /** Returns modules loaded in this order. As after {@code module load}, spaces separate names. */
  public static Modules load(List<String> names) {
    if (names.isEmpty()) {
      throw new IllegalArgumentException("Name at least one module to load.");
    }
    List<String> each =
        names.stream()
            .flatMap(name -> Stream.of(Words.argument("A module", name).strip().split(SPACES)))
            .toList();
    return new Modules(each, List.of(), false);
  }

  /** Also looks for modules in this folder on the cluster, as {@code module use} does. */
  public Modules use(String folder) {
    return new Modules(names, ToolArguments.plus(folders, "A folder", folder), purged);
  }

  /** First unloads what the login and the outer layers loaded, as {@code module purge} does. */
  public Modules purged() {
    return new Modules(names, folders, true);
  }

  /** Returns the modules' names. */
  public List<String> names() {
    return names;
  }

  @Override
  public Recipe recipe(Site site, List<Layer> outer) {
    return Recipe.of("modules", SCRIPT)
        .input("names", names)
        .input("folders", folders.stream().map(site::expand).toList())
        .input("purged", purged ? "yes" : "");
  }

  @Override
  public Optional<LayerFormat> jsonFormat() {
    return Optional.of(new ModulesFormat());
  }

  Map<String, Object> fields() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("load", names);
    fields.put("use", folders);
    if (purged) {
      fields.put("purged", true);
    }
    return fields;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Modules that
        && names.equals(that.names)
        && folders.equals(that.folders)
        && purged == that.purged;
  }

  @Override
  public int hashCode() {
    return Objects.hash(names, folders, purged);
  }

  @Override
  public String toString() {
    return "modules " + String.join(" ", names);
  }
}
