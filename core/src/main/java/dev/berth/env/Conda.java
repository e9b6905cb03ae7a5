package dev.berth.env;

import dev.berth.internal.text.Words;
import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A conda environment, by way of conda, mamba or micromamba. The tool is sought in the profile's
 * {@code conda.home}, on {@code PATH}, and where its installers put it. Immutable: each fluent
 * method returns a copy.
 */
public final class Conda implements Layer {
  private static final Script SCRIPT = Script.read(Conda.class.getResourceAsStream("conda.sh"));

  /** Packages for any CUDA 12 run on every driver since 525. */
  private static final String DEFAULT_CUDA = "12.9";

  private final String label;
  private final String existing;
  private final RecipeFiles files;
  private final List<Path> folders;
  private final boolean installs;

  private Conda(
      String label, String existing, RecipeFiles files, List<Path> folders, boolean installs) {
    this.label = label;
    this.existing = existing;
    this.files = files;
    this.folders = folders;
    this.installs = installs;
  }

  /**
   * Returns the environment that an {@code environment.yml} on this machine describes. The file is
   * read now, along with those that its {@code pip} section names. Its {@code name} and {@code
   * prefix} are ignored: it is built in the work directory, or the profile's {@code envDir}, once
   * for each content. On a cluster it gets packages' CUDA builds, for the version in the profile's
   * {@code conda.cuda}.
   *
   * @throws IllegalArgumentException if a file cannot be read, or lists no dependencies
   */
  public static Conda fromFile(Path environmentYml) {
    RequirementFiles read = Requirements.ofConda(environmentYml);
    return new Conda(
        "from " + environmentYml.getFileName(), "", read.files(), read.folders(), false);
  }

  /** Returns an environment that is on the cluster, by name or folder. Berth never changes it. */
  public static Conda named(String name) {
    if (Words.argument("The environment's name", name).startsWith("-")) {
      throw new IllegalArgumentException("An environment's name cannot start with '-': " + name);
    }
    return new Conda(name, name, RecipeFiles.none(), List.of(), false);
  }

  /**
   * Lets Berth put micromamba beside its environments if the site has no conda. It comes from the
   * profile's {@code conda.installer}, or else from its makers' latest release.
   */
  public Conda installIfMissing() {
    return new Conda(label, existing, files, folders, true);
  }

  /**
   * Returns the project folders of this machine that the {@code pip} section installs. All that
   * {@link Venv#localFolders()} says holds for them.
   */
  public List<Path> localFolders() {
    return folders;
  }

  @Override
  public Recipe recipe(Site site, List<Layer> outer) {
    Recipe recipe = withTool("conda", site).modules(site.profile().settingList("conda.modules"));
    recipe =
        existing.isEmpty()
            ? withCuda(LocalPackages.withInstaller(recipe, folders).environmentFrom(files), site)
            : recipe.input("existing", existing.contains("/") ? site.expand(existing) : existing);
    return installs ? recipe.needs(new Installer()) : recipe;
  }

  // The default CUDA version is left out of the digest, so that an environment that is already
  // built keeps its name.
  private static Recipe withCuda(Recipe recipe, Site site) {
    return site.profile()
        .setting("conda.cuda")
        .map(version -> recipe.input("cuda", version))
        .orElseGet(() -> recipe.setting("default_cuda", site.hasScheduler() ? DEFAULT_CUDA : ""));
  }

  private static Recipe withTool(String kind, Site site) {
    return Recipe.of(kind, SCRIPT)
        .setting("kind", kind)
        .setting("home", site.profile().setting("conda.home").map(site::expand).orElse(""));
  }

  private record Installer() implements Layer {
    @Override
    public Recipe recipe(Site site, List<Layer> outer) {
      String source = site.profile().setting("conda.installer").orElse("");
      return withTool("micromamba", site)
          .environmentFrom(RecipeFiles.none())
          .setting("source", ToolArguments.expanded(site, source));
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Conda that
        && existing.equals(that.existing)
        && files.equals(that.files)
        && folders.equals(that.folders)
        && installs == that.installs;
  }

  @Override
  public int hashCode() {
    return Objects.hash(existing, files, folders, installs);
  }

  @Override
  public String toString() {
    return "conda environment " + label;
  }

  @Override
  public Optional<LayerFormat> jsonFormat() {
    return Optional.of(new CondaFormat());
  }

  CondaFormat.State state() {
    return new CondaFormat.State(label, existing, files, installs);
  }

  static Conda fromFiles(String label, RequirementFiles read) {
    return new Conda(label, "", read.files(), read.folders(), false);
  }
}
