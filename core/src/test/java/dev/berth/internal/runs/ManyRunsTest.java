package dev.berth.internal.runs;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.History;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.ClusterHandle;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.direct.DirectScheduler;
import dev.berth.internal.direct.QueueScript;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.JobRef;
import dev.berth.spi.Scheduler;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManyRunsTest {
  private static final String READ_FILES = "spec.json|batch.json|attempt-1|done";

  private final AtomicInteger requests = new AtomicInteger();
  private final List<List<String>> asked = new CopyOnWriteArrayList<>();

  @Test
  void readsFiveThousandRunsInAFewRequestsAndAsksOnlyAboutTheLiveOne(@TempDir Path work)
      throws IOException {
    Profile profile = Profile.local().workDir(work.toString());
    try (Cluster owner = Cluster.connect(profile);
        Cluster viewer = counted(profile)) {
      Job job = owner.submit(JobSpec.of(cpu(1), "true"));
      Grid grid = Grid.of("seed", List.of(1, 2));
      Sweep sweep = owner.submit(SweepSpec.of(grid, point -> JobSpec.of(cpu(1), "true"))).await();
      job.await();
      assertEquals(2, viewer.history().runs().size());
      assertEquals(List.of(2, List.of()), List.of(requests.getAndSet(0), asked));
      copy(work.resolve("runs"), job.id(), 4698);
      copy(work.resolve("runs"), sweep.id(), 299);

      assertEquals(List.of(), viewer.storage().reclaim());
      assertEquals(List.of(5, List.of()), List.of(requests.getAndSet(0), asked));

      Job live = owner.submit(JobSpec.of(cpu(1), "sleep 600"));
      History history = viewer.history();
      live.cancel();
      live.await();

      // The markers are read again if the job has started meanwhile.
      assertTrue(requests.get() <= 6, requests::toString);
      assertEquals(List.of(List.of(work + "/runs/" + live.id())), asked);
      assertEquals(live.id(), history.iterator().next().id());
      assertEquals(
          4999, history.runs().stream().filter(run -> run.state() == JobState.SUCCEEDED).count());
      assertTrue(history.toString().contains("\n... and 4960 more."), history::toString);
    }
  }

  private static void copy(Path runs, String id, int times) throws IOException {
    Path from = runs.resolve(id);
    Map<Path, String> texts = new HashMap<>();
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.filter(it -> it.toFile().getName().matches(READ_FILES)).toList()) {
        texts.put(from.relativize(file), Files.readString(file));
      }
    }
    for (int i = 0; i < times; i++) {
      for (Map.Entry<Path, String> file : texts.entrySet()) {
        Path copy = runs.resolve(id + i).resolve(file.getKey());
        copy.resolveSibling("").toFile().mkdirs();
        if (file.getValue().contains(id)) {
          Files.writeString(copy, file.getValue().replace(id, id + i));
        } else {
          Files.createLink(copy, from.resolve(file.getKey()));
        }
      }
    }
  }

  private Cluster counted(Profile profile) {
    Host host = Host.connect("localhost", profile, new LocalTransport(), List.of());
    host.keepMachineName(QueueScript.queueName(host));
    RunStore store =
        new RunStore(
            host.workDir(),
            script -> {
              requests.incrementAndGet();
              return host.run(script);
            });
    SubmitHosts hosts = new SubmitHosts(List.of(host.name()), name -> host);
    return new ClusterHandle(
        ClusterContext.of(hosts, recording(), new Reporter(news -> {}), store, Clock.SYSTEM));
  }

  private Scheduler recording() {
    Scheduler real = new DirectScheduler();
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (method.getName().matches("live|history")) {
            asked.add(
                ((List<?>) arguments[1])
                    .stream().map(job -> ((JobRef) job).submissionDirectory()).toList());
          }
          return method.invoke(real, arguments);
        };
    return (Scheduler)
        Proxy.newProxyInstance(
            Scheduler.class.getClassLoader(), new Class<?>[] {Scheduler.class}, handler);
  }
}
