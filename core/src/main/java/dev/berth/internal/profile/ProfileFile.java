package dev.berth.internal.profile;

import dev.berth.ClusterException;
import dev.berth.internal.profile.JsonTree.Kind;
import dev.berth.internal.text.SavedText;
import dev.berth.internal.text.Words;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A file of profiles, by name. Their keys are checked only when a profile is used, so that a
 * mistake in one does not make the others unusable.
 *
 * @param folder what relative paths in the file start from
 */
public record ProfileFile(String source, Path folder, Map<String, JsonTree> profiles) {
  private static final int VERSION = 1;
  private static final int MAX_BYTES = 1 << 20;
  private static final String SHAPE = "{\"version\": 1, \"profiles\": {\"NAME\": {...}}}";

  /** Returns where the user's file is looked for, given this JVM's properties and variables. */
  public static Path usersPath(
      Function<String, @Nullable String> properties, Function<String, @Nullable String> variables) {
    Path home = Path.of(Objects.requireNonNullElse(properties.apply("user.home"), ""));
    String system = String.valueOf(properties.apply("os.name")).toLowerCase(Locale.ROOT);
    Path configs;
    if (system.startsWith("windows")) {
      configs = path(variables.apply("APPDATA")).orElse(home.resolve("AppData/Roaming"));
    } else {
      String usual = system.startsWith("mac") ? "Library/Application Support" : ".config";
      configs = path(variables.apply("XDG_CONFIG_HOME")).orElse(home.resolve(usual));
    }
    return path(properties.apply("berth.configDir"))
        .or(() -> path(variables.apply("BERTH_CONFIG_DIR")))
        .orElse(configs.resolve("berth"))
        .resolve("profiles.json");
  }

  public static ProfileFile readIfThere(Path file) {
    return Files.exists(file) ? read(file) : new ProfileFile(file.toString(), file, Map.of());
  }

  public static ProfileFile read(Path file) {
    if (Files.isDirectory(file) || !Files.exists(file)) {
      throw new IllegalArgumentException(
          "There is no profile file at " + file.toAbsolutePath() + ". Name a JSON file.");
    }
    try (InputStream in = Files.newInputStream(file)) {
      Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
      return parse(file.toString(), folder, in);
    } catch (IOException e) {
      throw new ClusterException("Cannot read the profile file " + file + ": " + e, e);
    }
  }

  public static ProfileFile builtIn() {
    try (InputStream in = ProfileFile.class.getResourceAsStream("sites.json")) {
      return parse("Berth's sites.json", Path.of(""), Objects.requireNonNull(in, "sites.json"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ProfileFile parse(String source, Path folder, InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(MAX_BYTES + 1);
    if (bytes.length > MAX_BYTES) {
      throw new ClusterException(
          source + " is over 1 MB, which is too large for a profile file. Is it the right one?");
    }
    // A sample copied from a page may come with its Markdown fence.
    String json = SavedText.decode(bytes).replaceAll("(?m)^```\\w*", "");
    JsonTree root = JsonTree.parse(source, json);
    if (root.kind() != Kind.OBJECT) {
      throw root.error("A profile file looks like " + SHAPE + ".");
    }
    checkTop(root.members());
    JsonTree profiles = root.members().get("profiles");
    if (profiles != null && profiles.kind() != Kind.OBJECT) {
      throw profiles.error("\"profiles\" holds the profiles by name: " + SHAPE + ".");
    }
    return new ProfileFile(source, folder, profiles == null ? Map.of() : profiles.members());
  }

  private static void checkTop(Map<String, JsonTree> top) {
    // A newer format may have other keys, so its version is the first thing to report.
    Optional.ofNullable(top.get("version")).ifPresent(ProfileFile::checkVersion);
    List<String> known = List.of("version", "profiles");
    top.forEach(
        (key, value) -> {
          if (!known.contains(key)) {
            throw value.error(
                "There is no key \"%s\" at the top. Did you mean \"%s\"? A profile file looks like %s."
                    .formatted(key, Words.nearest(key, known).orElseThrow(), SHAPE));
          }
        });
  }

  private static void checkVersion(JsonTree version) {
    if (!version.text().matches("[1-9]\\d{0,8}(\\.0+)?")) {
      throw version.error("\"version\" must be " + VERSION + ".");
    }
    if (Double.parseDouble(version.text()) > VERSION) {
      throw version.error(
          "The file has format version %s, and this Berth reads version %s. Use a newer Berth."
              .formatted(version.text(), VERSION));
    }
  }

  private static Optional<Path> path(@Nullable String text) {
    return Optional.ofNullable(text).filter(set -> !set.isBlank()).map(Path::of);
  }
}
