package dev.berth.jvm.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.ClusterException;
import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DispatcherTest {
  private static final PoolCode CODE = new PoolCode(1, null, new byte[0]);

  private final List<FakeWorker> started = new ArrayList<>();
  private final List<PoolTask<Object>> tasks = new ArrayList<>();
  private long now;
  private final Dispatcher dispatcher =
      new Dispatcher(
          new Dispatcher.Size(3, 2, Duration.ofMinutes(1)),
          (owner, code) -> new FakeWorker(),
          new PendingLogin(null),
          () -> now);

  private final class FakeWorker implements Worker {
    final Deque<Long> has = new ArrayDeque<>();
    boolean isReady;
    boolean isStopped;
    boolean isGone;

    @Override
    public void start() {
      started.add(this);
    }

    @Override
    public void send(Message message) {
      if (message.kind() == Kind.TASK) {
        has.add(message.id());
      }
    }

    @Override
    public void stop() {
      isStopped = true;
    }

    FakeWorker ready() {
      isReady = true;
      dispatcher.ready(this, 2);
      return this;
    }

    void finishOne() {
      PoolTask<?> task = dispatcher.task(this, has.remove());
      task.run();
      dispatcher.answered(this, task, true);
    }

    void end() {
      isGone = true;
      dispatcher.retire(this);
      dispatcher.gone(this, new ClusterException("It was preempted."));
    }
  }

  private void submit(int count) {
    for (int i = 0; i < count; i++) {
      PoolTask<Object> task =
          new PoolTask<>(
              tasks.size(),
              dispatcher,
              CODE,
              SharedBytes.of(new byte[1]),
              List.of(),
              () -> 1,
              null);
      tasks.add(task);
      dispatcher.add(task);
    }
  }

  private void pass(int seconds) {
    now += Duration.ofSeconds(seconds).toNanos();
    dispatcher.resize();
  }

  private FakeWorker last() {
    return started.get(started.size() - 1);
  }

  private List<FakeWorker> live() {
    return started.stream().filter(worker -> !worker.isGone).toList();
  }

  @Test
  void asksForAsManyWorkersAsTheWaitingTasksFill() {
    submit(2);
    assertThat(started).hasSize(1);
    submit(1);
    assertThat(started).hasSize(2);
    submit(100);
    assertThat(started).hasSize(3);
  }

  @Test
  void aBurstThatClearsQuicklyCostsNoFurtherJob() {
    submit(1);
    FakeWorker worker = last().ready();
    submit(50);
    while (!worker.has.isEmpty()) {
      worker.finishOne();
    }
    pass(5);
    assertThat(started).hasSize(1);

    submit(3);
    pass(1);
    assertThat(started).hasSize(2);
  }

  @Test
  void onlyQuickTasksAreSentAheadOfAFreeSlot() {
    submit(1000);
    FakeWorker worker = started.get(0).ready();
    pass(60);
    worker.finishOne();
    assertThat(worker.has).hasSize(2);

    IntStream.range(0, 50).forEach(i -> worker.finishOne());
    assertThat(worker.has).hasSizeGreaterThan(100);
  }

  @Test
  void idleWorkersAndRequestsThatAreNoLongerNeededAreGivenBack() {
    submit(3);
    FakeWorker busy = started.get(0).ready();
    busy.finishOne();
    pass(59);
    assertThat(started).noneMatch(worker -> worker.isStopped);
    pass(1);
    assertThat(started).extracting(worker -> worker.isStopped).containsExactly(false, true);

    busy.finishOne();
    busy.finishOne();
    pass(60);
    assertThat(busy.isStopped).isTrue();
  }

  @Test
  void aTaskFailsWhenItHasLostTooManyWorkers() {
    submit(1);
    for (int run = 0; run < Dispatcher.MOST_RUNS; run++) {
      assertThat(tasks.get(0)).isNotDone();
      last().ready().end();
    }
    assertThatThrownBy(tasks.get(0)::get).hasMessageContainingAll("lost 5 times", "preempted");
    assertThat(live()).isEmpty();
  }

  @Test
  void tasksThatAllEndTheirWorkersCostALimitedNumberOfJobs() {
    submit(1000);
    while (!live().isEmpty() && started.size() < 1000) {
      FakeWorker worker = live().get(0);
      (worker.isReady ? worker : worker.ready()).end();
    }
    assertThat(started).hasSizeLessThan(40);
    assertThat(tasks).allMatch(PoolTask::isDone);
  }

  @Test
  void tasksFailWhenNoWorkerStartsAndLaterOnesGetAFreshTry() {
    submit(1);
    for (int i = 0; i < Dispatcher.MOST_FAILED_STARTS; i++) {
      assertThat(live()).hasSize(1);
      last().end();
      pass(1);
    }
    assertThatThrownBy(tasks.get(0)::get).hasMessageContaining("cannot start a worker");
    assertThat(live()).isEmpty();
    submit(1);
    assertThat(live()).hasSize(1);
  }

  @Test
  void tasksFailAlsoWhenEachWorkerThatCannotStartFirstWaitsLongInTheQueue() {
    submit(100);
    while (!live().isEmpty() && started.size() < 100) {
      pass(600);
      live().get(0).end();
    }
    assertThat(started).hasSizeLessThan(10);
    assertThat(tasks).allMatch(PoolTask::isDone);
  }

  @Test
  void aSiteThatAllowsOneWorkerIsAskedSeldomAndThatWorkerIsReplaced() {
    submit(100);
    FakeWorker only = started.get(0).ready();
    for (int second = 0; second < 600; second++) {
      live().stream().filter(worker -> worker != only).forEach(FakeWorker::end);
      pass(1);
    }
    assertThat(started).hasSizeLessThan(12);

    live().forEach(FakeWorker::end);
    pass(1);
    assertThat(live()).isNotEmpty();
    assertThat(tasks).noneMatch(PoolTask::isDone);
  }

  @Test
  void whateverHappensEveryTaskEndsAndSoDoesThePool() {
    Random random = new Random(1);
    for (int step = 0; step < 20_000 && !dispatcher.isTerminated(); step++) {
      if (step == 5000) {
        dispatcher.shutdown();
      } else if (step < 5000 && random.nextInt(10) == 0) {
        submit(random.nextInt(8));
      } else if (random.nextInt(30) == 0 && !tasks.isEmpty()) {
        tasks.get(random.nextInt(tasks.size())).cancel(random.nextBoolean());
      } else if (random.nextInt(20) == 0) {
        pass(random.nextInt(100));
      } else if (!live().isEmpty()) {
        FakeWorker worker = live().get(random.nextInt(live().size()));
        if (worker.isStopped || random.nextInt(15) == 0) {
          worker.end();
        } else if (!worker.isReady) {
          worker.ready();
        } else if (!worker.has.isEmpty()) {
          worker.finishOne();
        }
      }
      assertThat(live()).hasSizeLessThanOrEqualTo(3);
    }
    assertThat(dispatcher.isTerminated()).as("%s", dispatcher).isTrue();
    assertThat(tasks).hasSizeGreaterThan(1000).allMatch(PoolTask::isDone);
  }
}
