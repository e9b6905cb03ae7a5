package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.berth.SyncResult;
import dev.berth.internal.files.ArchiveEntry.Content;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.util.Digests;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes one snapshot: BASE/NAME, with its records in BASE/.berth-sync/NAME. Each sync builds under
 * a name of its own and only reads other snapshots, so syncs need no lock.
 */
final class Sync {
  static final String RECORDS = ".berth-sync";

  private static final Script LAST = Scripts.load("files/common.sh", "files/last-snapshot.sh");
  private static final Script SNAPSHOT =
      Scripts.load("files/common.sh", "files/stage.sh", "files/snapshot.sh");
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss-", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final int COPY_FAILED = 75;
  private static final int MOST_FAILED_COPIES = 2;

  private final ArchiveTransfer transfer;
  private final IOSupplier<List<LocalFile>> source;
  private final String base;
  private final String umask;
  private final boolean mayBeFirst;
  private final BooleanSupplier maySend;
  private final Instant started = Instant.now();
  private final String name =
      TIME.format(started) + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
  private final Map<LocalFile, String> hashes = new ConcurrentHashMap<>();
  private Instant scanned = started;
  private @Nullable LastSnapshot last;
  private int failedCopies;

  /**
   * Prepares a sync.
   *
   * @param isPrivate whether folders made for the base are closed to other users
   * @param mayBeFirst whether this may be the project's first sync, so that a stream is opened
   *     early
   * @param maySend is asked before sending, and says no if the last snapshot must be read again
   */
  Sync(
      ArchiveTransfer transfer,
      IOSupplier<List<LocalFile>> source,
      String base,
      boolean isPrivate,
      boolean mayBeFirst,
      BooleanSupplier maySend) {
    this.transfer = transfer;
    this.source = source;
    this.base = base;
    this.umask = isPrivate ? "077" : "";
    this.mayBeFirst = mayBeFirst;
    this.maySend = maySend;
  }

  /** Returns the name of a folder's base in the work directory. It has no dot. */
  static String baseName(Path top) {
    // The digest keeps apart two projects of one name.
    String name = top.getNameCount() == 0 ? "" : top.getFileName().toString();
    name = name.replaceAll("[^A-Za-z0-9_]+", "-").replaceAll("^-|-$", "");
    return (name.isEmpty() ? "project" : name.substring(0, Math.min(40, name.length())))
        + "-"
        + Digests.of(top.toUri().toString()).substring(0, 8);
  }

  SyncResult run() {
    try (StableFiles tree = new StableFiles(this::walk, transfer::notice);
        ResumableUpload upload = new ResumableUpload(transfer, SNAPSHOT, base, name, umask)) {
      return transfer.retryAfterCuts(
          () -> {
            Optional<SyncResult> result = Optional.empty();
            while (result.isEmpty()) {
              result =
                  tree.use(files -> attempt(new ProjectManifest(files, scanned, hashes), upload));
            }
            return result.get();
          });
    }
  }

  private List<LocalFile> walk() throws IOException {
    // Later scans keep the first one's time, so that they give the same manifest.
    if (last == null) {
      scanned = Instant.now();
    }
    return source.get();
  }

  /** Returns nothing if the last snapshot changed since it was read. */
  private Optional<SyncResult> attempt(ProjectManifest project, ResumableUpload upload)
      throws IOException {
    long size =
        project.files().stream().mapToLong(file -> ArchiveEntry.archiveSize(file.size())).sum();
    if (mayBeFirst && size > ArchiveTransfer.SMALL) {
      upload.openAhead();
    }
    LastSnapshot from = last(project);
    if (from.isCurrent()) {
      return result(from.name(), List.of());
    }
    Plan plan = Plan.of(project, from);
    if (plan.changed.isEmpty() && from.isIntact() && from.content().equals(project.content())) {
      if (!project.stamps().equals(ProjectManifest.TOO_FRESH)) {
        // With the new stamps, the next sync need not read these files again.
        String manifest = base + "/" + RECORDS + "/" + from.name() + "/manifest";
        transfer.run(LinkFiles.writing(manifest, project.manifest()));
      }
      return result(from.name(), List.of());
    }
    if (!maySend.getAsBoolean()) {
      last = null;
      return Optional.empty();
    }
    if (transfer.wasCut()) {
      // A resumed file is not hashed as it is sent. Hash it now, or the open stream would wait for
      // that and might be cut again.
      project.content();
    }
    // An edit on the cluster must change a file's time, even where times are whole seconds.
    Reply reply = upload.send(plan.entries(name, started.minus(ProjectManifest.COARSE_TICK)));
    if (reply.exitCode() == COPY_FAILED) {
      last = ++failedCopies < MOST_FAILED_COPIES ? null : LastSnapshot.NONE;
      return Optional.empty();
    }
    transfer.check(reply);
    return result(name, plan.changed);
  }

  private LastSnapshot last(ProjectManifest project) {
    if (last == null) {
      String stamps =
          project.stamps().equals(ProjectManifest.TOO_FRESH) ? "unknown" : project.stamps();
      last = LastSnapshot.parse(transfer.run(LAST.with(base, stamps)).stdout());
    }
    return last;
  }

  private Optional<SyncResult> result(String name, List<LocalFile> sent) {
    return Optional.of(
        new Outcome(
            base + "/" + name,
            sent.stream().map(file -> file.name().substring(1)).toList(),
            sent.stream().mapToLong(LocalFile::size).sum()));
  }

  /**
   * What to do with each file.
   *
   * @param changed files and links that are new or differ from the last snapshot
   * @param copied files that the cluster copies from the last snapshot
   * @param repeated unchanged entries that go in the archive, since a copy of them could not be
   *     verified
   */
  private record Plan(
      ProjectManifest project,
      LastSnapshot last,
      List<LocalFile> changed,
      List<LocalFile> copied,
      List<LocalFile> repeated) {

    static Plan of(ProjectManifest project, LastSnapshot last) throws IOException {
      Plan plan = new Plan(project, last, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
      for (LocalFile file : project.files()) {
        String line = last.lines().get(file.name());
        boolean hasFingerprint = last.fingerprints().containsKey(file.name());
        if (line == null || !(hasFingerprint || last.isIntact()) || !project.matches(file, line)) {
          plan.changed.add(file);
        } else {
          (hasFingerprint && file.kind() == Kind.FILE ? plan.copied : plan.repeated).add(file);
        }
      }
      return plan;
    }

    List<ArchiveEntry> entries(String name, Instant latest) throws IOException {
      List<ArchiveEntry> entries = new ArrayList<>();
      for (List<LocalFile> files : List.of(project.folders(), changed, repeated)) {
        for (LocalFile file : files) {
          entries.add(project.entry(name, file, latest));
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
      if (!copied.isEmpty()) {
        String expected =
            copied.stream()
                .map(file -> last.fingerprints().get(file.name()))
                .collect(joining("\n"));
        entries.add(text("from", last.name() + "\n", latest));
        entries.add(text("copy", names(copied), latest));
        entries.add(text("expected", expected, latest));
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

  private record Outcome(String remotePath, List<String> sent, long bytesSent)
      implements SyncResult {
    @Override
    public String toString() {
      String files = sent.size() + (sent.size() == 1 ? " file, " : " files, ");
      String what =
          sent.isEmpty() ? "nothing sent" : "sent " + files + Units.formatBytes(bytesSent);
      return remotePath + " (" + what + ")";
    }
  }
}
