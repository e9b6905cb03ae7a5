package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.berth.SyncResult;
import dev.berth.internal.files.Courier.Delivery;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.store.Scripts;
import dev.berth.internal.store.TarWriter;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Units;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Makes one snapshot: BASE/NAME, with its records in BASE/.berth-sync/NAME. Each sync builds under
 * a name of its own and only reads other snapshots, so syncs need no lock.
 */
final class Sync {
  static final String RECORDS = ".berth-sync";

  private static final Script LAST = Scripts.load("files/common.sh", "files/last-snapshot.sh");
  private static final Script SNAPSHOT =
      Scripts.load("files/common.sh", "files/snapshot.sh").timeout(Courier.WHOLE_TREE);
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss-", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final int COPY_FAILED = 75;
  private static final int LAST_TRY = 3;

  private final Courier courier;
  private final Path top;
  private final String base;
  private final String umask;
  private final boolean mayBeFirst;

  /**
   * Prepares a sync.
   *
   * @param isPrivate whether folders made for the base are closed to other users
   * @param mayBeFirst whether it pays to open a stream before it is known to be needed
   */
  Sync(Courier courier, Path top, String base, boolean isPrivate, boolean mayBeFirst) {
    this.courier = courier;
    this.top = top;
    this.base = base;
    this.umask = isPrivate ? "077" : "";
    this.mayBeFirst = mayBeFirst;
  }

  SyncResult run() {
    return courier.persist(
        () -> {
          for (int tries = 1; tries < LAST_TRY; tries++) {
            try {
              Optional<SyncResult> result = attempt(true);
              if (result.isPresent()) {
                return result.get();
              }
            } catch (IOException | UncheckedIOException e) {
              Throwable fault = e instanceof IOException ? e : e.getCause();
              // A file that shrinks or goes between the scan and its reading calls for a new scan.
              if (!(fault instanceof EOFException || fault instanceof NoSuchFileException)) {
                throw e;
              }
            }
          }
          return attempt(false).orElseThrow();
        });
  }

  /** Returns nothing if the last snapshot changed while files were copied from it. */
  private Optional<SyncResult> attempt(boolean mayCopy) throws IOException {
    String name =
        TIME.format(Instant.now())
            + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    Project project = new Project(top);
    try (Delivery delivery = courier.deliveryTo(SNAPSHOT.with(base, name, umask))) {
      if (mayBeFirst && LocalTree.archiveSize(project.files()) > Courier.SMALL) {
        delivery.openAhead();
      }
      LastSnapshot last = mayCopy ? last(project) : LastSnapshot.NONE;
      if (last.isCurrent()) {
        return result(last.name(), List.of());
      }
      Plan plan = Plan.of(project, last);
      if (plan.changed.isEmpty() && last.isIntact() && last.content().equals(project.content())) {
        if (!project.stamps().equals(Project.TOO_FRESH)) {
          // With the new stamps, the next sync need not read these files again.
          String manifest = base + "/" + RECORDS + "/" + last.name() + "/manifest";
          courier.run(LinkFiles.writing(manifest, project.manifest()));
        }
        return result(last.name(), List.of());
      }
      Reply reply = delivery.send(plan.archiveSize(), tar -> plan.addTo(tar, name));
      if (reply.exitCode() == COPY_FAILED) {
        return Optional.empty();
      }
      courier.check(reply);
      return result(name, plan.changed);
    }
  }

  private LastSnapshot last(Project project) {
    String stamps = project.stamps().equals(Project.TOO_FRESH) ? "unknown" : project.stamps();
    return LastSnapshot.parse(courier.run(LAST.with(base, stamps)).stdout());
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
   * @param changed files and links that the last snapshot cannot give
   * @param copied files that it can
   * @param repeated unchanged entries that go in the archive, since no fingerprint checks their
   *     copy
   */
  private record Plan(
      Project project,
      LastSnapshot last,
      List<LocalFile> changed,
      List<LocalFile> copied,
      List<LocalFile> repeated) {

    static Plan of(Project project, LastSnapshot last) throws IOException {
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

    long archiveSize() {
      long records = 150L * (project.files().size() + copied.size());
      return records
          + LocalTree.archiveSize(project.folders())
          + LocalTree.archiveSize(changed)
          + LocalTree.archiveSize(repeated);
    }

    void addTo(TarWriter tar, String name) throws IOException {
      for (LocalFile folder : project.folders()) {
        tar.directory(name + folder.name(), folder.mode());
      }
      for (List<LocalFile> files : List.of(changed, repeated)) {
        for (LocalFile file : files) {
          project.addTo(tar, name, file);
        }
      }
      tar.file("records/" + name + "/manifest", 0600, project.manifest().getBytes(UTF_8));
      tar.file("records/" + name + "/files", 0600, names(project.files()));
      tar.file("records/" + name + "/folders", 0600, names(project.folders()));
      if (!copied.isEmpty()) {
        String expected =
            copied.stream()
                .map(file -> last.fingerprints().get(file.name()))
                .collect(joining("\n"));
        tar.file("from", 0600, (last.name() + "\n").getBytes(UTF_8));
        tar.file("copy", 0600, names(copied));
        tar.file("expected", 0600, expected.getBytes(UTF_8));
      }
    }

    private static byte[] names(List<LocalFile> files) {
      return files.stream()
          .map(file -> "." + file.name() + "\0")
          .collect(joining())
          .getBytes(UTF_8);
    }
  }

  private record Outcome(String remotePath, List<String> sent, long bytesSent)
      implements SyncResult {
    @Override
    public String toString() {
      String files = sent.size() + (sent.size() == 1 ? " file, " : " files, ");
      return remotePath
          + (sent.isEmpty()
              ? " (nothing sent)"
              : " (sent " + files + Units.formatBytes(bytesSent) + ")");
    }
  }
}
