package dev.berth.spi;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * How a {@link Layer} is built and entered. Immutable: each fluent method returns a copy.
 *
 * <p>Its script runs inside the outer layers, in one of two ways:
 *
 * <ul>
 *   <li>{@code SCRIPT build PREFIX FILES} makes {@code PREFIX}, which does not exist yet and is
 *       never renamed, from the recipe's files in the folder {@code FILES}. Exit code 69 says that
 *       this machine cannot build it, though another might. {@code BERTH_BUILDING} is set.
 *   <li>{@code SCRIPT enter PREFIX PROGRAM ARGUMENTS...} execs the program in the layer, and leaves
 *       standard input and output to it. {@code PREFIX} is empty if the layer is not built. {@code
 *       BERTH_VARIABLES} names the variables that the program must get.
 * </ul>
 *
 * <p>A script that starts with {@code # shellcheck shell=sh} runs under {@code /bin/sh}, which
 * every container has; any other runs under bash. Its own variables start with {@code berth_}, so
 * that they change none of the user's.
 */
public final class Recipe {
  private final String kind;
  private final Script script;
  private final Parts parts;

  // Held in a final field and changed only before that, so a Recipe is safe to share.
  private static final class Parts {
    final Map<String, String> inputs = new TreeMap<>();
    final Map<String, String> settings = new TreeMap<>();
    final List<String> modules = new ArrayList<>();
    final List<Layer> needs = new ArrayList<>();
    RecipeFiles files = RecipeFiles.none();
    Optional<String> folder = Optional.empty();
  }

  private Recipe(String kind, Script script, Parts parts) {
    this.kind = kind;
    this.script = script;
    this.parts = parts;
  }

  /** Returns a recipe with nothing to build. The kind, such as {@code venv}, names its files. */
  public static Recipe of(String kind, Script script) {
    return new Recipe(name(kind), script, new Parts());
  }

  /** Builds the layer from these files, and keeps it with the profile's environments. */
  public Recipe environmentFrom(RecipeFiles files) {
    return builtIn("envs", files);
  }

  /** Builds the layer from these files, and keeps it under {@code images} in the work directory. */
  public Recipe imageFrom(RecipeFiles files) {
    return builtIn("images", files);
  }

  /**
   * Sets {@code berth_NAME} in the script, to a value that decides what the layer holds. Another
   * value means another build, of this layer and of those inside it.
   */
  public Recipe input(String name, String value) {
    return with(next -> next.inputs.put(name(name), value));
  }

  /**
   * Like {@link #input(String, String)}, for words that {@code eval "set -- $berth_NAME"} reads.
   */
  public Recipe input(String name, Collection<String> words) {
    return input(name, Sh.join(words));
  }

  /** Sets {@code berth_NAME} in the script, to a value whose change causes no build. */
  public Recipe setting(String name, String value) {
    return with(next -> next.settings.put(name(name), value));
  }

  /** Like {@link #setting(String, String)}, for words that {@code eval} reads. */
  public Recipe setting(String name, Collection<String> words) {
    return setting(name, Sh.join(words));
  }

  /**
   * Loads these modules of the site first. Those that an outer layer loads in some version are left
   * out, and so are all of them inside a container.
   */
  public Recipe modules(List<String> names) {
    return with(next -> next.modules.addAll(names));
  }

  /** Returns the modules to load first. */
  public List<String> modules() {
    return List.copyOf(parts.modules);
  }

  /** Puts another layer directly around this one, such as one that installs its tool. */
  public Recipe needs(Layer layer) {
    return with(next -> next.needs.add(layer));
  }

  /** Returns the layers to put around this one, outermost first. */
  public List<Layer> needs() {
    return List.copyOf(parts.needs);
  }

  /** Returns the kind of layer. */
  public String kind() {
    return kind;
  }

  /** Returns the script, without its variables. */
  public Script script() {
    return script;
  }

  /** Returns the variables that decide what the layer holds, sorted by name. */
  public Map<String, String> inputs() {
    return new TreeMap<>(parts.inputs);
  }

  /** Returns the other variables, sorted by name. */
  public Map<String, String> settings() {
    return new TreeMap<>(parts.settings);
  }

  /** Returns the files to build from. */
  public RecipeFiles files() {
    return parts.files;
  }

  /** Returns the folder of the work directory that keeps the builds, if there are any to keep. */
  public Optional<String> folder() {
    return parts.folder;
  }

  private Recipe builtIn(String folder, RecipeFiles files) {
    return with(
        next -> {
          next.folder = Optional.of(folder);
          next.files = files;
        });
  }

  private Recipe with(Consumer<Parts> change) {
    Parts next = new Parts();
    next.inputs.putAll(parts.inputs);
    next.settings.putAll(parts.settings);
    next.modules.addAll(parts.modules);
    next.needs.addAll(parts.needs);
    next.files = parts.files;
    next.folder = parts.folder;
    change.accept(next);
    return new Recipe(kind, script, next);
  }

  private static String name(String name) {
    if (name.isEmpty() || !name.chars().allMatch(c -> c == '_' || (c >= 'a' && c <= 'z'))) {
      throw new IllegalArgumentException(
          "\"" + name + "\" cannot be a name in a recipe. Use the letters a to z and _.");
    }
    return name;
  }

  @Override
  public String toString() {
    return kind + " recipe";
  }
}
