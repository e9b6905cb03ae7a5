package dev.berth;

/**
 * A scheduler, as {@link ConnectOptions} takes it. To write one, implement {@code
 * dev.berth.spi.Scheduler}, which extends this.
 */
public interface SchedulerProvider {
  /** Returns the name that profiles use, such as {@code slurm}. */
  String name();
}
