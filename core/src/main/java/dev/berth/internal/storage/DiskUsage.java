package dev.berth.internal.storage;

import dev.berth.StorageArea;
import dev.berth.internal.environment.EnvironmentFolders;
import dev.berth.internal.storage.StorageTable.Row;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures the user's file systems and Berth's folders, in one round trip. */
final class DiskUsage {
  private static final Script MEASURE = Scripts.load("files/common.sh", "storage/measure.sh");
  private static final Pattern DF =
      Pattern.compile("(?m)^(.+?) +\\d+ +\\d+ +(-?\\d{1,16}) +(?:\\d+%|-) ");
  private static final Pattern DU = Pattern.compile("(\\d{1,15})\\s");
  private static final String ABSENT = "absent";

  private DiskUsage() {}

  static List<StorageArea> take(Shell shell, Duration patience) {
    Map<String, String> systems = StoragePaths.fileSystems(shell);
    Map<String, String> own = new LinkedHashMap<>(StoragePaths.berthFolders(shell));
    Map<String, String> ifPresent = new LinkedHashMap<>();
    ifPresent.put("kept", shell.workDir() + "/kept");
    String environments = EnvironmentFolders.root(shell);
    if (!environments.equals(shell.workDir())) {
      own.put("environments", environments + "/envs");
      ifPresent.put("old environments", shell.workDir() + "/envs");
    }
    ifPresent.putAll(StoragePaths.caches(shell));
    List<String> arguments = new ArrayList<>();
    arguments.add(Long.toString(patience.toSeconds()));
    arguments.add(Integer.toString(systems.size()));
    List.of(systems, own, ifPresent).forEach(paths -> arguments.addAll(paths.values()));
    String reply = shell.run(MEASURE.with(arguments)).orThrow("Cannot measure storage").stdout();

    Iterator<String> answers = List.of(reply.split("\0", -1)).iterator();
    String report = answers.next();
    String quotas = answers.next();
    List<StorageArea> areas = new ArrayList<>();
    systems.forEach(
        (name, path) -> {
          Matcher df = DF.matcher(answers.next());
          boolean answered = df.find();
          String lustre = answers.next();
          Optional<Quota> quota =
              Quota.fromDiskUsageReport(report, name)
                  .or(() -> Quota.fromLustre(lustre))
                  .or(() -> answered ? Quota.fromQuota(quotas, df.group(1)) : Optional.empty());
          areas.add(
              fileSystem(
                  name, path, answered ? kibibytes(df.group(2)) : OptionalLong.empty(), quota));
        });
    own.forEach((name, path) -> areas.add(folder(name, path, answers.next())));
    ifPresent.forEach(
        (name, path) -> {
          String du = answers.next();
          if (!du.equals(ABSENT)) {
            areas.add(folder(name, path, du));
          }
        });
    return List.copyOf(areas);
  }

  private static Row fileSystem(
      String name, String path, OptionalLong room, Optional<Quota> found) {
    if (found.isEmpty()) {
      return new Row(name, path, OptionalLong.empty(), OptionalLong.empty(), room);
    }
    Quota quota = found.get();
    if (quota.limit() == 0) {
      return new Row(name, path, OptionalLong.of(quota.used()), OptionalLong.empty(), room);
    }
    long left = Math.min(Math.max(0, quota.limit() - quota.used()), room.orElse(Long.MAX_VALUE));
    return new Row(
        name,
        path,
        OptionalLong.of(quota.used()),
        OptionalLong.of(quota.limit()),
        OptionalLong.of(left));
  }

  private static Row folder(String name, String path, String du) {
    Matcher size = DU.matcher(du.equals(ABSENT) ? "0\t" : du);
    OptionalLong used = size.lookingAt() ? kibibytes(size.group(1)) : OptionalLong.empty();
    return new Row(name, path, used, OptionalLong.empty(), OptionalLong.empty());
  }

  /** Some network file systems claim 8 EiB, which is one byte too many for a long. */
  private static OptionalLong kibibytes(String count) {
    return OptionalLong.of(
        1024 * Math.max(0, Math.min(Long.parseLong(count), Long.MAX_VALUE >> 10)));
  }
}
