package dev.berth.internal.environment;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Environment;
import dev.berth.env.Modules;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Layer;
import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The files of an environment on one site, and the lines that enter it. Every file's name depends
 * on its content, so a file that is there is right, and a queued job's files never change.
 */
final class EnvironmentPlan {
  private static final Script LAYERS = Scripts.load("environment/layers.sh");
  private static final Script BUILD = Scripts.load("environment/build.sh");
  private static final Script CPU_TORCH = Scripts.load("environment/cpu-torch.sh");

  private final Site site;
  private final List<Layer> outer = new ArrayList<>();
  private final Map<String, Supplier<byte[]>> files = new LinkedHashMap<>();
  private final StringBuilder layerLines = new StringBuilder();
  private final String library;
  private int folders;
  private String key = "";
  private String shell = "bash";

  EnvironmentPlan(Site site, Environment environment) {
    this.site = site;
    String builder = addScript("build", BUILD.text());
    this.library = addScript("layers", assignments(Map.of("builder", builder)) + LAYERS.text());
    List<String> variables = new ArrayList<>(site.profile().settingsUnder("env").keySet());
    variables.addAll(site.profile().settingsUnder("caches").keySet());
    layerLines.append("export BERTH_VARIABLES=" + Sh.quote(String.join(" ", variables)) + "\n");
    for (Environment part : environment.layers()) {
      if (!(part instanceof Layer layer)) {
        throw new IllegalArgumentException(
            part.getClass().getName() + " must implement dev.berth.spi.Layer to be run in.");
      }
      add(layer);
    }
    addTorchCheck();
  }

  /** Returns the line that defines {@code berth_layer} and {@code berth_exec}. */
  String libraryLine() {
    return ". " + Sh.quote(library) + " || exit\n";
  }

  /** Returns the lines that build what is not built, outermost first. */
  String layerLines() {
    return layerLines.toString();
  }

  /** Returns the files' contents, by paths that start at {@link EnvironmentFolders#rootOf}. */
  Map<String, Supplier<byte[]>> files() {
    return files;
  }

  private void add(Layer layer) {
    Recipe recipe = layer.recipe(site, List.copyOf(outer));
    addModules(recipe.modules());
    recipe.needs().forEach(this::add);
    outer.add(layer);

    // The script is no part of the key, so that a newer Berth uses the builds of an older one.
    String inputs = assignments(recipe.inputs());
    key = digest(String.join("\0", key, recipe.kind(), inputs, recipe.files().digest()));
    String text = recipe.script().text();
    String settings = assignments(recipe.settings()) + addLocalFolders(layer);
    String script = addScript(recipe.kind(), inputs + settings + text);
    shell = text.startsWith("# shellcheck shell=sh\n") ? "/bin/sh" : "bash";
    layerLines.append("berth_layer ").append(Sh.join(shell, script));
    recipe.folder().ifPresent(folder -> addBuilt(folder + "/" + recipe.kind() + "-" + key, recipe));
    layerLines.append('\n');
  }

  /** Adds a check that each folder's snapshot is there, and returns the installer's settings. */
  private String addLocalFolders(Layer layer) {
    List<String> variables = new ArrayList<>();
    for (Path folder : LocalFolders.ofLayer(layer)) {
      String variable = LocalFolders.variable(folders++);
      variables.add(variable);
      layerLines.append("berth_need_package " + Sh.join(variable, folder.toString()) + "\n");
    }
    return variables.isEmpty()
        ? ""
        : assignments(Map.of("local_variables", String.join(" ", variables)))
            + assignments(Map.of("local_sources", LocalFolders.SOURCES));
  }

  // An image may lack bash. Elsewhere bash is preferred, since sh may drop exported functions.
  private void addTorchCheck() {
    String innermost = outer.stream().anyMatch(Layer::isContainer) ? "/bin/sh" : shell;
    layerLines.append("[[ ${BERTH_GPUS:-0} == 0 ]] || berth_inside+=(" + innermost);
    // The script is passed as text, since a container need not see the work directory.
    String script = Sh.quote(addScript("cpu-torch", CPU_TORCH.text()));
    layerLines.append(" -c \"$(<" + script + ")\" sh)\n");
  }

  private void addModules(List<String> needed) {
    List<String> loaded =
        outer.stream()
            .flatMap(layer -> layer instanceof Modules own ? own.names().stream() : Stream.empty())
            .map(EnvironmentPlan::withoutVersion)
            .toList();
    List<String> missing =
        needed.stream().filter(name -> !loaded.contains(withoutVersion(name))).toList();
    if (!missing.isEmpty() && outer.stream().noneMatch(Layer::isContainer)) {
      add(Modules.load(missing));
    }
  }

  private static String withoutVersion(String module) {
    return module.split("/", -1)[0];
  }

  private void addBuilt(String home, Recipe recipe) {
    layerLines.append(' ').append(Sh.quote(absolute(home)));
    files.put(home + "/inputs", () -> assignments(recipe.inputs()).getBytes(UTF_8));
    for (String name : recipe.files().names()) {
      files.put(home + "/files/" + name, () -> recipe.files().content(name));
    }
  }

  private String addScript(String name, String text) {
    String path = "envs/.scripts/" + name + "-" + digest(text) + ".sh";
    files.put(path, () -> text.getBytes(UTF_8));
    return absolute(path);
  }

  private String absolute(String path) {
    return EnvironmentFolders.rootOf(site, path) + "/" + path;
  }

  private static String assignments(Map<String, String> variables) {
    StringBuilder lines = new StringBuilder();
    variables.forEach(
        (name, value) -> lines.append("berth_" + name + "=" + Sh.quote(value) + "\n"));
    return lines.toString();
  }

  private static String digest(String text) {
    return RecipeFiles.none().plus("text", text).digest();
  }
}
