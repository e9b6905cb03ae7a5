package dev.berth.internal.simulation;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Reply;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.SubmitPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The commands of a {@link SimulatedQueue}, with the faults that a test sets in the fields. */
final class ScriptedScheduler implements Scheduler {
  /** What becomes of one run of the submit command. */
  enum Submit {
    TAKEN,
    /** The job is queued, and the reply does not say so. */
    REPLY_LOST,
    /** The reply is the same, and the job is not queued. */
    REQUEST_LOST,
    /** The reply is the same, and the job is queued some seconds later. */
    TAKEN_LATE,
    REFUSED
  }

  Supplier<Submit> nextSubmit = () -> Submit.TAKEN;
  BooleanSupplier queryFails = () -> false;

  /** How long an answer is on its way, during which the jobs go on. */
  Supplier<Duration> answerTime = () -> Duration.ZERO;

  /** How old an answer is already when the scheduler gives it. */
  Supplier<Duration> staleness = () -> Duration.ZERO;

  Duration recordsLag = Duration.ZERO;
  Duration lateBy = Duration.ofSeconds(10);
  int maxJobs = Integer.MAX_VALUE;
  int maxArraySize = 1000;

  final List<Duration> submitTimes = new ArrayList<>();
  final List<Duration> queryTimes = new ArrayList<>();

  /** Each job by Berth's id, from the moment that the scheduler first took it. */
  final Map<String, Wrapper> jobs = new LinkedHashMap<>();

  /** Berth's ids of the jobs that were submitted again without good cause. */
  final Set<String> doubled = new TreeSet<>();

  private final TestClock clock;
  private final SharedDisk disk;
  private final SimulatedQueue queue;
  private final Map<String, Submission> plans = new HashMap<>();
  private final Map<String, RunSpec> specs = new HashMap<>();
  private final Map<String, String> submittedAs = new HashMap<>();
  private final Map<String, Integer> vainLookUps = new HashMap<>();
  private int lastId;

  ScriptedScheduler(TestClock clock, SharedDisk disk, SimulatedQueue queue) {
    this.clock = clock;
    this.disk = disk;
    this.queue = queue;
  }

  @Override
  public String name() {
    return "scripted";
  }

  @Override
  public SubmitPlan plan(Site site, Submission submission) {
    plans.put(submission.jobName(), submission);
    return new SubmitPlan(Map.of(), submission.jobName());
  }

  /** Runs the command of a {@link #plan}. */
  Reply submit(String command) {
    submitTimes.add(clock.elapsed());
    Submission submission = plans.get(command);
    if (queue.live() + submission.arraySize().orElse(1) > maxJobs) {
      return Reply.of(1, "too many jobs", "");
    }
    String id = Integer.toString(++lastId);
    Submit fate = nextSubmit.get();
    if (fate == Submit.REFUSED) {
      return Reply.of(1, "invalid account", "");
    }
    if (fate != Submit.REQUEST_LOST) {
      List<Wrapper> wrappers = take(submission);
      Runnable enqueue =
          () -> {
            for (int i = 0; i < wrappers.size(); i++) {
              queue.add(
                  submission,
                  i,
                  submission.arraySize().isPresent() ? arrayJobId(id, i) : id,
                  wrappers.get(i));
            }
          };
      if (fate == Submit.TAKEN_LATE) {
        clock.after(lateBy, enqueue);
      } else {
        enqueue.run();
      }
    }
    return fate == Submit.TAKEN ? Reply.of(0, id, "") : Reply.of(1, "timed out", "");
  }

