package dev.berth;

/**
 * A scheduler, as the stable API names it. To write one, implement {@code dev.berth.spi.Scheduler},
 * which extends this and is experimental.
 */
public interface SchedulerProvider {
  /** Returns the name that profiles use, such as {@code slurm}. */
  String name();
}
