package dev.berth.internal.access;

import dev.berth.internal.tunnel.Tunnels.UseRule;
import dev.berth.internal.util.Deadline;
import java.time.Duration;

/**
 * Tells work in an editor from its keep-alives. The bytes are encrypted, so only their amount can:
 * a keystroke makes several messages, and an idle editor sends a few short ones a minute.
 */
final class TrafficMeter {
  private static final Duration WINDOW = Duration.ofSeconds(10);
  private static final int SENT = 8 << 10;
  private static final int RECEIVED = 256 << 10;

  private final int threshold;
  private Deadline windowEnd = Deadline.now();
  private long bytes;

  private TrafficMeter(int threshold) {
    this.threshold = threshold;
  }

  static UseRule rule() {
    TrafficMeter sent = new TrafficMeter(SENT);
    return new UseRule((chunk, length) -> sent.add(length), new TrafficMeter(RECEIVED)::add);
  }

  private synchronized boolean add(int length) {
    if (windowEnd.passed()) {
      windowEnd = Deadline.in(WINDOW);
      bytes = 0;
    }
    bytes += length;
    return bytes >= threshold;
  }
}
