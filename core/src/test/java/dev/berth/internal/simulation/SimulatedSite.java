package dev.berth.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Job;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.internal.ClusterHandle;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.simulation.TestClock.ProgramClock;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.util.Reporter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/** A cluster in memory on a {@link TestClock}, to which programs with the real engine connect. */
final class SimulatedSite implements AutoCloseable {
  final TestClock clock = new TestClock();
  final SharedDisk disk = new SharedDisk(clock);
  final SimulatedQueue queue = new SimulatedQueue(clock);
  final ScriptedScheduler scheduler = new ScriptedScheduler(clock, disk, queue);
  final List<String> notices = new ArrayList<>();

  Profile profile = Profile.local().workDir(SharedDisk.WORK);

  /** Runs twice for each request, as it goes out and as it comes back. */
  Consumer<ProgramClock> travel = program -> program.sleep(Duration.ofMillis(10));

  private int legs;
  private final IdentityHashMap<Profile, Host> hostOfProfile = new IdentityHashMap<>();

  /** A program that has connected. */
  record Program(Cluster cluster, ProgramClock clock) {}

  /** Returns how many requests all programs have made. */
  int requests() {
    return legs / 2;
  }

  Cluster connect() {
    return start().cluster;
  }

  Program start() {
    // The engine takes its user's name and its profile from a host, and runs nothing on it.
    Host host =
        hostOfProfile.computeIfAbsent(
            profile, it -> Host.connect("login", it, new LocalTransport(), List.of()));
    ProgramClock own = clock.new ProgramClock();
    RunStore store =
        new MemoryRunStore(
            disk,
            scheduler,
            () -> {
              legs++;
              travel.accept(own);
            });
    SubmitHosts hosts = new SubmitHosts(List.of(host.name()), name -> host);
    return new Program(
        new ClusterHandle(
            ClusterContext.of(hosts, scheduler, new Reporter(this::note), store, own)),
        own);
  }

  private void note(Progress news) {
    if (news.kind() == Progress.Kind.NOTICE) {
      notices.add(news.message());
    }
  }

  /** Has every job's attempts take this long and end so; the last ending holds for any more. */
  void attempts(Duration time, JobState... endings) {
    queue.script =
        (id, number) -> new Wrapper.Attempt(time, endings[Math.min(number, endings.length) - 1]);
  }

  /** Has the next runs of the submit command go so, and later ones well. */
  void submits(ScriptedScheduler.Submit... fates) {
    Iterator<ScriptedScheduler.Submit> next = List.of(fates).iterator();
    scheduler.nextSubmit = () -> next.hasNext() ? next.next() : ScriptedScheduler.Submit.TAKEN;
  }

  /** Returns the scheduler's side of a job. */
  SimulatedQueue.Task task(Job job) {
    return queue.find(job.schedulerId()).orElseThrow();
  }

  @Override
  public void close() {
    hostOfProfile
        .values()
        .forEach(host -> host.link().close(new ClusterException("The test is over.")));
    assertThat(clock.errors).isEmpty();
    assertThat(notices).noneMatch(text -> text.contains("Exception"));
  }
}
