package dev.berth;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A folder of code on this machine. Immutable: each fluent method returns a copy. */
public final class Project {
  private final Path folder;
  private final java.util.Map<String, String> links;
  private final java.util.List<String> kept;

  private Project(Path folder, java.util.Map<String, String> links, java.util.List<String> kept) {
    this.folder = folder;
    this.links = links;
    this.kept = kept;
  }

  /** Returns the project in this folder. Nothing is read until it is synced. */
  public static Project at(Path folder) {
    return new Project(
        folder.toAbsolutePath().normalize(), java.util.Map.of(), java.util.List.of());
  }

  /** Returns the folder on this machine, as an absolute path. */
  public Path folder() {
    return folder;
  }

  /** Puts a folder of the cluster into each snapshot under this name. */
  public Project link(String name, String remote) {
    var next = new java.util.TreeMap<>(links);
    next.put(name, remote);
    return new Project(folder, java.util.Collections.unmodifiableMap(next), kept);
  }

  /** Returns each link's target, as it was given, by its name. */
  public java.util.Map<String, String> links() {
    return links;
  }

  /** Makes a folder of this name last across snapshots. */
  public Project keep(String name) {
    var next = new java.util.TreeSet<>(kept);
    next.add(name);
    return new Project(folder, links, java.util.List.copyOf(next));
  }

  /** Returns the names of the folders that last across snapshots. */
  public java.util.List<String> kept() {
    return kept;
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
    return java.util.Objects.hash(folder, links, kept);
  }

  @Override
  public String toString() {
    return "project " + folder;
  }
}
