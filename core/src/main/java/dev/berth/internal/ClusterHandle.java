package dev.berth.internal;

import dev.berth.Allocation;
import dev.berth.Availability;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Diagnosis;
import dev.berth.Environment;
import dev.berth.History;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.QueueSnapshot;
import dev.berth.RemoteFiles;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.RunInfo;
import dev.berth.Runner;
import dev.berth.StateEvent;
import dev.berth.Storage;
import dev.berth.Subscription;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.allocation.Allocations;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.Projects;
import dev.berth.internal.command.LoginNode;
import dev.berth.internal.job.ConfiguredJobLimit;
import dev.berth.internal.job.EventListeners;
import dev.berth.internal.job.JobCallbacks;
import dev.berth.internal.job.JobHandle;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.LogSizeWatcher;
import dev.berth.internal.job.Queues;
import dev.berth.internal.job.StoredRuns;
import dev.berth.internal.job.UnschedulableCheck;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.runs.DependencyLookup;
import dev.berth.internal.runs.HistoryReader;
import dev.berth.internal.runs.LostRuns;
import dev.berth.internal.runs.Retries;
import dev.berth.internal.runs.Runs;
import dev.berth.internal.storage.StorageCleaner;
import dev.berth.internal.submit.Dependencies;
import dev.berth.internal.submit.ScriptSubmissions;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.submit.Submitter;
import dev.berth.internal.sweep.Sweeps;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.internal.view.Doctor;
import dev.berth.internal.view.NodeTable;
import dev.berth.internal.view.QueueTable;
import dev.berth.internal.view.ShortList;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The user's side of a cluster. It hands each call to the part that serves it. */
public final class ClusterHandle implements Cluster {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final UnschedulableCheck unschedulable;
  private final LogSizeWatcher logSizes;
  private final JobCallbacks callbacks;
  private final Sweeps sweeps;
  private final Runs runs;
  private final Queues queues;
  private final Submissions submissions;
  private final Allocations allocations;
  private final LoginNode login;
  private final HistoryReader history;
  private final Retries retries;
  private final EventListeners events;
  private final ExitHook exitHook = new ExitHook(this::giveBack);

  public ClusterHandle(ClusterContext cluster) {
    ConfiguredJobLimit limit = new ConfiguredJobLimit(cluster);
    Submitter submitter = new Submitter(cluster, limit, this::dependencies);
    this.cluster = cluster;
    this.monitor = new JobMonitor(cluster, limit);
    this.unschedulable = new UnschedulableCheck(cluster);
    this.logSizes = new LogSizeWatcher(cluster);
    this.callbacks = monitor.callbacks();
    this.queues = new Queues(cluster, monitor);
    this.submissions = new Submissions(cluster, monitor, submitter);
    this.sweeps = new Sweeps(cluster, monitor, submitter, unschedulable, this::handle);
    this.runs = new Runs(cluster, monitor, sweeps);
    this.allocations = new Allocations(cluster, monitor, submissions);
    this.login = new LoginNode(cluster, exitHook::arm, this::allocate);
    this.history = new HistoryReader(cluster, monitor, sweeps);
    this.retries = new Retries(cluster, monitor, submissions, sweeps);
    this.events = new EventListeners(cluster, monitor);
  }

  @Override
  public Profile profile() {
    return cluster.profile();
  }

  @Override
  public String scheduler() {
    return cluster.scheduler().name();
  }

  @Override
  public Runner login() {
    return login;
  }

  @Override
  public RemoteFiles files() {
    return cluster.files();
  }

  @Override
  public void prepare(Environment environment) {
    build(environment, false);
  }

  @Override
  public void rebuild(Environment environment) {
    build(environment, true);
  }

  private void build(Environment environment, boolean again) {
    Command placed = Projects.forBuild(environment, cluster.files());
    cluster.environments().prepare(placed, again, this::allocate);
  }

  @Override
  public Allocation allocate(Resources resources) {
    exitHook.arm();
    return handle(allocations.allocate(resources));
  }

  @Override
  public Allocation request(Resources resources) {
    exitHook.arm();
    return handle(allocations.request(resources));
  }

  @Override
  public Allocation allocation(String id) {
    return handle(allocations.attach(runs.job(id)));
  }

  private Allocation handle(NodeSession session) {
    return new AllocationHandle(allocations, session, handle(session.job()));
  }

  /** The sync comes first, so that no GPU waits for it and no edit during the wait gets in. */
  @Override
  public Result run(Resources resources, Command command) {
    return Cluster.super.run(resources, cluster.projects().place(command));
  }

  @Override
  public Job submit(JobSpec spec) {
    return handle(new LostRuns(cluster).submit(spec.key(), () -> submissions.submit(spec)));
  }

  @Override
  public List<Job> submitScript(Path script) {
    return submitScript(script, Optional.empty());
  }

