package dev.berth.internal.files;

import dev.berth.internal.util.Digests;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes one snapshot: BASE/NAME, with its records in BASE/.berth-sync/NAME. Each sync builds under
 * a name of its own and only reads other snapshots, so syncs need no lock.
 */
final class Sync {
  static final String RECORDS = ".berth-sync";

  private static final Script LAST =
      Scripts.load("files/common.sh", "files/project.sh", "files/last-snapshot.sh");
  private static final Script SNAPSHOT =
      Scripts.load("files/common.sh", "files/stage.sh", "files/project.sh", "files/snapshot.sh");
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
  private @Nullable ProjectFolders folders;
  private @Nullable LastSnapshot guess;
  private Consumer<SyncPlan> beforeSending = plan -> {};
  private Optional<LastSnapshot> made = Optional.empty();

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

  /**
   * Makes this a Project's sync, whose snapshots share their files.
   *
   * @param guess the snapshot that this client saw last, which saves a small edit a round trip
   */
  Sync ofProject(ProjectFolders folders, @Nullable LastSnapshot guess) {
    this.folders = folders;
    this.guess = guess;
    return this;
  }

  Sync beforeSending(Consumer<SyncPlan> action) {
    beforeSending = action;
    return this;
  }

  SyncOutcome run() {
    return run(false).orElseThrow();
  }

  /**
   * Makes the snapshot.
   *
   * @param checksAfterwards whether files that were just written are sent without a wait. There is
   *     then no result if one of them turns out to have been in the middle of a save.
   */
  Optional<SyncOutcome> run(boolean checksAfterwards) {
    try (StableFiles tree = new StableFiles(this::walk, transfer::notice, checksAfterwards);
        ResumableUpload upload =
            new ResumableUpload(transfer, SNAPSHOT, withFolders(base, name, umask))) {
      return transfer.retryAfterCuts(
          () -> {
            Optional<SyncOutcome> result = Optional.empty();
            while (result.isEmpty()) {
              result =
                  tree.use(files -> attempt(new ProjectManifest(files, scanned, hashes), upload));
            }
            return tree.hasSettled() ? result : Optional.empty();
          });
    }
  }

  /** Describes the snapshot of a Project that has been synced, for the next sync's guess. */
  Optional<LastSnapshot> made() {
    return made;
  }

  private List<LocalFile> walk() throws IOException {
    // Later scans keep the first one's time, so that they give the same manifest.
    if (last == null) {
      scanned = Instant.now();
    }
    return source.get();
  }

  /** Returns nothing if the last snapshot changed since it was read. */
  private Optional<SyncOutcome> attempt(ProjectManifest project, ResumableUpload upload)
      throws IOException {
    if (mayBeFirst && LocalFile.archiveSize(project.files()) > ArchiveTransfer.SMALL) {
      upload.openAhead();
    }
    String digest = project.stamps();
    if (guess != null && last == null) {
      SyncPlan plan = SyncPlan.of(project, guess);
      if (plan.isEmpty()) {
        digest = plan.last().content();
      } else if (plan.isSmall()) {
        // The cluster checks the guess. If it is wrong, the archive is sent again.
        return send(plan, upload);
      }
    }
    LastSnapshot from = last(digest);
    if (from.isCurrent()) {
      return result(project, from.name(), List.of());
    }
    SyncPlan plan = SyncPlan.of(project, from);
    if (!plan.isEmpty()) {
      return send(plan, upload);
    }
    if (!project.stamps().equals(ProjectManifest.TOO_FRESH)) {
      // With the new stamps, the next sync need not read these files again.
      String manifest = base + "/" + RECORDS + "/" + from.name() + "/manifest";
      transfer.run(LinkFiles.writing(manifest, project.manifest()));
    }
    return result(project, from.name(), List.of());
  }

  private Optional<SyncOutcome> send(SyncPlan plan, ResumableUpload upload) throws IOException {
    if (!maySend.getAsBoolean()) {
      last = null;
      guess = null;
      return Optional.empty();
    }
    beforeSending.accept(plan);
    if (transfer.wasCut()) {
      // A resumed file is not hashed as it is sent. Hash it now, or the open stream would wait for
      // that and might be cut again.
      plan.project().content();
    }
    // An edit on the cluster must change a file's time, even where times are whole seconds.
    Instant latest = started.minus(ProjectManifest.COARSE_TICK);
    Reply reply = upload.send(plan.entries(name, latest, folders != null));
    if (reply.exitCode() == COPY_FAILED) {
      boolean wasGuess = last == null;
      last = wasGuess || ++failedCopies < MOST_FAILED_COPIES ? null : LastSnapshot.NONE;
      guess = null;
      return Optional.empty();
    }
    check(reply);
    return result(plan.project(), name, plan.sent());
  }

  private LastSnapshot last(String digest) {
    if (last == null) {
      String sought = digest.equals(ProjectManifest.TOO_FRESH) ? "unknown" : digest;
      Reply reply = transfer.link().run(LAST.with(withFolders(base, sought)));
      last = LastSnapshot.parse(check(reply).stdout());
    }
    return last;
  }

  private String[] withFolders(String... arguments) {
    Stream<String> more = folders == null ? Stream.empty() : folders.arguments().stream();
    return Stream.concat(Stream.of(arguments), more).toArray(String[]::new);
  }

  private Reply check(Reply reply) {
    if (folders != null) {
      folders.check(reply, transfer::notice);
    }
    return transfer.check(reply);
  }

  private Optional<SyncOutcome> result(ProjectManifest project, String name, List<LocalFile> sent)
      throws IOException {
    made = folders == null ? Optional.empty() : project.asSnapshot(name);
    return Optional.of(SyncOutcome.of(base + "/" + name, sent));
  }
}
