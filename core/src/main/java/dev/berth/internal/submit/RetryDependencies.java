package dev.berth.internal.submit;

import dev.berth.NotFoundException;
import dev.berth.RefusedException;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.Markers.Ending;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides what the retry of a job that never started waits for. One call of the user's has one. */
final class RetryDependencies {
  /**
   * The dependencies that can still be waited for, and what became of those that cannot succeed.
   */
  private record Outlook(After open, List<String> failures) {}

  private final Submitter submitter;
  private final Map<After, Outlook> outlooks = new HashMap<>();

  RetryDependencies(Submitter submitter) {
    this.submitter = submitter;
  }

  /**
   * Returns those of the old job's dependencies that still count, and the change's own. The latter
   * take the place of those that failed or are gone, one for one, since a spec has no call that
   * removes one. An {@code afterEnd} takes the place of all.
   */
  After of(String title, After old, After added) {
    Outlook outlook = outlooks.computeIfAbsent(old, this::outlook);
    if (outlook.failures.size() > added.succeeded().size() && added.ended().isEmpty()) {
      throw new RefusedException(
          "%s cannot be retried as it is: %s. Name a job to wait for in place of each, as in retry(s -> s.after(other.retry())). To run it all the same, use job.retry(s -> s.afterEnd(job))."
              .formatted(title, String.join("; ", outlook.failures)));
    }
    return new After(
        both(outlook.open.succeeded(), added.succeeded()),
        both(outlook.open.ended(), added.ended()));
  }

  private static List<String> both(List<String> some, List<String> more) {
    return Stream.concat(some.stream(), more.stream()).distinct().toList();
  }

  private Outlook outlook(After old) {
    if (old.isEmpty() || failure(old).isEmpty()) {
      return new Outlook(old, List.of());
    }
    List<String> failures = new ArrayList<>();
    List<String> succeeded = new ArrayList<>();
    for (String id : old.succeeded()) {
      failure(new After(List.of(id), List.of()))
          .ifPresentOrElse(failures::add, () -> succeeded.add(id));
    }
    // Only what has ended can be deleted.
    List<String> ended =
        old.ended().stream()
            .filter(id -> failure(new After(List.of(), List.of(id))).isEmpty())
            .toList();
    return new Outlook(new After(succeeded, ended), failures);
  }

  private Optional<String> failure(After after) {
    try {
      return submitter.dependencies(after).failure().map(Ending::reason);
    } catch (NotFoundException e) {
      String ids = String.join(", ", after.succeeded());
      return Optional.of("its dependency " + ids + " was deleted, and may not have succeeded");
    }
  }
}
