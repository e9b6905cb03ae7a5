package dev.berth;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;

/**
 * Files as a login node or an allocation's node sees them. Thread-safe.
 *
 * <p>In a remote path a leading {@code ~}, {@code $HOME}, {@code $USER} and {@code $SCRATCH} expand
 * and nothing else does; a relative one starts where the login session does. Missing parent folders
 * are made. A file takes its name only once it is whole, so an interrupt or a full disk leaves what
 * was there before. After a cut link a transfer goes on from where it was. A file that is saved
 * again during its transfer arrives as one whole version, never a mix. Long transfers report to the
 * progress listener.
 */
public interface RemoteFiles {
  /**
   * Copies a file, or all of a folder with its modes and links, so that {@code remote} names the
   * copy. Files of the same name are replaced and others stay. A file goes inside {@code remote} if
   * that is a folder or ends in a slash.
   *
   * @throws IllegalArgumentException if {@code local} does not exist
   */
  void upload(Path local, String remote);

  /**
   * The reverse of {@link #upload}. It never writes outside {@code local}, not even through a link
   * that is there already.
   */
  void download(String remote, Path local);

  /**
   * Makes the snapshot that a command {@linkplain Command#from from} this project would run in. It
   * differs from one of {@link #sync(Path)}: it has the project's linked and kept folders, it lacks
   * Python's environments and {@code __pycache__}, and its files are read-only, since snapshots
   * share those that are unchanged.
   *
   * @throws IllegalArgumentException if the project's folder does not exist
   * @throws NotFoundException if the target of a link is not a folder on the cluster
   */
  SyncResult sync(Project project);

  /** Like {@link #sync(Path, String)}, into a private folder under the profile's work directory. */
  SyncResult sync(Path project);

  /**
   * Makes a snapshot of a project in a new folder inside {@code remoteBase}, and sends only what
   * differs from the last one. It leaves out {@code .git} and what git ignores, and keeps what git
   * tracks. It gives a notice before it sends what looks like a data set or a Python environment.
   *
   * <p>No sync changes or deletes an earlier snapshot, so queued jobs keep their code, and what a
   * job writes there stays there. The last snapshot is returned again if the project is unchanged
   * and nothing has edited or removed that snapshot's own files.
   *
   * @throws IllegalArgumentException if {@code project} is not a folder
   */
  SyncResult sync(Path project, String remoteBase);

  /**
   * Keeps private copies of files and folders under the profile's work directory, as for a class
   * path, and returns their absolute paths in the same order. Jobs share the copies, so none may
   * write there. A file keeps its name and is sent once for each content. A folder sends only what
   * differs from its last copy, and an earlier copy never changes. Links are followed, those that
   * dangle or loop are left out, and no ignore file is read.
   *
   * <p>{@link Storage#reclaim()} removes each copy that no run, ended or not, refers to. So call
   * this before each submit: it takes about one round trip if nothing is missing.
   *
   * @param include chooses among the entries below a folder, at any depth, and a folder that it
   *     refuses is not entered. It gets paths that start with the given one, with no link resolved.
   *     It may be asked more than once, and from several threads.
   * @throws IllegalArgumentException if a path is not a file or a folder
   */
  List<String> store(List<Path> paths, Predicate<Path> include);

  /** Returns what a folder holds, hidden files included, by name. It prints as a table. */
  List<RemoteFile> list(String folder);

  /**
   * Returns the text of a UTF-8 file.
   *
   * @throws NotFoundException if it is missing, as do {@link #list} and {@link #download}
   * @throws ClusterException if it is over 8 MiB: {@link #download} takes any size
   */
  String read(String file);

  /** Writes text as UTF-8, with its line ends as they are. A file it replaces keeps its mode. */
  void write(String file, String text);

  /** Tells whether a path leads to anything. A broken link does not. */
  boolean exists(String path);
}
