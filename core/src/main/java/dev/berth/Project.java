package dev.berth;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A folder of code on this machine, for {@link Command#from}. Each run or submit {@linkplain
 * RemoteFiles#sync(Project) syncs} it and starts in the snapshot, so later edits do not reach a
 * queued job. Immutable: each fluent method returns a copy.
 *
 * <p>A snapshot's files are read-only, since snapshots share them. A job may add files beside them.
 * Those stay in that snapshot, unless they are in a folder that is {@linkplain #keep kept}.
 *
 * <p>The name of a linked or kept folder is a path inside the project, with '/' between its parts.
 * What this machine has under that name is not sent.
 */
public final class Project {
  private final Path folder;
  private final Map<String, String> links;
  private final List<String> kept;

  private Project(Path folder, Map<String, String> links, List<String> kept) {
    this.folder = folder;
    this.links = links;
    this.kept = kept;
  }

  /** Returns the project in this folder, which need not exist until it is synced. */
  public static Project at(Path folder) {
    Objects.requireNonNull(folder, "folder");
    return new Project(folder.toAbsolutePath().normalize(), Map.of(), List.of());
  }

  /** Returns the folder on this machine, as an absolute path. */
  public Path folder() {
    return folder;
  }

  /**
   * Puts a folder of the cluster, such as a data set, into each snapshot as a symbolic link. It
   * replaces an earlier link of this name. If the folder is missing, a sync throws {@link
   * NotFoundException}, so nothing is queued.
   *
   * @param remote a path as {@link RemoteFiles} takes it, such as {@code $SCRATCH/data}
   * @throws IllegalArgumentException if the name leads out of the project, is kept, or lies inside
   *     or around another linked or kept name
   */
  public Project link(String name, String remote) {
    if (Objects.requireNonNull(remote, "remote").isBlank() || remote.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          "The link \"%s\" needs the path of a folder on the cluster, such as $SCRATCH/data."
              .formatted(name));
    }
    Map<String, String> next = new TreeMap<>(links);
    next.put(freeName(name, kept), remote);
    return new Project(folder, Collections.unmodifiableMap(next), kept);
  }

  /** Returns each link's target, as it was given, by its name. */
  public Map<String, String> links() {
    return links;
  }

  /**
   * Makes a folder, such as {@code results}, last across snapshots. Each snapshot gets a symbolic
   * link of this name to one folder in the work directory. A sync makes that folder, and Berth
   * never removes it. All jobs of the project share it. A project at another path on this machine
   * gets another folder.
   *
   * @throws IllegalArgumentException if the name leads out of the project, is linked, or lies
   *     inside or around another linked or kept name
   */
  public Project keep(String name) {
    Set<String> next = new TreeSet<>(kept);
    next.add(freeName(name, List.copyOf(links.keySet())));
    return new Project(folder, links, List.copyOf(next));
  }

  /** Returns the names of the folders that last across snapshots, sorted. */
  public List<String> kept() {
    return kept;
  }

  private String freeName(String given, List<String> ofOtherKind) {
    String name = normalized(given);
    if (ofOtherKind.contains(name)) {
      throw new IllegalArgumentException(
          "\"%s\" cannot be both linked and kept. A linked folder lasts already, so drop the keep."
              .formatted(name));
    }
    for (String other : Stream.concat(links.keySet().stream(), kept.stream()).toList()) {
      if (name.startsWith(other + "/") || other.startsWith(name + "/")) {
        throw new IllegalArgumentException(
            "One linked or kept folder cannot lie in another, as with \"%s\" and \"%s\". Name only one of them."
                .formatted(other, name));
      }
    }
    return name;
  }

  private static String normalized(String name) {
    List<String> parts =
        Stream.of(Objects.requireNonNull(name, "name").split("/", -1))
            .filter(part -> !part.isEmpty() && !part.equals("."))
            .toList();
    if (name.isBlank()
        || name.startsWith("/")
        || parts.isEmpty()
        || parts.contains("..")
        || name.chars().anyMatch(c -> c == '\\' || Character.isISOControl(c))) {
      throw new IllegalArgumentException(
          "\"%s\" is not the name of a folder inside the project. Give a relative path with '/' and no \"..\", such as \"out/models\"."
              .formatted(name));
    }
    return String.join("/", parts);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Project that
        && folder.equals(that.folder)
        && links.equals(that.links)
        && kept.equals(that.kept);
  }

  @Override
  public int hashCode() {
    return Objects.hash(folder, links, kept);
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder("project " + folder);
    links.forEach((name, remote) -> text.append(", ").append(name).append(" -> ").append(remote));
    kept.forEach(name -> text.append(", keeps ").append(name));
    return text.toString();
  }
}
