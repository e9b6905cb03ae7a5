package dev.berth.testkit.contract;

import dev.berth.spi.Script;
import dev.berth.spi.Sh;

/** What the two fixtures for plain processes share. */
final class DirectQueue {
  static final String CPUS = "8";

  private static final String LISTING =
      Script.read(DirectQueue.class.getResourceAsStream("direct-queue.sh")).text();

  private DirectQueue() {}

  /** Returns bash that prints a name for each job that has not ended. */
  static String listing(String workDir) {
    return "set -- " + Sh.quote(workDir) + "\n" + LISTING;
  }
}
