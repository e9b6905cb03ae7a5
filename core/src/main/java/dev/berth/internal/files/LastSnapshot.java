package dev.berth.internal.files;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The last snapshot in a base, as last-snapshot.sh describes it.
 *
 * @param name empty if there is none
 * @param isCurrent whether it is intact and the project has not changed since; the fields below are
 *     then empty
 * @param isIntact whether all of its own files and folders are as they were made
 * @param content the digest of its content
 * @param lines each file's line of the manifest
 * @param unedited the files that are known not to have been edited or removed
 */
record LastSnapshot(
    String name,
    boolean isCurrent,
    boolean isIntact,
    String content,
    Map<String, String> lines,
    Set<String> unedited) {
  static final LastSnapshot NONE = new LastSnapshot("", false, false, "", Map.of(), Set.of());

  private static final int FIRST_NAME = 4;

  static LastSnapshot parse(String reply) {
    String[] fields = reply.split("\0", -1);
    int count = fields.length - 1;
    if (count == 1) {
      return new LastSnapshot(fields[0], true, true, "", Map.of(), Set.of());
    }
    String[] manifest = count < FIRST_NAME ? new String[0] : fields[1].split("\n", -1);
    if (manifest.length != count - FIRST_NAME + 1 || manifest.length == 0) {
      return NONE;
    }
    Map<String, String> lines = new HashMap<>();
    for (int i = FIRST_NAME; i < count; i++) {
      lines.put(
          fields[i].substring(fields[i].startsWith(".") ? 1 : 0), manifest[i - FIRST_NAME + 1]);
    }
    boolean intact = fields[3].equals("same");
    Set<String> now = new HashSet<>(Arrays.asList(fields[3].split("\n", -1)));
    Set<String> unedited = new HashSet<>();
    for (String made : fields[2].split("\n", -1)) {
      int name = made.indexOf('/');
      if (name >= 0 && (intact || now.contains(made))) {
        unedited.add(made.substring(name));
      }
    }
    String content = manifest[0].substring(manifest[0].indexOf(' ') + 1);
    return new LastSnapshot(fields[0], false, intact, content, lines, unedited);
  }
}
