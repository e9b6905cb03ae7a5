package dev.berth;

import java.nio.file.Path;

/**
 * An SSH host whose sessions run inside an allocation, for VS Code, {@code ssh}, {@code scp} and
 * {@code rsync}. It works while this program runs, through the login that the cluster already has.
 * {@code toString()} gives the {@code Include} line for {@code ~/.ssh/config} and the {@code code
 * --remote} line. Thread-safe.
 */
public interface SshAccess extends AutoCloseable {
  /**
   * Returns the file for {@code ssh -F} or {@code Include}. It lists all open hosts, and is always
   * {@code ssh/config} in the folder of {@link Profile#named the profile file}.
   */
  Path configFile();

  /**
   * Returns the host's name in that file, such as {@code berth-narval}. An allocation keeps its
   * name, also for a later program on this machine, and the profile's next allocation inherits it.
   * If a second allocation or environment is open at the same time, its name ends in a number.
   */
  String host();

  /**
   * Cuts the connections and deletes the keys. The allocation goes on, and so does what the
   * sessions left in the background. The end of the allocation closes this too.
   */
  @Override
  void close();
}
