package dev.berth.internal.sweep;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.JobException;
import dev.berth.internal.rundir.ChangeSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RetryStore;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.spi.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Which of a sweep's jobs run a change, and with what shape. A retry whose request is a link runs
 * the change that the link names, and any other runs what the job before it did.
 *
 * <p>Jobs are given by name, such as {@code 17.1}. Locking is as for {@link SweepState}.
 */
final class SweepChanges {
  /**
   * Follows the scheduler's name in the origin of a sweep that has a change. A release that knows
   * no changes takes it for another scheduler's sweep, which it watches but does not feed.
   */
  static final String IN_ORIGIN = "-with-a-newer-Berth";

  private static final Pattern LINK = Pattern.compile("\\.\\./changes/(\\w+)/([\\d.]+)");

  private final RetryStore store;
  private final RunSpec spec;
  private final String folder;
  private final Map<String, String> changeByJob = new ConcurrentHashMap<>();
  private final Map<String, Optional<ChangeSpec>> changes = new ConcurrentHashMap<>();

  SweepChanges(RunStore store, RunSpec spec, String folder) {
    this.store = new RetryStore(store);
    this.spec = spec;
    this.folder = folder;
  }

  /** Takes the words that list a sweep's retries, and reads the changes that are new here. */
  void read(List<String> retries) {
    Map<String, String> links = new HashMap<>();
    Map<String, String> unread = new HashMap<>();
    for (String word : retries) {
      Matcher link = LINK.matcher(word);
      if (link.matches()) {
        links.put(link.group(2), link.group(1));
        if (!changes.containsKey(link.group(1))) {
          unread.put(folderOf(link.group(1)) + "/change.json", link.group(1));
        }
      }
    }
    for (Map.Entry<String, byte[]> file : store.read(unread.keySet()).entrySet()) {
      // A sweep that has lost the file to a purge can still be read and deleted.
      Optional<ChangeSpec> change =
          Optional.of(new String(file.getValue(), UTF_8))
              .filter(text -> !text.isEmpty())
              .map(text -> SpecJson.readChange(text, file.getKey()));
      changes.put(unread.get(file.getKey()), change);
    }
    changeByJob.putAll(links);
  }

  /** Gives a retry the change of the job before it, unless it has one of its own. */
  void carryOver(String before, String retry) {
    changeOf(before).ifPresent(change -> changeByJob.putIfAbsent(retry, change));
  }

  Optional<String> changeOf(String job) {
    return Optional.ofNullable(changeByJob.get(job));
  }

  String folderOf(String change) {
    return folder + "/changes/" + change;
  }

  /** Returns the folder that has a job's spec, command and inputs. */
  String source(String job) {
    return changeOf(job).map(this::folderOf).orElse(folder);
  }

  JobShape shape(String job) {
    return changedShape(job).orElseGet(() -> spec.shapes().get(spec.shapeIndex(job)));
  }

  /** Returns a value that is equal for the jobs that can share an array. */
  Object variant(String job) {
    int shape = stored(job).flatMap(in -> shapeIndex(in, job)).orElse(spec.shapeIndex(job));
    return List.of(changeOf(job), shape);
  }

  /** Returns the request for a batch, with the changes of its jobs. */
  BatchRequest request(Site site, int number, ArrayPlan array) {
    if (array.workers().isPresent()) {
      return array.packedRequest(
          site, spec, number, this::shapeToSubmit, job -> changeOf(job).map(this::folderOf));
    }
    BatchRequest request =
        BatchRequest.array(site, spec, number, array.names(), array.maxParallel());
    String job = array.names().get(0);
    return changeOf(job).isEmpty() ? request : request.changed(shapeToSubmit(job), source(job));
  }

  private JobShape shapeToSubmit(String job) {
    if (changeOf(job).isPresent() && changedShape(job).isEmpty()) {
      throw new JobException(
          spec.id(),
          "%s/change.json has been removed, as by a purge, so %s.%s cannot be submitted. Cancel it, and submit it anew."
              .formatted(source(job), spec.id(), job),
          null);
    }
    return shape(job);
  }

  private Optional<JobShape> changedShape(String job) {
    return stored(job).flatMap(change -> shapeIndex(change, job).map(change.shapes()::get));
  }

  private Optional<ChangeSpec> stored(String job) {
    return changeOf(job).flatMap(change -> changes.getOrDefault(change, Optional.empty()));
  }

  private static Optional<Integer> shapeIndex(ChangeSpec change, String job) {
    return Optional.ofNullable(change.shapeByPoint().get(PointTry.pointOf(job)));
  }
}
