package dev.berth.internal.simulation;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.simulation.ScriptedScheduler.Submit;
import dev.berth.internal.simulation.SimulatedSite.Program;
import dev.berth.internal.simulation.TestClock.Killed;
import dev.berth.internal.simulation.TestClock.ProgramClock;
import dev.berth.internal.simulation.Wrapper.Attempt;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Two programs submit, watch and cancel the same jobs and sweeps, while every fault strikes at
 * random. Each ending that a program sees is then compared with what really happened to the job.
 */
final class Simulation {
  static final List<JobState> ENDINGS =
      List.of(SUCCEEDED, FAILED, PREEMPTED, NODE_FAILED, TIMED_OUT, OUT_OF_MEMORY);

  private static final Duration MOST_TIME = Duration.ofHours(12);
  private static final int MAX_ATTEMPTS = 3;

  private final SimulatedSite site;
  private final Random random;
  private final List<User> users = List.of(new User(), new User());
  private final Set<String> unfinished = new LinkedHashSet<>();
  private final Map<String, SweepSpec> sweeps = new LinkedHashMap<>();
  private final Set<String> cancelled = new HashSet<>();
  private final Map<String, String> seen = new HashMap<>();
  private final Map<JobState, Long> endings = new EnumMap<>(JobState.class);
  private final Map<String, Integer> injected = new TreeMap<>();
  private final List<String> faults = new ArrayList<>();
  private boolean calm;
  private Duration outageEnds = Duration.ZERO;

  Simulation(SimulatedSite site, long seed) {
    this.site = site;
    this.random = new Random(seed);
    site.queue.slots = 300;
    site.queue.script = this::attempt;
    site.scheduler.maxJobs = 800;
    site.scheduler.maxArraySize = 100;
    site.scheduler.recordsLag = Duration.ofSeconds(5);
    site.scheduler.nextSubmit =
        () ->
            Stream.of(Submit.REPLY_LOST, Submit.REQUEST_LOST, Submit.TAKEN_LATE)
                .filter(fate -> strikes(fate.name(), 0.03))
                .findFirst()
                .orElse(Submit.TAKEN);
    site.scheduler.queryFails = this::queryFails;
    site.scheduler.answerTime =
        () -> strikes("slow answer", 0.1) ? seconds(1, 30) : Duration.ofMillis(50);
    site.scheduler.staleness = () -> strikes("stale answer", 0.1) ? seconds(1, 5) : Duration.ZERO;
    site.disk.lag = () -> strikes("late file", 0.1) ? seconds(1, 60) : Duration.ZERO;
    site.disk.losesAnnouncement = () -> strikes("lost announcement", 0.03);
    site.travel = this::travel;
  }

  private boolean strikes(String fault, double chance) {
    boolean strikes = !calm && random.nextDouble() < chance;
    if (strikes) {
      injected.merge(fault, 1, Integer::sum);
    }
    return strikes;
  }

  private Duration seconds(int least, int most) {
    return Duration.ofMillis(random.nextLong(least * 1000L, most * 1000L));
  }

  private Attempt attempt(String id, int number) {
    if (number > 1) {
      injected.merge("requeue", 1, Integer::sum);
    }
    return new Attempt(
        seconds(10, 90),
        random.nextBoolean() ? SUCCEEDED : ENDINGS.get(random.nextInt(ENDINGS.size())));
  }

  private boolean queryFails() {
    if (strikes("outage of the scheduler", 0.002)) {
      outageEnds = site.clock.elapsed().plus(seconds(30, 300));
    }
    return site.clock.elapsed().compareTo(outageEnds) < 0 || strikes("failed query", 0.1);
  }

  private void travel(ProgramClock program) {
    if (strikes("killed program", 0.0001)) {
      program.kill();
    }
    program.sleep(Duration.ofMillis(40));
    if (strikes("cut link", 0.001)) {
      throw ConnectionException.of(ConnectionException.Kind.LOST, "The link is gone.", null);
    }
  }

  void run(int jobs, int sweepCount, int points) {
    for (int n = 0; n < jobs; n++) {
      JobSpec job = job(n).key("job " + n);
      unfinished.add(anyUser().insist(user -> user.hold(user.program.cluster().submit(job))).id());
      if (n % (jobs / sweepCount) == 0) {
        SweepSpec sweep =
            SweepSpec.of(
                    Grid.of("n", IntStream.range(0, points).boxed().toList()),
                    point -> job(Integer.parseInt(point.get("n"))))
                .key("sweep " + n);
        submit(random.nextInt(4) == 0 ? sweep.maxParallel(100) : sweep);
      }
      if (n % 10 == 0) {
        look();
      }
    }
    while (!unfinished.isEmpty() && site.clock.elapsed().compareTo(MOST_TIME) < 0) {
      site.clock.pass(Duration.ofSeconds(20));
      look();
    }
    audit();
  }

  private static JobSpec job(int n) {
    JobSpec job = JobSpec.of(cpu(1), "true");
    return n % 2 == 0 ? job : job.resumable(MAX_ATTEMPTS);
  }

