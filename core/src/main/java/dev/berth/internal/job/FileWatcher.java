package dev.berth.internal.job;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toMap;

import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.QueueAddress;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.rundir.RunStore.FileRange;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.spi.EventLog;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Follows the one file in which all jobs announce their markers, and the scheduler's event log if
 * it has one. An announcement is only a hint: appends from two nodes can overwrite each other on
 * NFS. The one that remains shows that this may have happened, so each hint is also a reason to
 * read the other jobs' markers. What that misses, the queue watcher finds.
 */
final class FileWatcher {
  private static final Duration LONGEST_REST = Duration.ofSeconds(1);

  /** Rechecks read no more than this many jobs' folders in a second, to spare the file server. */
  private static final int RECHECKS_PER_SECOND = 50;

  /** A marker that was announced, and may not be visible from this host yet. */
  private record Awaited(String marker, Deadline until) {}

  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final Poller poller;
  private final Set<JobTracker> stale = ConcurrentHashMap.newKeySet();
  private final Map<JobTracker, Awaited> awaited = new HashMap<>();
  private final Map<String, Long> offsets = new HashMap<>();
  private volatile Deadline lastActivity;
  private volatile boolean hintsMayBeLost;
  private Deadline nextRecheck;

  FileWatcher(ClusterContext cluster, JobMonitor monitor) {
    this.cluster = cluster;
    this.monitor = monitor;
    this.poller = new Poller(cluster.clock(), "files", this::step);
    this.lastActivity = cluster.clock().now();
    this.nextRecheck = cluster.clock().now();
  }

  void reread(Collection<JobTracker> jobs) {
    stale.addAll(jobs);
    lastActivity = cluster.clock().now();
    poller.stepWithin(Duration.ofMillis(20));
  }

  /** Has the markers read again at the next recheck, which keeps to its pace. */
  void suspectLostHints() {
    hintsMayBeLost = true;
  }

  void close() {
    poller.close();
  }

  void awaitLastStep(Deadline deadline) {
    poller.awaitLastStep(deadline);
  }

  private Duration step() {
    if (monitor.watched().isEmpty()) {
      stale.clear();
      awaited.clear();
      offsets.clear();
      return Deadline.FOREVER;
    }
    Map<String, String> eventLogs = eventLogs();
    List<String> paths = new ArrayList<>(List.of(cluster.store().events()));
    paths.addAll(eventLogs.keySet());
    List<FileChunk> chunks = cluster.store().read(paths.stream().map(this::nextRange).toList());

    String hints = unread(paths.get(0), chunks.get(0));
    int complete = hints.lastIndexOf('\n') + 1;
    advance(paths.get(0), chunks.get(0), complete);
    hints.substring(0, complete).lines().forEach(this::hint);
    if (complete > 0) {
      suspectLostHints();
    }
    if (hintsMayBeLost && nextRecheck.passed()) {
      recheck();
    }

    List<JobTracker> jobs = readMarkers();
    Set<JobTracker> changed = new LinkedHashSet<>(jobs);
    for (int i = 1; i < paths.size(); i++) {
      EventLog.Events events =
          cluster.scheduler().eventLog().orElseThrow().parse(unread(paths.get(i), chunks.get(i)));
      advance(paths.get(i), chunks.get(i), events.consumed());
      changed.addAll(hear(eventLogs.getOrDefault(paths.get(i), ""), events.statuses()));
    }
    monitor.review(changed);
    // An unsettled job is read again until its files have shown or their time is up.
    // One that was cancelled before its start has none to come, and there may be thousands.
    changed.stream()
        .filter(JobTracker::isUnsettled)
        .filter(job -> job.markers().cancelledBy().isEmpty() || !job.markers().attempts().isEmpty())
        .forEach(stale::add);
    return Poller.backOff(lastActivity, LONGEST_REST);
  }

