package dev.berth.apptainer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Profile;
import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.Recipe;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A container, run by Apptainer or Singularity. The command keeps its variables and its directory,
 * sees Berth's work directory and the profile's caches, and has the job's GPUs if there are any.
 * The image needs {@code /bin/sh}, and bash for {@code Command.shell}. Immutable: each fluent
 * method returns a copy.
 */
public final class Apptainer implements Layer {
  private static final Script SCRIPT =
      Script.line(resource("variables.sh").text() + resource("apptainer.sh").text());
  private static final Script INSIDE = resource("inside.sh");

  /** What Linux lets one argument hold. */
  private static final int LONGEST_WORD = (128 << 10) - 1;

  private final ImageSource source;
  private final Settings settings;

  // Held in a final field and changed only before that, so an Apptainer is safe to share.
  static final class Settings {
    final List<Bind> binds = new ArrayList<>();
    final List<String> options = new ArrayList<>();
    final List<String> buildOptions = new ArrayList<>();
    boolean sandbox;
    boolean contained;
    Optional<String> home = Optional.empty();
    Optional<String> directory = Optional.empty();
    Optional<Boolean> unpacked = Optional.empty();

    Settings copy() {
      Settings next = new Settings();
      next.binds.addAll(binds);
      next.options.addAll(options);
      next.buildOptions.addAll(buildOptions);
      next.sandbox = sandbox;
      next.contained = contained;
      next.home = home;
      next.directory = directory;
      next.unpacked = unpacked;
      return next;
    }

    List<Object> parts() {
      return List.of(binds, options, buildOptions, sandbox, contained, home, directory, unpacked);
    }
  }

  private Apptainer(ImageSource source, Settings settings) {
    this.source = source;
    this.settings = settings;
  }

  /**
   * Returns a container from a URI such as {@code docker://ubuntu:24.04}, which is pulled once, or
   * from the path of a SIF file or a sandbox on the cluster, which is used where it lies. A path
   * that ends in {@code .def} is built once. {@code Cluster.rebuild} fetches a tag that has moved.
   */
  public static Apptainer image(String uriOrPath) {
    return from(ImageSource.named(checked("The image", uriOrPath)));
  }

  /**
   * Returns a container built from a definition file on this machine, once for each content. It is
   * read now, along with what its {@code %files} name by relative paths.
   *
   * @throws IllegalArgumentException if a file cannot be read, or has no {@code Bootstrap} line
   */
  public static Apptainer fromFile(Path definition) {
    return from(ImageSource.definedBy(definition));
  }

  static Apptainer from(ImageSource source) {
    return new Apptainer(source, new Settings());
  }

  /** Keeps the image as a folder of files, where the default is one SIF file. */
  public Apptainer sandbox() {
    return with(next -> next.sandbox = true);
  }

  /** Shows a file or folder of the cluster in the container, at the same path. */
  public Apptainer bind(String path) {
    return bind(path, path);
  }

  /** Shows a file or folder of the cluster in the container, at another path. */
  public Apptainer bind(String path, String inside) {
    return with(next -> next.binds.add(Bind.of(path, inside, false)));
  }

  /** Like {@link #bind(String, String)}, for reading only. */
  public Apptainer bindReadOnly(String path, String inside) {
    return with(next -> next.binds.add(Bind.of(path, inside, true)));
  }

  /** Makes this folder on the cluster the home folder, in place of the user's. It is created. */
  public Apptainer home(String folder) {
    return with(next -> next.home = Optional.of(checked("The home folder", folder)));
  }

  /**
   * Hides the user's home folder, the node's {@code /tmp}, other processes, and variables that
   * neither the command nor the profile sets. Home and {@code /tmp} are still on real disks: home
   * is {@code container-home} in the work directory, unless {@link #home} names another.
   */
  public Apptainer contained() {
    return with(next -> next.contained = true);
  }

