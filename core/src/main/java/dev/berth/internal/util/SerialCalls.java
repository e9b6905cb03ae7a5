package dev.berth.internal.util;

import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes each listener's calls in order and one at a time. A listener has a pooled thread of its own
 * while it has calls to take, so it delays no other, and an idle one costs nothing.
 */
public final class SerialCalls {
  private static final Logger LOG = LoggerFactory.getLogger(SerialCalls.class);

  private final IdentityHashMap<Object, Queue<Runnable>> busy = new IdentityHashMap<>();

  /** Queues a call, and returns at once. */
  public synchronized void add(Object listener, Runnable call) {
    Queue<Runnable> calls = busy.get(listener);
    if (calls == null) {
      Queue<Runnable> fresh = new ArrayDeque<>(1);
      Threads.execute(() -> drain(listener, fresh));
      busy.put(listener, fresh);
      calls = fresh;
    }
    calls.add(call);
  }

  private void drain(Object listener, Queue<Runnable> calls) {
    for (Runnable call = next(listener, calls); call != null; call = next(listener, calls)) {
      try {
        call.run();
      } catch (Throwable e) {
        LOG.warn("A listener failed, and is called again at the next change", e);
      }
      // An interrupt flag that one call leaves set must not break the next.
      Thread.interrupted();
    }
  }

  private synchronized @Nullable Runnable next(Object listener, Queue<Runnable> calls) {
    if (calls.isEmpty()) {
      busy.remove(listener);
    }
    return calls.poll();
  }
}