  /** Marks for reading the jobs whose hints may be lost. Of many, only those that have started. */
  private void recheck() {
    boolean few = monitor.watched().size() <= RECHECKS_PER_SECOND;
    List<JobTracker> jobs =
        monitor.watched().stream()
            .filter(job -> few || !job.markers().attempts().isEmpty())
            .toList();
    stale.addAll(jobs);
    hintsMayBeLost = false;
    nextRecheck =
        cluster
            .clock()
            .in(Duration.ofMillis(Math.max(1000, 1000L * jobs.size() / RECHECKS_PER_SECOND)));
  }

  private List<JobTracker> readMarkers() {
    Set<JobTracker> due = new LinkedHashSet<>(stale);
    stale.removeAll(due);
    due.addAll(awaited.keySet());
    List<JobTracker> jobs = due.stream().filter(job -> !job.state().isFinal()).toList();
    try {
      monitor.read(jobs);
    } catch (RuntimeException e) {
      stale.addAll(jobs);
      throw e;
    }
    awaited
        .entrySet()
        .removeIf(
            entry ->
                entry.getKey().state().isFinal()
                    || entry.getKey().markers().has(entry.getValue().marker)
                    || entry.getValue().until.passed());
    return jobs;
  }

  /** Returns the submit host's name by the path of its event log, for each that may have news. */
  private Map<String, String> eventLogs() {
    Optional<EventLog> log = cluster.scheduler().eventLog();
    if (log.isEmpty()) {
      return Map.of();
    }
    String workDir = cluster.hosts().primary().workDir();
    return Stream.concat(
            cluster.hosts().reached().stream().map(Host::machine),
            monitor.watched().stream()
                .flatMap(job -> job.batch().stream())
                .map(batch -> QueueAddress.queueName(batch.spec())))
        .distinct()
        .collect(toMap(machine -> log.get().path(workDir, machine), machine -> machine));
  }

  private FileRange nextRange(String path) {
    Long offset = offsets.get(path);
    return new FileRange(path, offset == null ? Range.NOTHING : new Range(offset, FileChunk.MOST));
  }

  private String unread(String path, FileChunk chunk) {
    Long offset = offsets.get(path);
    if (offset == null || chunk.size() < offset) {
      // The past of a file that is new here, or has been emptied, is in the markers.
      offsets.put(path, chunk.size());
      stale.addAll(monitor.watched());
      return "";
    }
    return new String(chunk.bytes(), ISO_8859_1);
  }

  private void advance(String path, FileChunk chunk, int consumed) {
    // A whole slice with no complete entry is damage, which must not stop the reading for good.
    int length =
        consumed == 0 && chunk.bytes().length == FileChunk.MOST ? FileChunk.MOST : consumed;
    offsets.merge(path, (long) length, Long::sum);
  }

  private void hint(String line) {
    // NFS fills the gap left by two appends that cross with NUL bytes.
    String[] words = line.substring(line.lastIndexOf('\0') + 1).split(" ", -1);
    Optional<JobTracker> job = words.length == 2 ? monitor.find(words[0]) : Optional.empty();
    if (job.isPresent()) {
      awaited.put(job.get(), new Awaited(words[1], cluster.clock().in(cluster.fileGrace())));
      lastActivity = cluster.clock().now();
    }
  }

  private List<JobTracker> hear(String machine, List<JobStatus> statuses) {
    if (statuses.isEmpty()) {
      return List.of();
    }
    Map<String, JobStatus> latest = new HashMap<>();
    statuses.forEach(
        status ->
            latest.merge(
                status.schedulerId(),
                status,
                (first, next) -> first.state().isFinal() ? first : next));
    List<JobTracker> heard = new ArrayList<>();
    for (JobTracker job : monitor.watched()) {
      JobStatus status = latest.get(job.schedulerId());
      if (status != null
          && job.batch()
              .filter(in -> QueueAddress.queueName(in.spec()).equals(machine))
              .isPresent()) {
        // An event that was read with a start marker may be the older of the two.
        boolean overtaken =
            status.state() == JobState.PENDING
                && !job.markers().attempts().isEmpty()
                && job.markers().lastExit().isEmpty()
                && job.state() == JobState.PENDING;
        if (!overtaken) {
          job.hear(status, cluster.clock().now());
        }
        heard.add(job);
        lastActivity = cluster.clock().now();
      }
    }
    return heard;
  }
}
