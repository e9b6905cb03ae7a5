package dev.berth;

import static java.util.Objects.requireNonNull;

import dev.berth.internal.terminal.JShellHost;
import java.util.ArrayList;
import java.util.List;

/**
 * The parts of a connection that are code, and so cannot be in a {@link Profile}. Immutable: each
 * fluent method returns a copy.
 */
public final class ConnectOptions {
  private final Prompter prompter;
  private final ProgressListener progress;
  private final List<SchedulerProvider> schedulers;

  private ConnectOptions(
      Prompter prompter, ProgressListener progress, List<SchedulerProvider> schedulers) {
    this.prompter = prompter;
    this.progress = progress;
    this.schedulers = schedulers;
  }

  /** Returns options that prompt on the terminal, and show progress only in JShell. */
  public static ConnectOptions defaults() {
    return new ConnectOptions(
        Prompter.terminal(),
        JShellHost.isPresent() ? ProgressListener.terminal() : progress -> {},
        List.of());
  }

  /** Sets the prompter for passwords, passphrases, second factors and unknown host keys. */
  public ConnectOptions prompter(Prompter prompter) {
    return new ConnectOptions(requireNonNull(prompter), progress, schedulers);
  }

  /** Returns the prompter. */
  public Prompter prompter() {
    return prompter;
  }

  /** Sets the listener that is told what Berth is waiting for. */
  public ConnectOptions progress(ProgressListener listener) {
    return new ConnectOptions(prompter, requireNonNull(listener), schedulers);
  }

  /** Returns the progress listener. */
  public ProgressListener progress() {
    return progress;
  }

  /** Adds a scheduler. It replaces one of the same name that {@code ServiceLoader} finds. */
  public ConnectOptions addScheduler(SchedulerProvider scheduler) {
    List<SchedulerProvider> next = new ArrayList<>(schedulers);
    next.add(scheduler);
    return new ConnectOptions(prompter, progress, List.copyOf(next));
  }

  /** Returns the schedulers that were added. */
  public List<SchedulerProvider> schedulers() {
    return schedulers;
  }

  @Override
  public String toString() {
    return "ConnectOptions" + schedulers.stream().map(SchedulerProvider::name).toList();
  }
}
