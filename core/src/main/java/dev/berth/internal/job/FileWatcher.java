package dev.berth.internal.job;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toMap;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.QueueAddress;
import dev.berth.internal.job.JobEvent.Update;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.rundir.RunStore.FileRange;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.spi.EventLog;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Follows the {@code events} file, in which all jobs announce their markers, and the scheduler's
 * event log if it has one. On NFS, appends from two nodes can overwrite each other, so any
 * announcement is also a reason to read the other jobs' markers. {@link QueueWatcher} finds what
 * this still misses.
 */
final class FileWatcher {
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

  /** Rechecks read no more than this many jobs' folders in a second, to spare the file server. */
  private static final int RECHECKS_PER_SECOND = 50;

  /** A marker that was announced, and may not be visible from this host yet. */
  private record Awaited(String marker, Deadline until) {}

  private final ClusterContext cluster;
  private final Clock clock;
  private final TrackedJobs jobs;
  private final Poller poller;
  private final Set<JobTracker> toRead = Collections.synchronizedSet(new LinkedHashSet<>());
  private final Map<JobTracker, Awaited> awaited = new LinkedHashMap<>();
  private final Map<String, Long> offsets = new HashMap<>();
  private volatile Deadline lastActivity;
  private volatile boolean recheckWanted;
  private Deadline nextRecheck;

  FileWatcher(ClusterContext cluster, TrackedJobs jobs) {
    this.cluster = cluster;
    this.clock = cluster.clock();
    this.jobs = jobs;
    this.poller = cluster.poller("files", this::step);
    this.lastActivity = clock.now();
    this.nextRecheck = clock.now();
  }

  void reread(Collection<JobTracker> some) {
    toRead.addAll(some);
    lastActivity = clock.now();
    poller.stepWithin(Duration.ofMillis(20));
  }

  /** Has all markers read again at the next recheck, in case an announcement was lost. */
  void requestRecheck() {
    recheckWanted = true;
  }

  private Duration step() {
    if (jobs.all().isEmpty()) {
      toRead.clear();
      awaited.clear();
      offsets.clear();
      return Deadline.FOREVER;
    }
    Map<String, String> eventLogs = eventLogs();
    List<String> paths = new ArrayList<>(List.of(cluster.store().events()));
    paths.addAll(eventLogs.keySet());
    List<FileChunk> chunks = cluster.store().read(paths.stream().map(this::nextRange).toList());
    takeAnnouncements(paths.get(0), chunks.get(0));
    if (recheckWanted && nextRecheck.passed()) {
      recheck();
    }
    List<Update> updates = readMarkers();
    for (int i = 1; i < paths.size(); i++) {
      EventLog.Events events =
          cluster.scheduler().eventLog().orElseThrow().parse(unread(paths.get(i), chunks.get(i)));
      advance(paths.get(i), chunks.get(i), events.consumed());
      updates.addAll(logged(eventLogs.getOrDefault(paths.get(i), ""), events.statuses()));
    }
    jobs.apply(updates);
    awaited.entrySet().removeIf(entry -> isOver(entry.getKey(), entry.getValue()));
    // An unsettled job is read again until its files have shown or their time is up.
    // One that was cancelled before its start has none to come, and there may be thousands.
    updates.stream()
        .map(Update::job)
        .filter(job -> job.snapshot().unsettled())
        .filter(job -> job.markers().cancelledBy().isEmpty() || job.hasStarted())
        .forEach(toRead::add);
    return Poller.backOff(lastActivity, LONGEST_PAUSE);
  }

  private void takeAnnouncements(String path, FileChunk chunk) {
    String text = unread(path, chunk);
    int complete = text.lastIndexOf('\n') + 1;
    advance(path, chunk, complete);
    for (String line : text.substring(0, complete).lines().toList()) {
      requestRecheck();
      // NFS fills the gap left by two appends that cross with NUL bytes.
      String[] words = line.substring(line.lastIndexOf('\0') + 1).split(" ", -1);
      Optional<JobTracker> job = words.length == 2 ? jobs.find(words[0]) : Optional.empty();
      if (job.isPresent()) {
        awaited.put(job.get(), new Awaited(words[1], clock.in(cluster.fileGrace())));
        lastActivity = clock.now();
      }
    }
  }

  private static boolean isOver(JobTracker job, Awaited wait) {
    return job.hasEnded() || job.markers().has(wait.marker) || wait.until.passed();
  }

  /** Has all jobs' markers read. If the jobs are many, only of those that have started. */
  private void recheck() {
    boolean few = jobs.all().size() <= RECHECKS_PER_SECOND;
    List<JobTracker> due = jobs.all().stream().filter(job -> few || job.hasStarted()).toList();
    toRead.addAll(due);
    recheckWanted = false;
    nextRecheck =
        clock.in(Duration.ofMillis(Math.max(1000, 1000L * due.size() / RECHECKS_PER_SECOND)));
  }

  private List<Update> readMarkers() {
    Set<JobTracker> due = new LinkedHashSet<>(List.copyOf(toRead));
    toRead.removeAll(due);
    due.addAll(awaited.keySet());
    due.removeIf(JobTracker::hasEnded);
    try {
      return jobs.readMarkers(List.copyOf(due));
    } catch (RuntimeException e) {
      toRead.addAll(due);
      throw e;
    }
  }

  /** Returns the queue's name by the path of its event log, for each that may have news. */
  private Map<String, String> eventLogs() {
    Optional<EventLog> log = cluster.scheduler().eventLog();
    if (log.isEmpty()) {
      return Map.of();
    }
    String workDir = cluster.site().workDir();
    return Stream.concat(
            cluster.hosts().reached().stream().map(Host::machine),
            jobs.all().stream().flatMap(job -> queueOf(job).stream()))
        .distinct()
        .collect(toMap(queue -> log.get().path(workDir, queue), queue -> queue));
  }

  private static Optional<String> queueOf(JobTracker job) {
    return job.batch().map(batch -> QueueAddress.queueName(batch.spec()));
  }

  private FileRange nextRange(String path) {
    Long offset = offsets.get(path);
    return new FileRange(path, offset == null ? Range.NOTHING : new Range(offset, FileChunk.MOST));
  }

  private String unread(String path, FileChunk chunk) {
    Long offset = offsets.get(path);
    if (offset == null || chunk.size() < offset) {
      // The file is new here or has been emptied, so start at its end and read the markers instead.
      offsets.put(path, chunk.size());
      toRead.addAll(jobs.all());
      return "";
    }
    return new String(chunk.bytes(), ISO_8859_1);
  }

  private void advance(String path, FileChunk chunk, int consumed) {
    // A whole chunk with no complete entry is damage, which must not stop the reading for good.
    int length =
        consumed == 0 && chunk.bytes().length == FileChunk.MOST ? FileChunk.MOST : consumed;
    offsets.merge(path, (long) length, Long::sum);
  }

  /** Returns each job's last entry in one queue's event log. An ending outranks later entries. */
  private List<Update> logged(String queue, List<JobStatus> statuses) {
    if (statuses.isEmpty()) {
      return List.of();
    }
    Map<String, JobStatus> latest = new HashMap<>();
    for (JobStatus status : statuses) {
      latest.merge(status.schedulerId(), status, (old, next) -> old.state().isFinal() ? old : next);
    }
    List<Update> updates = new ArrayList<>();
    for (JobTracker job : jobs.all()) {
      JobStatus status = latest.get(job.schedulerId());
      if (status != null && queueOf(job).equals(Optional.of(queue))) {
        updates.add(new Update(job, new JobEvent.Logged(status)));
        lastActivity = clock.now();
      }
    }
    return updates;
  }
}