  /** Starts commands in this folder of the container, whatever their own directory. */
  public Apptainer workingDirectory(String inside) {
    return with(next -> next.directory = Optional.of(Bind.absolute(inside)));
  }

  /**
   * Sets whether a SIF file is unpacked to temporary space at each start, in place of being
   * mounted. By default that is done for resumable jobs only, because the mount goes away under a
   * command that saves its checkpoint when Slurm signals every process of the job.
   */
  public Apptainer unpacked(boolean unpacked) {
    return with(next -> next.unpacked = Optional.of(unpacked));
  }

  /** Adds options for {@code apptainer exec}, such as {@code --writable-tmpfs}. */
  public Apptainer options(String... words) {
    return with(next -> Stream.of(words).forEach(w -> next.options.add(checked("An option", w))));
  }

  /** Adds options for {@code apptainer build}, such as {@code --no-https}. */
  public Apptainer buildOptions(String... words) {
    return with(
        next -> Stream.of(words).forEach(w -> next.buildOptions.add(checked("An option", w))));
  }

  @Override
  public boolean isContainer() {
    return true;
  }

  @Override
  public Recipe recipe(Site site, List<Layer> outer) {
    Profile profile = site.profile();
    Optional<String> home = settings.home.map(site::expand).or(() -> defaultHome(site));
    Recipe recipe =
        Recipe.of("image", SCRIPT)
            .modules(profile.settingList("apptainer.modules"))
            .input("source", source.on(site))
            .input("sandbox", settings.sandbox ? "--sandbox" : "")
            .input("build_options", settings.buildOptions)
            .setting("tool", profile.setting("apptainer.command").orElse(""))
            .setting("work", site.workDir())
            .setting("environments", profile.setting("envDir").map(site::expand).orElse(""))
            .setting("caches", profile.settingsUnder("caches").keySet())
            .setting("binds", bindWords(site))
            .setting("home", home.orElse(""))
            .setting("contained", settings.contained ? "yes" : "")
            .setting("directory", settings.directory.orElse(""))
            .setting("unpacked", settings.unpacked.map(Object::toString).orElse(""))
            .setting("options", settings.options)
            .setting("supervisor", INSIDE.text());
    return settings.sandbox || source.needsBuilding() ? recipe.imageFrom(source.files()) : recipe;
  }

  @Override
  public Optional<LayerFormat> jsonFormat() {
    return Optional.of(new ApptainerJson.Format());
  }

  ImageSource source() {
    return source;
  }

  Settings settings() {
    return settings.copy();
  }

  private Optional<String> defaultHome(Site site) {
    return settings.contained ? Optional.of(site.workDir() + "/container-home") : Optional.empty();
  }

  private List<String> bindWords(Site site) {
    return Stream.concat(
            settings.binds.stream(),
            site.profile().settingList("apptainer.binds").stream().map(Bind::parse))
        .flatMap(bind -> bind.words(site).stream())
        .toList();
  }

  private Apptainer with(Consumer<Settings> change) {
    Settings next = settings.copy();
    change.accept(next);
    return new Apptainer(source, next);
  }

  static String checked(String what, String text) {
    if (text.length() > LONGEST_WORD || text.getBytes(UTF_8).length > LONGEST_WORD) {
      throw new IllegalArgumentException(
          what + " has more than 131,071 bytes, which is the most. Is it the right text?");
    }
    if (text.isBlank() || text.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          what + " must be one line of text, and not empty: \"" + text + "\".");
    }
    return text;
  }

  private static Script resource(String name) {
    return Script.read(Apptainer.class.getResourceAsStream(name));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Apptainer that
        && source.equals(that.source)
        && settings.parts().equals(that.settings.parts());
  }

  @Override
  public int hashCode() {
    return 31 * source.hashCode() + settings.parts().hashCode();
  }

  @Override
  public String toString() {
    // A token or password ends before the registry's '/'. An '@' with no '/' after it is a digest.
    return "container " + source.name().replaceAll("://[^/\\s]+@(?=[^/]*/)", "://(secret)@");
  }
}
