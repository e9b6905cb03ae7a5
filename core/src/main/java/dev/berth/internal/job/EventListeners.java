package dev.berth.internal.job;

import dev.berth.StateEvent;
import dev.berth.Subscription;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.util.SerialCalls;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;

/** Tells a cluster's listeners of each change of state. */
public final class EventListeners {
  private final ClusterContext cluster;
  private final Set<Subscriber> subscribers = new CopyOnWriteArraySet<>();
  private final SerialCalls calls = new SerialCalls();

  public EventListeners(ClusterContext cluster, JobMonitor monitor) {
    this.cluster = cluster;
    monitor.sendEventsTo(event -> subscribers.forEach(subscriber -> subscriber.queue(event)));
  }

  public Subscription add(Consumer<StateEvent> listener) {
    cluster.checkOpen();
    Subscriber subscriber = new Subscriber(listener);
    subscribers.add(subscriber);
    return subscriber;
  }

  private final class Subscriber implements Subscription {
    private final Consumer<StateEvent> listener;
    private volatile boolean closed;

    Subscriber(Consumer<StateEvent> listener) {
      this.listener = listener;
    }

    void queue(StateEvent event) {
      calls.add(
          this,
          () -> {
            if (!closed) {
              listener.accept(event);
            }
          });
    }

    @Override
    public void close() {
      closed = true;
      subscribers.remove(this);
    }

    @Override
    public String toString() {
      return "Subscription to the events of "
          + cluster.profile().name()
          + (closed || cluster.closed().isDone() ? ", closed" : "");
    }
  }
}
