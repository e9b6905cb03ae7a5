package dev.berth.internal.allocation;

import dev.berth.Project;
import dev.berth.RemoteFile;
import dev.berth.RemoteFiles;
import dev.berth.SyncResult;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;

/** A node's files. Each call keeps the allocation from idling out for as long as it lasts. */
public final class NodeFiles implements RemoteFiles {
  private final RemoteFiles files;
  private final IdleKeepAlive activity;

  public NodeFiles(RemoteFiles files, IdleKeepAlive activity) {
    this.files = files;
    this.activity = activity;
  }

  @Override
  public void upload(Path local, String remote) {
    activity.whileRunning(() -> files.upload(local, remote));
  }

  @Override
  public void download(String remote, Path local) {
    activity.whileRunning(() -> files.download(remote, local));
  }

  @Override
  public SyncResult sync(Project project) {
    return activity.during(() -> files.sync(project));
  }

  @Override
  public SyncResult sync(Path project) {
    return activity.during(() -> files.sync(project));
  }

  @Override
  public SyncResult sync(Path project, String remoteBase) {
    return activity.during(() -> files.sync(project, remoteBase));
  }

  @Override
  public List<String> store(List<Path> paths, Predicate<Path> include) {
    return activity.during(() -> files.store(paths, include));
  }

  @Override
  public List<RemoteFile> list(String folder) {
    return activity.during(() -> files.list(folder));
  }

  @Override
  public String read(String file) {
    return activity.during(() -> files.read(file));
  }

  @Override
  public void write(String file, String text) {
    activity.whileRunning(() -> files.write(file, text));
  }

  @Override
  public boolean exists(String path) {
    return activity.during(() -> files.exists(path));
  }

  @Override
  public String toString() {
    return files.toString();
  }
}
