package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.berth.Storage;
import dev.berth.internal.store.Scripts;
import dev.berth.internal.transport.Reporter;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Shows what takes a user's space, and frees what is Berth's and not in use. */
public final class Janitor {
  private static final Script FREE =
      Scripts.load("files/common.sh", "files/free.sh").timeout(Courier.WHOLE_TREE);
  private static final Duration PATIENCE = Duration.ofSeconds(15);

  /**
   * A job, sweep or allocation that has not ended.
   *
   * @param namesWhatItUses whether its run directory holds every command that it will run
   */
  public record LiveRun(String id, boolean namesWhatItUses) {}

  /** What the janitor needs of the engine. */
  public interface Engine {
    List<LiveRun> liveRuns();

    /** Removes the runs that ended more than {@code age} ago, and returns their ids. */
    List<String> prune(Duration age);

    /** Drops whatever is remembered of environments, since some may be gone. */
    void forgetEnvironments();
  }

  private final Shell shell;
  private final Engine engine;
  private final Reporter reporter;

  public Janitor(Shell shell, Engine engine, Reporter reporter) {
    this.shell = shell;
    this.engine = engine;
    this.reporter = reporter;
  }

  public Storage storage() {
    return new StorageTable(Survey.take(shell, PATIENCE), this);
  }

  List<String> reclaim(Duration age) {
    Stream<String> runs = engine.prune(age).stream().map(id -> shell.workDir() + "/runs/" + id);
    return Stream.concat(runs, reclaim().stream()).toList();
  }

  List<String> reclaim() {
    List<LiveRun> live = engine.liveRuns();
    Optional<LiveRun> opaque = live.stream().filter(run -> !run.namesWhatItUses).findFirst();
    if (opaque.isPresent()) {
      reporter.notice(
          "storage",
          "Environments, images, code and caches are kept, since %s may use any of them. Free them once it has ended."
              .formatted(opaque.get().id));
      return List.of();
    }
    List<String> arguments = new ArrayList<>(List.of(shell.workDir()));
    if (live.isEmpty()) {
      arguments.addAll(Places.disposableCaches(shell).values());
    }
    byte[] ids = live.stream().map(run -> run.id + "\n").collect(joining()).getBytes(UTF_8);
    try {
      String freed =
          shell.run(FREE.with(arguments).input(ids)).orThrow("Not all was freed").stdout();
      return Stream.of(freed.split("\0")).filter(path -> !path.isEmpty()).toList();
    } finally {
      engine.forgetEnvironments();
    }
  }
}
