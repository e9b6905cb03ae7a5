package dev.berth.internal.rundir;

import java.util.List;

/**
 * The ids of the jobs and sweeps that a job waits for.
 *
 * @param succeeded those that must succeed
 * @param ended those that must end, in whatever way
 */
public record After(List<String> succeeded, List<String> ended) {
  public static final After NONE = new After(List.of(), List.of());

  public boolean isEmpty() {
    return succeeded.isEmpty() && ended.isEmpty();
  }
}
