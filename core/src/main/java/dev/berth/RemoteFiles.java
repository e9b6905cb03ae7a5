package dev.berth;

import java.nio.file.Path;
import java.util.List;

/**
 * Files as a login node or an allocation's node sees them. Thread-safe.
 *
 * <p>In a remote path a leading {@code ~}, {@code $HOME}, {@code $USER} and {@code $SCRATCH} expand
 * and nothing else does; a relative one starts where the login session does. Missing parent folders
 * are made. A file takes its name only once it is whole, so an interrupt or a full disk leaves what
 * was there before. After a cut link a transfer goes on from where it was. A file that is saved on
 * its way arrives in one whole version. Long transfers report to the progress listener.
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

  /** Like {@link #sync(Path, String)}, into a private folder under the profile's work directory. */
  SyncResult sync(Path project);

  /**
   * Makes a snapshot of a project in a new folder inside {@code remoteBase}, and sends only what
   * differs from the last one. It leaves out {@code .git} and what git ignores, and keeps what git
   * tracks.
   *
   * <p>No sync changes or deletes an earlier snapshot, so queued jobs keep their code, and what a
   * job writes there stays there. The last snapshot is returned again if the project is unchanged
   * and nothing has edited or removed that snapshot's own files.
   *
   * @throws IllegalArgumentException if {@code project} is not a folder
   */
  SyncResult sync(Path project, String remoteBase);

  /** Returns what a folder holds, hidden files included, by name. It prints as a table. */
  List<RemoteFile> list(String folder);

  /**
   * Returns the text of a UTF-8 file.
   *
   * @throws ClusterException if it is missing, or over 8 MiB: {@link #download} takes any size
   */
  String read(String file);

  /** Writes text as UTF-8, with its line ends as they are. A file it replaces keeps its mode. */
  void write(String file, String text);

  /** Tells whether a path leads to anything. A broken link does not. */
  boolean exists(String path);
}
