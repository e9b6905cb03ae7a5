package dev.berth.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.text.SavedText;
import dev.berth.internal.util.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The files that a {@link Recipe} is built from: 16 MiB at most. Immutable, and equal by content.
 */
public final class RecipeFiles {
  private static final int MOST_BYTES = 16 << 20;
  private static final RecipeFiles NONE = new RecipeFiles(new TreeMap<>());

  private final Map<String, byte[]> files;
  private final Map<String, String> digests = new TreeMap<>();

  private RecipeFiles(Map<String, byte[]> files) {
    this.files = files;
  }

  /** Returns no files. */
  public static RecipeFiles none() {
    return NONE;
  }

  /**
   * Reads a text file on this machine as UTF-8, UTF-16 or Windows-1252, and returns it with {@code
   * \n} for line ends and no byte order mark.
   *
   * @throws IllegalArgumentException if it cannot be read, or is not text
   */
  public static String readText(Path file) {
    String text = SavedText.decode(read(file)).replace("\r\n", "\n").replace('\r', '\n');
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(file + " is not a text file. Save it as UTF-8.");
    }
    return text;
  }

  /** Returns these and a text, under a relative name with {@code /} between folders. */
  public RecipeFiles plus(String name, String text) {
    return plus(name, text.getBytes(UTF_8));
  }

  /**
   * Returns these and a file of this machine, byte for byte as it is now.
   *
   * @throws IllegalArgumentException if it cannot be read, or is too large
   */
  public RecipeFiles plus(String name, Path file) {
    return plus(name, read(file));
  }

  /** Returns these and a copy of some bytes, named as for {@link #plus(String, String)}. */
  public RecipeFiles plus(String name, byte[] content) {
    if (Arrays.stream(name.split("/", -1)).anyMatch(List.of("", ".", "..")::contains)) {
      throw new IllegalArgumentException("\"" + name + "\" is not a plain relative name.");
    }
    RecipeFiles next = new RecipeFiles(new TreeMap<>(files));
    next.files.put(name, content.clone());
    if (next.files.values().stream().mapToLong(bytes -> bytes.length).sum() > MOST_BYTES) {
      throw tooLarge(name);
    }
    next.digests.putAll(digests);
    next.digests.put(name, digest(content));
    return next;
  }

  /** Returns the names, sorted. */
  public List<String> names() {
    return List.copyOf(files.keySet());
  }

  /** Returns a copy of one file's content. */
  public byte[] content(String name) {
    byte[] content = files.get(name);
    if (content == null) {
      throw new IllegalArgumentException("There is no " + name + " among " + this + ".");
    }
    return content.clone();
  }

  /** Returns 16 hexadecimal digits that depend on every name and byte. */
  public String digest() {
    return digest(digests.toString().getBytes(UTF_8));
  }

  private static String digest(byte[] content) {
    return Digests.of(content).substring(0, 16);
  }

  private static byte[] read(Path file) {
    if (Files.isDirectory(file)) {
      throw new IllegalArgumentException(file + " is a folder. Name a file in it.");
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] content = in.readNBytes(MOST_BYTES + 1);
      if (content.length > MOST_BYTES) {
        throw tooLarge(file.toString());
      }
      return content;
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException(
          "There is no file " + file.toAbsolutePath() + " on this machine.", e);
    } catch (IOException e) {
      throw new IllegalArgumentException(file + " cannot be read: " + e, e);
    }
  }

  private static IllegalArgumentException tooLarge(String name) {
    return new IllegalArgumentException(
        "With %s, an environment's files come to more than 16 MiB. Upload large files with cluster.files(), and name them by their absolute paths on the cluster."
            .formatted(name));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RecipeFiles that && digests.equals(that.digests);
  }

  @Override
  public int hashCode() {
    return digests.hashCode();
  }

  @Override
  public String toString() {
    return names().toString();
  }
}