  private List<Wrapper> take(Submission submission) {
    String name = submission.jobName();
    String folder = submission.directory();
    RunSpec run =
        specs.computeIfAbsent(
            disk.read(folder.replaceFirst("/batches/.*", ""), "spec.json"),
            text -> SpecJson.readRun(text, folder));
    List<String> ids =
        run.batch().isPresent()
            ? List.of(run.id())
            : SpecJson.readBatch(disk.read(folder, "batch.json"), folder).points().stream()
                .map(point -> run.id() + "." + point)
                .toList();
    int maxAttempts =
        submission.resume().isEmpty()
            ? 1
            : run.shapes().stream().mapToInt(JobShape::maxAttempts).max().orElseThrow();
    // The one good cause is that two look-ups since the last submit did not find the job.
    boolean excused = vainLookUps.getOrDefault(name, 0) >= 2;
    vainLookUps.remove(name);
    for (String id : ids) {
      String earlier = submittedAs.put(id, name);
      if (earlier != null && !(earlier.equals(name) && excused)) {
        doubled.add(id);
      }
    }
    return ids.stream()
        .map(id -> jobs.computeIfAbsent(id, key -> new Wrapper(disk, clock, id, maxAttempts)))
        .toList();
  }

  @Override
  public SubmitOutcome readSubmitReply(Shell shell, Reply reply) {
    return switch (reply.stdout()) {
      case "too many jobs" -> new SubmitOutcome.Full(reply.stdout());
      case "invalid account" -> new SubmitOutcome.Refused(reply.stdout());
      case "timed out" -> new SubmitOutcome.Unclear(reply.stdout());
      default -> new SubmitOutcome.Accepted(reply.stdout(), List.of());
    };
  }

  @Override
  public List<JobStatus> live(Shell shell, List<JobRef> known) {
    queryTimes.add(clock.elapsed());
    return answer(queue.listAt(clock.elapsed().minus(staleness.get())));
  }

  @Override
  public List<JobStatus> history(Shell shell, List<JobRef> refs) {
    Duration moment = clock.elapsed().minus(recordsLag);
    Set<String> ids =
        refs.stream().flatMap(ref -> ref.schedulerId().stream()).collect(Collectors.toSet());
    Set<String> withoutId =
        refs.stream()
            .filter(ref -> ref.schedulerId().isEmpty())
            .map(JobRef::jobName)
            .collect(Collectors.toSet());
    List<JobStatus> records =
        answer(
            refs.stream()
                .map(JobRef::jobName)
                .distinct()
                .flatMap(
                    name ->
                        queue.named(name).stream()
                            .filter(
                                task -> withoutId.contains(name) || ids.contains(task.schedulerId)))
                .flatMap(task -> task.recordsAt(moment))
                .toList());
    if (records.isEmpty()) {
      withoutId.forEach(name -> vainLookUps.merge(name, 1, Integer::sum));
    }
    return records;
  }

  private <T> T answer(T answer) {
    clock.pass(answerTime.get());
    if (queryFails.getAsBoolean()) {
      throw new ClusterException("The controller does not answer.");
    }
    return answer;
  }

  @Override
  public void cancel(Shell shell, List<String> schedulerIds) {
    answer(schedulerIds).forEach(id -> queue.find(id).ifPresent(SimulatedQueue.Task::cancel));
  }

  @Override
  public void cancelNamed(Shell shell, List<String> jobNames) {
    answer(jobNames).forEach(name -> queue.named(name).forEach(SimulatedQueue.Task::cancel));
  }

  @Override
  public void release(Shell shell, JobRef job) {
    queue.find(job.schedulerId().orElseThrow()).orElseThrow().become(JobState.PENDING, "", false);
  }

  @Override
  public int maxArraySize(Shell shell) {
    return maxArraySize;
  }

  @Override
  public String arrayJobId(String arrayId, int index) {
    return arrayId + "_" + index;
  }

  @Override
  public boolean enforces(Duration timeLimit) {
    return true;
  }

  @Override
  public boolean queuePerHost() {
    return false;
  }

  @Override
  public Optional<String> telltaleCommand() {
    return Optional.empty();
  }

  @Override
  public String bridgeCommand(Site site, JobRef job, String node) {
    throw new UnsupportedOperationException("Allocations are tested on real schedulers.");
  }
}
