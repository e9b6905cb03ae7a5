package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.Project;
import dev.berth.RemoteFile;
import dev.berth.RemoteFiles;
import dev.berth.SyncResult;
import dev.berth.internal.gitignore.Git;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.Link;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOSupplier;

/** The files of the machine that a link leads to: the login node's, or an allocation's. */
public final class LinkFiles implements RemoteFiles {
  private static final Script LIST = Scripts.load("files/common.sh", "files/list.sh");
  private static final Script READ = Scripts.load("files/common.sh", "files/read.sh");
  private static final Script WRITE = Scripts.load("files/common.sh", "files/write.sh");
  private static final Script EXISTS = Scripts.load("files/common.sh", "files/exists.sh");
  private static final Script UPLOAD =
      Scripts.load("files/common.sh", "files/stage.sh", "files/upload.sh");
  private static final int MOST_TO_READ = 8 << 20;
  private static final int DEEPEST_NOTED = 3;

  private final String place;
  private final Host host;
  private final Supplier<Link> link;
  private final RecentWrites writes;
  private final Reporter reporter;
  private final Store store;
  private final Set<String> synced = ConcurrentHashMap.newKeySet();
  private final Map<Path, ProjectSync.Memory> projects = new ConcurrentHashMap<>();

  /** Makes a handle for a login node's files. */
  public LinkFiles(Host host, Supplier<Link> link, RecentWrites writes, Reporter reporter) {
    this(host.name(), host, link, writes, reporter);
  }

  /**
   * Makes a handle, with no I/O.
   *
   * @param place the machine's name, for {@code toString}
   * @param host expands paths
   * @param link is asked on each call, and may wait until a node is granted
   */
  public LinkFiles(
      String place, Host host, Supplier<Link> link, RecentWrites writes, Reporter reporter) {
    this.writes = writes;
    this.place = place;
    this.host = host;
    this.link = link;
    this.reporter = reporter;
    this.store = new Store(host, link, writes, reporter);
  }

  @Override
  public void upload(Path local, String remote) {
    String target = expand(remote);
    boolean isFolder = Files.isDirectory(local);
    if (!isFolder && !Files.isRegularFile(local)) {
      throw new IllegalArgumentException(
          "There is no file or folder to upload at " + local.toAbsolutePath() + ".");
    }
    String into = remote.endsWith("/") && !isFolder ? target + "/" : target;
    String name = isFolder ? "" : LocalPaths.text(local.getFileName());
    ArchiveTransfer transfer = transfer("upload of " + local + " to " + target);
    try (StableFiles tree = new StableFiles(() -> LocalTree.whole(local), transfer::notice);
        ResumableUpload upload =
            new ResumableUpload(transfer, UPLOAD, isFolder ? "folder" : "file", into, name)) {
      transfer.check(transfer.retryAfterCuts(() -> tree.use(files -> upload.send(entries(files)))));
    }
    noteFolders(local, target);
    noteParent(target);
  }

  private static List<ArchiveEntry> entries(List<LocalFile> files) throws IOException {
    List<ArchiveEntry> entries = new ArrayList<>();
    for (LocalFile file : files) {
      entries.add(ArchiveEntry.of("data" + file.name(), file));
    }
    return entries;
  }

  /** Notes the folders that an upload may have added to. A file's target may be one too. */
  private void noteFolders(Path local, String target) {
    try (Stream<Path> folders =
        Files.find(local.toRealPath(), DEEPEST_NOTED, (path, kind) -> kind.isDirectory())) {
      Path top = local.toRealPath();
      folders
          .limit(RecentWrites.MOST_FOLDERS / 2)
          .map(folder -> top.relativize(folder).toString().replace(File.separatorChar, '/'))
          .forEach(name -> writes.add(target + "/" + name));
    } catch (IOException | UncheckedIOException changedSince) {
      // The upload is complete, and the nodes see the rest within a minute.
    }
    writes.add(target);
  }

