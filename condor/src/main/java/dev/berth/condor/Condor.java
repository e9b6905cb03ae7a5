package dev.berth.condor;

import dev.berth.SchedulerProvider;
import dev.berth.condor.internal.CondorScheduler;

/** What is particular to HTCondor. Berth finds the scheduler by itself. */
public final class Condor {
  private Condor() {}

  /**
   * Returns the scheduler for {@code ConnectOptions.addScheduler}. It is needed only where {@code
   * ServiceLoader} cannot find it, as in a shaded jar that drops service files.
   */
  public static SchedulerProvider scheduler() {
    return new CondorScheduler();
  }
}
