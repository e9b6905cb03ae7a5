package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.berth.internal.files.ArchiveEntry.Content;
import dev.berth.internal.files.LocalFile.Kind;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a sync does with each file.
 *
 * @param changed files and links that are new or differ from the last snapshot
 * @param copied files that the cluster takes from the last snapshot
 * @param repeated unchanged entries that go in the archive, since a copy of them could not be
 *     verified
 */
record SyncPlan(
    ProjectManifest project,
    LastSnapshot last,
    List<LocalFile> changed,
    List<LocalFile> copied,
    List<LocalFile> repeated) {

  static SyncPlan of(ProjectManifest project, LastSnapshot last) throws IOException {
    SyncPlan plan =
        new SyncPlan(project, last, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (LocalFile file : project.files()) {
      String line = last.lines().get(file.name());
      boolean isUnedited = last.unedited().contains(file.name());
      if (line == null || !(isUnedited || last.isIntact()) || !project.matches(file, line)) {
        plan.changed.add(file);
      } else {
        (isUnedited && file.kind() == Kind.FILE ? plan.copied : plan.repeated).add(file);
      }
    }
    return plan;
  }

  /** Tells whether the last snapshot will do. */
  boolean isEmpty() throws IOException {
    return changed.isEmpty() && last.isIntact() && last.content().equals(project.content());
  }

  boolean isSmall() {
    return LocalFile.archiveSize(changed) <= ArchiveTransfer.SMALL;
  }

  /** Returns the changed files and links that this machine has. */
  List<LocalFile> sent() {
    return changed.stream().filter(file -> file.target() == null).toList();
  }

  /**
   * Returns the archive that snapshot.sh takes.
   *
   * @param latest the latest modification time that a file may get
   * @param isShared whether files are read-only, so that snapshots can share them
   */
  List<ArchiveEntry> entries(String name, Instant latest, boolean isShared) throws IOException {
    List<ArchiveEntry> entries = new ArrayList<>();
    for (List<LocalFile> files : List.of(project.folders(), changed, repeated)) {
      for (LocalFile file : files) {
        ArchiveEntry entry = project.entry(name, file, latest);
        entries.add(isShared && file.kind() == Kind.FILE ? entry.readOnly() : entry);
      }
    }
    String records = "records/" + name;
    // The manifest comes after the files, since sending them makes their hashes known.
    Content manifest = from -> Content.of(project.manifest().getBytes(UTF_8)).open(from);
    Object version = project.version();
    entries.add(
        ArchiveEntry.file(
            records + "/manifest", 0600, latest, project.manifestSize(), version, manifest));
    entries.add(text(records + "/files", names(project.files()), latest));
    entries.add(text(records + "/folders", names(project.folders()), latest));
    if (isShared) {
      Stream<LocalFile> links = project.files().stream().filter(file -> file.target() != null);
      String targets = links.map(link -> link.target() + "\0").collect(joining());
      entries.add(text(records + "/targets", targets, latest));
    }
    if (!copied.isEmpty()) {
      String how = isShared ? "share" : "copy";
      entries.add(text("from", last.name() + " " + last.content() + " " + how + "\n", latest));
      entries.add(text("copy", names(copied), latest));
      entries.add(text("sent", names(changed) + names(repeated), latest));
    }
    return entries;
  }

  private static ArchiveEntry text(String name, String text, Instant time) {
    byte[] bytes = text.getBytes(UTF_8);
    return ArchiveEntry.file(name, 0600, time, bytes.length, text, Content.of(bytes));
  }

  private static String names(List<LocalFile> files) {
    return files.stream().map(file -> "." + file.name() + "\0").collect(joining());
  }
}
