package dev.berth.internal.files;

import dev.berth.ClusterException;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.Link;
import dev.berth.internal.util.PromptPermit;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Keeps copies of files in code/files.stored, by hash, and of each folder as snapshots in
 * code/NAME.stored. No project's base has a dot, so storage/free.sh knows them by that ending.
 */
final class Store {
  private static final String ENDING = ".stored";
  private static final int MOST_AT_ONCE = 16;

  private final Host host;
  private final Supplier<Link> links;
  private final RecentWrites writes;
  private final Reporter reporter;
  private final Map<String, SendLock> locks = new ConcurrentHashMap<>();

  Store(Host host, Supplier<Link> links, RecentWrites writes, Reporter reporter) {
    this.host = host;
    this.links = links;
    this.writes = writes;
    this.reporter = reporter;
  }

  List<String> store(List<Path> paths, Predicate<Path> include) {
    Objects.requireNonNull(include, "include");
    List<Path> files = new ArrayList<>();
    List<Path> folders = new ArrayList<>();
    paths.stream().distinct().forEach(path -> (isFolder(path) ? folders : files).add(path));
    Link link = links.get();
    Map<Path, String> copies = new ConcurrentHashMap<>();
    Queue<Runnable> parts = new ConcurrentLinkedQueue<>();
    if (!files.isEmpty()) {
      parts.add(() -> storeFiles(link, files, copies));
    }
    folders.forEach(top -> parts.add(() -> copies.put(top, storeFolder(link, top, include))));
    runSideBySide(parts);
    return paths.stream().map(path -> Objects.requireNonNull(copies.get(path))).toList();
  }

  private static boolean isFolder(Path path) {
    boolean isFolder = Files.isDirectory(path);
    if (!isFolder && !Files.isRegularFile(path)) {
      throw new IllegalArgumentException(
          "There is no file or folder to store at " + path.toAbsolutePath() + ".");
    }
    return isFolder;
  }

  private void storeFiles(Link link, List<Path> files, Map<Path, String> copies) {
    String base = base("files");
    String what = files.size() == 1 ? files.get(0).toString() : files.size() + " files";
    try (SendLock.Turn turn = turn(base)) {
      HashedUpload upload = new HashedUpload(transfer(link, what), files, base, turn::take);
      List<String> remote = upload.run();
      for (int i = 0; i < files.size(); i++) {
        copies.put(files.get(i), remote.get(i));
      }
      // A new folder shows once the base is refreshed. These are for files that a purge took.
      upload.written().stream().limit(RecentWrites.MOST_FOLDERS / 4).forEach(writes::add);
      writes.add(base);
    }
  }

  private String storeFolder(Link link, Path top, Predicate<Path> include) {
    String base;
    try {
      base = base(Sync.baseName(top.toRealPath()));
    } catch (IOException e) {
      throw new ClusterException("Cannot open " + top + ": " + e.getMessage(), e);
    }
    try (SendLock.Turn turn = turn(base)) {
      ArchiveTransfer transfer = transfer(link, top.toString());
      Sync sync =
          new Sync(transfer, () -> FollowedTree.list(top, include), base, true, false, turn::take);
      String copy = sync.run().remotePath();
      writes.add(base);
      return copy;
    }
  }

  private String base(String name) {
    return host.workDir() + "/code/" + name + ENDING;
  }

  private SendLock.Turn turn(String base) {
    return locks.computeIfAbsent(base, key -> new SendLock()).turn();
  }

  private ArchiveTransfer transfer(Link link, String what) {
    return new ArchiveTransfer(link, reporter, "upload of " + what);
  }

  /** The first failure, or an interrupt, stops the other parts. */
  private static void runSideBySide(Queue<Runnable> parts) {
    List<CompletableFuture<?>> workers = new ArrayList<>();
    CompletableFuture<Boolean> failure = new CompletableFuture<>();
    try (PromptPermit permit = new PromptPermit()) {
      for (int left = Math.min(parts.size(), MOST_AT_ONCE); left > 0; left--) {
        CompletableFuture<Boolean> worker = Threads.onBehalf(permit, () -> runAll(parts));
        workers.add(worker);
        CompletableFuture<?> unused = worker.exceptionally(failure::completeExceptionally);
      }
      CompletableFuture<?> all = CompletableFuture.allOf(workers.toArray(CompletableFuture[]::new));
      Waits.get(CompletableFuture.anyOf(failure, all));
    } finally {
      parts.clear();
      workers.forEach(worker -> worker.cancel(true));
    }
  }

  private static boolean runAll(Queue<Runnable> parts) {
    for (Runnable part; (part = parts.poll()) != null; ) {
      part.run();
    }
    return true;
  }
}
