package dev.berth.internal.files;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds what was probably forgotten among the files that a sync is about to send. */
final class SyncNotices {
  static final long MANY_BYTES = 50 << 20;
  static final int MANY_FILES = 5000;

  private SyncNotices() {}

  static List<String> of(List<LocalFile> sent) {
    List<String> notices = new ArrayList<>();
    List<LocalFile> rest = new ArrayList<>(sent);
    for (String folder : environments(sent)) {
      rest.removeIf(file -> file.name().startsWith(folder + "/"));
      notices.add(
          "%s holds a Python environment, which is being sent but cannot work on the cluster. Keep it out of git and add it to .gitignore, and run the command in a Venv or a Conda."
              .formatted(describe(folder)));
    }
    for (List<LocalFile> files : byChild("", rest).values()) {
      if (isLarge(files)) {
        notices.add(dataSet(files));
      }
    }
    if (notices.isEmpty() && isLarge(rest)) {
      notices.add(dataSet(rest));
    }
    return notices;
  }

  private static List<String> environments(List<LocalFile> sent) {
    return sent.stream()
        .flatMap(file -> PythonEnvironments.markedBy(file.name()).stream())
        .distinct()
        .toList();
  }

  /** Names the deepest folder that holds nearly all of it, so as not to blame the code around. */
  private static String dataSet(List<LocalFile> all) {
    String name = "";
    List<LocalFile> files = all;
    for (boolean descends = true; descends; ) {
      descends = false;
      for (Map.Entry<String, List<LocalFile>> child : byChild(name, files).entrySet()) {
        boolean isFile = child.getValue().get(0).name().equals(child.getKey());
        if (weight(child.getValue()) >= 0.9 * weight(all) && (!isFile || name.isEmpty())) {
          name = child.getKey();
          files = child.getValue();
          descends = !isFile;
        }
      }
    }
    return "%s is large, and is being sent: %s. If that is data, add it to .gitignore, upload it once, and name its folder in Project.link. If it is output, name it in Project.keep."
        .formatted(describe(name), SyncOutcome.amount(files.size(), bytes(files)));
  }

  private static Map<String, List<LocalFile>> byChild(String folder, List<LocalFile> files) {
    return files.stream()
        .collect(groupingBy(file -> child(folder, file.name()), TreeMap::new, toList()));
  }

  private static String child(String folder, String name) {
    int end = name.indexOf('/', folder.length() + 1);
    return end < 0 ? name : name.substring(0, end);
  }

  private static String describe(String name) {
    return name.isEmpty() ? "The project" : name.substring(1);
  }

  private static boolean isLarge(List<LocalFile> files) {
    return weight(files) >= 1;
  }

  private static double weight(List<LocalFile> files) {
    return Math.max((double) bytes(files) / MANY_BYTES, (double) files.size() / MANY_FILES);
  }

  private static long bytes(List<LocalFile> files) {
    return files.stream().mapToLong(LocalFile::size).sum();
  }
}
