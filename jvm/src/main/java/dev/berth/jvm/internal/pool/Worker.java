package dev.berth.jvm.internal.pool;

import dev.berth.jvm.internal.wire.Message;

/** A worker as the dispatcher sees it. None of its methods waits. */
interface Worker {
  /** Asks for the allocation. The worker reports to the dispatcher from then on. */
  void start();

  void send(Message message);

  /** Gives the allocation back. */
  void stop();
}