  private void noteParent(String path) {
    writes.add(path.substring(0, Math.max(1, path.lastIndexOf('/'))));
  }

  @Override
  public void download(String remote, Path local) {
    String source = expand(remote);
    new Download(transfer("download of " + source + " to " + local), source, local).run();
  }

  @Override
  public SyncResult sync(Project project) {
    return prepare(project).run();
  }

  /** Syncs a project for a run. */
  public Snapshot snapshot(Project project) {
    return prepare(project).snapshot();
  }

  private ProjectSync prepare(Project project) {
    Path top = folder(project.folder());
    ProjectSync.Memory memory = projects.computeIfAbsent(top, key -> new ProjectSync.Memory());
    return new ProjectSync(project, top, host, transfer("sync of " + top), writes, memory);
  }

  @Override
  public SyncResult sync(Path project) {
    Path top = folder(project);
    return sync(top, host.workDir() + "/code/" + Sync.baseName(top), true);
  }

  @Override
  public SyncResult sync(Path project, String remoteBase) {
    return sync(folder(project), expand(remoteBase), false);
  }

  private SyncResult sync(Path top, String base, boolean isPrivate) {
    ArchiveTransfer transfer = transfer("sync of " + top);
    Git git = new Git(System.getenv(), transfer::notice);
    AtomicReference<LocalTree> tree = new AtomicReference<>(LocalTree.EMPTY);
    IOSupplier<List<LocalFile>> scan =
        () -> {
          LocalTree scanned = LocalTree.withoutIgnored(top, git);
          tree.set(scanned);
          return scanned.files();
        };
    SyncOutcome result =
        new Sync(transfer, scan, base, isPrivate, synced.add(base), () -> true)
            .beforeSending(plan -> SyncNotices.of(plan.sent()).forEach(transfer::notice))
            .run();
    noteParent(result.remotePath());
    return result.leavingOut(Objects.requireNonNull(tree.get()).leftOut());
  }

  @Override
  public List<String> store(List<Path> paths, Predicate<Path> include) {
    return store.store(List.copyOf(paths), include);
  }

  @Override
  public List<RemoteFile> list(String folder) {
    String path = expand(folder);
    return new FolderListing(
        path,
        ArchiveTransfer.check(link.get().run(LIST.with(path)), "Cannot list " + path).stdout());
  }

  @Override
  public String read(String file) {
    String path = expand(file);
    Reply reply = link.get().run(READ.with(path, Integer.toString(MOST_TO_READ + 1)));
    if (ArchiveTransfer.check(reply, "Cannot read " + path).bytes().length > MOST_TO_READ) {
      throw new ClusterException(path + " is over 8 MiB, too much to read as text. Use download.");
    }
    return reply.stdout();
  }

  @Override
  public void write(String file, String text) {
    String path = expand(file);
    link.get().run(writing(path, text)).orThrow("Cannot write " + path);
    noteParent(path);
  }

  @Override
  public boolean exists(String path) {
    return link.get().run(EXISTS.with(expand(path))).ok();
  }

  @Override
  public String toString() {
    return "Files on " + place;
  }

  static Script writing(String path, String text) {
    return WRITE.with(path).input(text.getBytes(UTF_8));
  }

  private ArchiveTransfer transfer(String subject) {
    return new ArchiveTransfer(link.get(), reporter, subject);
  }

  private String expand(String path) {
    if (path.isEmpty() || path.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("A remote path cannot be empty or hold a NUL character.");
    }
    return host.expand(path);
  }

  private static Path folder(Path project) {
    if (!Files.isDirectory(project)) {
      throw new IllegalArgumentException(
          "There is no folder to sync at %s. For one file, use upload."
              .formatted(project.toAbsolutePath()));
    }
    try {
      return project.toRealPath();
    } catch (IOException e) {
      throw new ClusterException("Cannot open " + project + ": " + e.getMessage(), e);
    }
  }
}