  @Override
  public List<Job> submitScript(Path script, String folder) {
    return submitScript(script, Optional.of(folder));
  }

  private List<Job> submitScript(Path script, Optional<String> folder) {
    ScriptSubmissions scripts = new ScriptSubmissions(cluster, monitor, submissions);
    return scripts.submit(script, folder).stream().map(this::handle).toList();
  }

  @Override
  public History history() {
    return history.history();
  }

  @Override
  public Subscription onEvent(Consumer<StateEvent> listener) {
    return events.add(Objects.requireNonNull(listener, "listener"));
  }

  @Override
  public Job job(String id) {
    return handle(runs.job(id));
  }

  @Override
  public List<Job> jobs() {
    return ShortList.of("JOB", runs.jobs().stream().map(this::handle).toList());
  }

  private Dependencies dependencies(After ids) {
    return new DependencyLookup(runs).find(ids);
  }

  private Job handle(JobTracker job) {
    return new JobHandle(job, cluster, monitor, unschedulable, logSizes, callbacks, new Stored());
  }

  private final class Stored implements StoredRuns {
    @Override
    public RunInfo info(JobTracker job) {
      return history.info(job);
    }

    @Override
    public Optional<JobSpec> spec(JobTracker job) {
      return retries.spec(job);
    }

    @Override
    public Job retry(JobTracker job, UnaryOperator<JobSpec> change) {
      JobTracker again = retries.retry(job, change);
      again.reportAsNew();
      return handle(again);
    }
  }

  @Override
  public Sweep submit(SweepSpec spec) {
    return new LostRuns(cluster).submit(spec.key(), () -> sweeps.submit(spec));
  }

  @Override
  public Sweep sweep(String id) {
    return sweeps.attach(id);
  }

  @Override
  public List<String> sweepIds() {
    return runs.sweepIds();
  }

  @Override
  public List<String> prune(Duration age) {
    return runs.prune(age);
  }

  @Override
  public Availability availability() {
    return NodeTable.of(cluster.scheduler().availability(cluster.hosts().any()));
  }

  @Override
  public QueueSnapshot queue() {
    return QueueTable.of(queues.rows(false));
  }

  @Override
  public QueueSnapshot queueOfEveryone() {
    return QueueTable.of(queues.rows(true));
  }

  @Override
  public void cancel(String id) {
    if (id.isBlank()) {
      throw new IllegalArgumentException("A job's id cannot be blank. queue() shows the ids.");
    }
    if (RunIds.isId(id)) {
      runs.cancel(id);
    } else {
      queues.cancel(id.strip());
    }
  }

  @Override
  public void cancelAll() {
    queues.cancelAll();
    runs.cancelUnsubmitted();
  }

  @Override
  public Storage storage() {
    return new StorageCleaner(cluster.hosts().any(), runs, cluster.reporter()).storage();
  }

  @Override
  public Diagnosis doctor() {
    return Doctor.examine(cluster.hosts().any(), cluster.scheduler());
  }

  @Override
  public void notice(String subject, String message) {
    cluster
        .reporter()
        .notice(
            Objects.requireNonNull(subject, "subject"), Objects.requireNonNull(message, "message"));
  }

  @Override
  public void close() {
    ClusterException closed =
        new AbortedException(this + " is closed. Connect again; its jobs go on.");
    try {
      Waits.despiteInterrupt(this::giveBack);
    } finally {
      exitHook.disarm();
      cluster.closed().complete(closed);
      cluster.pollers().forEach(Poller::close);
      callbacks.failAll(closed);
      try {
        Waits.despiteInterrupt(this::awaitQuiet);
      } finally {
        cluster.hosts().close(closed);
      }
    }
  }

  /**
   * Waits until neither Berth's own threads nor the scheduler write in the work directory for jobs
   * that have ended, so that it can be deleted. A link that is down is not waited for.
   */
  private void awaitQuiet() {
    Deadline deadline = cluster.clock().in(PATIENCE);
    List<Host> hosts = cluster.hosts().reached().stream().filter(it -> it.link().isUp()).toList();
    // A request outlives its session. It is left running only if the scheduler may take long.
    if (cluster.scheduler().cheapToQuery() && !hosts.isEmpty()) {
      cluster.pollers().forEach(poller -> poller.awaitLastStep(deadline));
    }
    for (Host host : hosts) {
      // On one of Berth's own threads nothing prompts, and a failure does not stop the closing.
      Waits.isDoneWithin(Threads.run(() -> monitor.awaitRecords(host)), deadline.left());
    }
  }

  private void giveBack() {
    try {
      allocations.close();
    } finally {
      login.close();
    }
  }

  @Override
  public String toString() {
    Host host = cluster.site();
    return "Cluster %s (%s, %s@%s)"
        .formatted(profile().name(), scheduler(), host.user(), host.machine());
  }
}
