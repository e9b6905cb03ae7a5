package dev.berth.internal.storage;

import dev.berth.Storage;
import dev.berth.internal.environment.EnvironmentFolders;
import dev.berth.internal.files.ArchiveTransfer;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Shows what takes a user's space, and frees what is Berth's and not in use. */
public final class StorageCleaner {
  private static final Script FREE =
      Scripts.load(
              "files/common.sh",
              "rundir/runs.sh",
              "storage/uses.sh",
              "storage/kept-code.sh",
              "storage/free.sh")
          .timeout(ArchiveTransfer.WHOLE_TREE);
  private static final Duration PATIENCE = Duration.ofSeconds(15);

  /** What cleaning needs to know of runs. */
  public interface RunSource {
    /** Returns the ids of the runs that are known to use nothing any more. */
    List<String> endedRuns();

    /** Removes the runs that ended more than {@code age} ago, and returns their ids. */
    List<String> prune(Duration age);

    /** Drops whatever is remembered of environments, since some may be gone. */
    void forgetEnvironments();
  }

  private final Shell shell;
  private final RunSource source;
  private final Reporter reporter;

  public StorageCleaner(Shell shell, RunSource source, Reporter reporter) {
    this.shell = shell;
    this.source = source;
    this.reporter = reporter;
  }

  public Storage storage() {
    return new StorageTable(DiskUsage.take(shell, PATIENCE), this);
  }

  List<String> reclaim(Duration age) {
    Stream<String> runs = source.prune(age).stream().map(id -> shell.workDir() + "/runs/" + id);
    return Stream.concat(runs, reclaim().stream()).toList();
  }

  List<String> reclaim() {
    byte[] ended = Scripts.lines(source.endedRuns().stream());
    String environments = EnvironmentFolders.root(shell);
    List<String> arguments = new ArrayList<>(List.of(shell.workDir(), environments));
    StoragePaths.disposableCaches(shell).values().stream()
        .filter(cache -> !(environments + "/").startsWith(cache + "/"))
        .forEach(arguments::add);
    try {
      List<String> fields =
          Scripts.fields(shell.run(FREE.with(arguments).input(ended)).orThrow("Not all was freed"));
      String unknown = fields.get(fields.size() - 1);
      if (!unknown.isEmpty()) {
        reporter.notice(
            "storage",
            "Environments, images, code and caches are kept, since %s may use any of them. Free them once it has ended."
                .formatted(unknown));
      }
      return fields.subList(0, fields.size() - 1);
    } finally {
      source.forgetEnvironments();
    }
  }
}