  private void submit(SweepSpec spec) {
    // Both programs feed the sweep, so they race for each batch.
    for (User user : users) {
      Sweep sweep = user.insist(self -> self.hold(self.program.cluster().submit(spec)));
      if (sweeps.putIfAbsent(sweep.id(), spec) == null) {
        sweep.jobs().forEach(job -> unfinished.add(job.id()));
      }
    }
  }

  private User anyUser() {
    return users.get(random.nextInt(users.size()));
  }

  /** Has each program note the endings that it knows of, and one of them cancel a job. */
  private void look() {
    for (User user : users) {
      user.insist(self -> self).held.values().removeIf(this::hasEnded);
    }
    if (!unfinished.isEmpty()) {
      String id =
          unfinished.stream().skip(random.nextInt(unfinished.size())).findFirst().orElseThrow();
      Wrapper truth = site.scheduler.jobs.get(id);
      // A cancel overrules an ending only until the command's own exit has shown on the login node.
      if (truth == null || !truth.isSeenToBeDone() || !isOwnExit(truth.lastEnding())) {
        cancelled.add(id);
      }
      String schedulerId = anyUser().insist(user -> user.cancel(id));
      if (truth != null && truth.runsAs(schedulerId)) {
        faults.add(id + " goes on after it was cancelled");
      }
    }
  }

  private boolean hasEnded(Job job) {
    if (!job.state().isFinal()) {
      return false;
    }
    unfinished.remove(job.id());
    String earlier = seen.putIfAbsent(job.id(), job.state().name());
    if (earlier != null && !earlier.equals(job.state().name())) {
      faults.add(job + ", and another program saw " + earlier);
    }
    return true;
  }

  /** Compares what a new program finds with what the others saw, and with what happened. */
  private void audit() {
    calm = true;
    site.clock.pass(Duration.ofMinutes(10));
    unfinished.forEach(id -> faults.add(id + " never ended"));
    site.scheduler.doubled.forEach(id -> faults.add(id + " was submitted twice"));
    if (site.queue.live() > 0) {
      faults.add(site.queue.live() + " jobs are left in the queue");
    }
    Cluster cluster = site.connect();
    List<Job> jobs = new ArrayList<>(cluster.jobs());
    sweeps.keySet().forEach(id -> jobs.addAll(cluster.sweep(id).jobs()));
    for (Job job : jobs) {
      endings.merge(job.state(), 1L, Long::sum);
      Wrapper truth = site.scheduler.jobs.get(job.id());
      if (!hasEnded(job) || !isRight(job, truth)) {
        faults.add(job + ", but its attempts ended as " + (truth == null ? "[]" : truth.endings));
      }
    }
  }

  private boolean isRight(Job job, Wrapper truth) {
    if (job.state() == CANCELLED) {
      return cancelled.contains(job.id());
    }
    if (job.state() == FAILED && !job.await().exitCode().equals(OptionalInt.of(Wrapper.FAILURE))) {
      return false;
    }
    return truth != null
        && job.state() == truth.lastEnding()
        && (isOwnExit(job.state())
            || job.state() == OUT_OF_MEMORY
            || truth.attempts() == truth.maxAttempts);
  }

  private static boolean isOwnExit(JobState ending) {
    return ending == SUCCEEDED || ending == FAILED;
  }

  List<String> faults() {
    return faults;
  }

  Map<JobState, Long> endings() {
    return endings;
  }

  Map<String, Integer> injected() {
    return injected;
  }

  @Override
  public String toString() {
    return "Simulated %s with %s: %s".formatted(site.clock.elapsed(), injected, endings);
  }

  /** Somebody who starts a program anew when it is killed, and repeats a call that fails. */
  private final class User {
    private final Map<String, Job> held = new LinkedHashMap<>();
    private Program program;
    private boolean attached;

    <T> T insist(Function<User, T> call) {
      while (true) {
        try {
          if (program == null || program.clock().isKilled()) {
            program = site.start();
            attached = false;
            held.clear();
          }
          if (!attached) {
            attach();
          }
          return call.apply(this);
        } catch (ClusterException | Killed e) {
          site.clock.pass(Duration.ofSeconds(5));
        }
      }
    }

    private void attach() {
      program.cluster().jobs().stream()
          .filter(job -> unfinished.contains(job.id()))
          .forEach(this::hold);
      unfinished.stream()
          .filter(id -> id.contains("."))
          .map(id -> id.substring(0, id.indexOf('.')))
          .distinct()
          .toList()
          .forEach(id -> hold(program.cluster().sweep(id)));
      attached = true;
    }

    /** Returns the scheduler's id for the job, as far as this program knew it. */
    String cancel(String id) {
      Job job = program.cluster().job(id);
      String known = job.schedulerId();
      job.cancel();
      return known;
    }

    Job hold(Job job) {
      held.put(job.id(), job);
      return job;
    }

    Sweep hold(Sweep sweep) {
      sweep.jobs().forEach(this::hold);
      return sweep;
    }
  }
}
