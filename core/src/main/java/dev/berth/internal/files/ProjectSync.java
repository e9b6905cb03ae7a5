package dev.berth.internal.files;

import dev.berth.Project;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.gitignore.Git;
import dev.berth.internal.gitignore.GitStatus;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One sync of a {@link Project}, into code/NAME.project. Its snapshots share read-only files, so
 * they are kept apart from those of a plain folder.
 */
final class ProjectSync {
  /** What the syncs of one folder through one client have in common. Thread-safe. */
  static final class Memory {
    private final SendLock lock = new SendLock();
    private final Set<String> notices = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean isFirst = new AtomicBoolean(true);
    private volatile @Nullable LastSnapshot last;
  }

  private final Path top;
  private final String base;
  private final ProjectFolders folders;
  private final ArchiveTransfer transfer;
  private final RecentWrites writes;
  private final Memory memory;
  private final Git git = new Git(System.getenv(), this::notice);
  private LocalTree tree = LocalTree.EMPTY;

  ProjectSync(
      Project project,
      Path top,
      Host host,
      ArchiveTransfer transfer,
      RecentWrites writes,
      Memory memory) {
    this.top = top;
    this.base = host.workDir() + "/code/" + Sync.baseName(top) + ".project";
    this.folders = new ProjectFolders(project, top, host);
    this.transfer = transfer;
    this.writes = writes;
    this.memory = memory;
  }

  SyncOutcome run() {
    try (SendLock.Turn turn = memory.lock.turn()) {
      // A run often follows a save at once. Waiting first for the file to settle would take as long
      // as the sync, so check afterwards, and sync again in the rare case of a save cut in half.
      SyncOutcome outcome = sync(turn, true).or(() -> sync(turn, false)).orElseThrow();
      writes.add(base);
      writes.add(folders.kept());
      return outcome.leavingOut(tree.leftOut());
    }
  }

  /** Syncs, and asks git meanwhile. */
  Snapshot snapshot() {
    Instant asked = Instant.now();
    CompletableFuture<Optional<GitStatus>> early = Threads.supply(() -> git.status(top));
    try {
      String path = run().remotePath();
      boolean isStale = tree.files().stream().anyMatch(file -> file.changed().isAfter(asked));
      Optional<GitStatus> status = isStale ? git.status(top) : Waits.get(early);
      return new Snapshot(
          path, status.map(GitStatus::commit), status.filter(this::isDirty).isPresent());
    } finally {
      early.cancel(true);
    }
  }

  private boolean isDirty(GitStatus status) {
    return !status.changed().stream().allMatch(folders::covers)
        || tree.files().stream()
            .anyMatch(file -> file.kind() != Kind.FOLDER && status.isUntracked(file.name()));
  }

  /** Returns nothing if it did not wait for fresh files, and one of them changed. */
  private Optional<SyncOutcome> sync(SendLock.Turn turn, boolean checksAfterwards) {
    boolean isFirst = memory.isFirst.getAndSet(false);
    Sync sync =
        new Sync(transfer, this::scan, base, true, isFirst, turn::take)
            .ofProject(folders, memory.last)
            .beforeSending(this::warn);
    Optional<SyncOutcome> outcome = sync.run(checksAfterwards);
    sync.made().ifPresent(made -> memory.last = made);
    return outcome;
  }

  private List<LocalFile> scan() throws IOException {
    tree = LocalTree.ofProject(top, git, folders::covers, this::notice);
    return folders.addTo(tree.files());
  }

  private void warn(SyncPlan plan) {
    SyncNotices.of(plan.sent()).forEach(this::notice);
    LastSnapshot last = plan.last();
    List<String> edited =
        last.isIntact()
            ? List.of()
            : plan.sent().stream()
                .map(LocalFile::name)
                .filter(name -> last.lines().containsKey(name) && !last.unedited().contains(name))
                .map(name -> name.substring(1))
                .toList();
    if (!edited.isEmpty()) {
      notice(
          "Something on the cluster changed or removed %s in the last snapshot, so a new one gets your version. Snapshots share files: a job that makes one writable and writes in it changes it for other jobs too. Have it write to a copy."
              .formatted(SyncOutcome.brief(edited)));
    }
  }

  private void notice(String message) {
    if (memory.notices.add(message)) {
      transfer.notice(message);
    }
  }
}
