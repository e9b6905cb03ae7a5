package dev.berth.env;

import dev.berth.Profile;
import dev.berth.internal.text.Words;
import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A Python virtual environment. It is built once for each content, with the Python of the layers
 * around it. Outside containers and conda environments, the profile's {@code python.*} keys say
 * how. Immutable: each fluent method returns a copy.
 */
public final class Venv implements Layer {
  private static final Script SCRIPT = Script.read(Venv.class.getResourceAsStream("venv.sh"));
  private static final Script JOINER = Script.read(Venv.class.getResourceAsStream("join-outer.py"));

  private record Content(
      List<String> packages, RecipeFiles files, List<Path> folders, Optional<String> existing) {}

  private record Options(Optional<String> python, List<String> pip, Optional<Boolean> system) {
    static final Options NONE = new Options(Optional.empty(), List.of(), Optional.empty());
  }

  private final String label;
  private final Content content;
  private final Options options;

  private Venv(String label, Content content, Options options) {
    this.label = label;
    this.content = content;
    this.options = options;
  }

  /**
   * Returns a venv with packages as {@code pip install} takes them, one to an argument: {@code
   * "torch==2.4"}, or the absolute path of a wheel or a project on the cluster.
   */
  public static Venv of(String... packages) {
    List<String> words = ToolArguments.plus(List.of(), "A package", packages);
    return new Venv(
        words.isEmpty() ? "with no packages" : "of " + String.join(", ", words),
        new Content(words, RecipeFiles.none(), List.of(), Optional.empty()),
        Options.NONE);
  }

  /**
   * Returns a venv from a requirements file on this machine. It is read now, along with the files
   * and wheels that it names by relative paths. Absolute paths in it are paths on the cluster. A
   * {@code pyproject.toml}, {@code setup.py} or {@code setup.cfg} stands for {@code -e .} in its
   * folder: see {@link #localFolders()}.
   *
   * @throws IllegalArgumentException if a file cannot be read, or names a folder that holds no
   *     Python project
   */
  public static Venv fromFile(Path requirements) {
    RequirementFiles read = Requirements.ofPip(requirements);
    return new Venv(
        "from " + requirements.getFileName(),
        new Content(List.of(), read.files(), read.folders(), Optional.empty()),
        Options.NONE);
  }

  /** Returns a venv that is in this folder on the cluster. Berth never changes it. */
  public static Venv existing(String folder) {
    return new Venv(
        "in " + Words.argument("The venv's folder", folder),
        new Content(List.of(), RecipeFiles.none(), List.of(), Optional.of(folder)),
        Options.NONE);
  }

  /** Sets the Python that makes the venv, such as {@code python3.11}. */
  public Venv python(String program) {
    Optional<String> python = Optional.of(Words.argument("The Python", program));
    return with(new Options(python, options.pip(), options.system()));
  }

  /** Adds options for {@code pip install}, such as {@code "--find-links", "~/wheels"}. */
  public Venv pipOptions(String... words) {
    List<String> pip = ToolArguments.plus(options.pip(), "An option", words);
    return with(new Options(options.python(), pip, options.system()));
  }

  /**
   * Sets whether the venv also sees the packages of the Python that made it. By default it does
   * inside a container or a conda environment, so that their torch is not installed again. That
   * Python's scripts on {@code PATH}, such as {@code torchrun}, then run in the venv.
   */
  public Venv systemSitePackages(boolean visible) {
    return with(new Options(options.python(), options.pip(), Optional.of(visible)));
  }

  /**
   * Returns the project folders of this machine that the venv installs, such as that of {@code -e
   * .}, as absolute paths. Each run or submit syncs them, and the command imports that snapshot. An
   * edit of their Python code causes no new build.
   */
  public List<Path> localFolders() {
    return content.folders();
  }

  private Venv with(Options next) {
    if (content.existing().isPresent()) {
      throw new IllegalArgumentException(
          "An existing venv is used as it is. For one that Berth builds, use Venv.of or fromFile.");
    }
    return new Venv(label, content, next);
  }

  @Override
  public Recipe recipe(Site site, List<Layer> outer) {
    boolean sitesPython =
        outer.stream().noneMatch(layer -> layer.isContainer() || layer instanceof Conda);
    Recipe recipe =
        content.existing().isPresent()
            ? Recipe.of("venv", SCRIPT).input("existing", site.expand(content.existing().get()))
            : built(site, sitesPython);
    return sitesPython ? recipe.modules(site.profile().settingList("python.modules")) : recipe;
  }

  private Recipe built(Site site, boolean sitesPython) {
    Profile profile = sitesPython ? site.profile() : site.profile().without("python");
    String python = options.python().or(() -> profile.setting("python.command")).orElseThrow();
    List<String> pip = new ArrayList<>(profile.settingList("python.pipOptions"));
    pip.addAll(options.pip());
    // The profile's python.create command would ignore the Python that the user named.
    List<String> create =
        options.python().isPresent() ? List.of() : profile.settingList("python.create");
    boolean system = options.system().orElse(!sitesPython);
    return LocalPackages.withInstaller(Recipe.of("venv", SCRIPT), content.folders())
        .environmentFrom(content.files())
        .input("python", ToolArguments.expanded(site, python))
        .input("create", ToolArguments.expanded(site, create))
        .input("system", system ? "--system-site-packages" : "")
        .input("options", ToolArguments.expanded(site, pip))
        .input("packages", ToolArguments.expanded(site, content.packages()))
        .setting("joiner", system ? JOINER.text() : "");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Venv that
        && content.equals(that.content)
        && options.equals(that.options);
  }

  @Override
  public int hashCode() {
    return 31 * content.hashCode() + options.hashCode();
  }

  @Override
  public String toString() {
    return "venv " + Words.withoutUrlSecrets(label);
  }

  @Override
  public Optional<LayerFormat> jsonFormat() {
    return Optional.of(new VenvFormat());
  }

  VenvFormat.State state() {
    return new VenvFormat.State(
        label,
        content.packages(),
        content.files(),
        content.existing(),
        options.python(),
        options.pip(),
        options.system());
  }

  static Venv fromFiles(String label, RequirementFiles read) {
    return new Venv(
        label,
        new Content(List.of(), read.files(), read.folders(), Optional.empty()),
        Options.NONE);
  }
}
