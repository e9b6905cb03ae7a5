package dev.berth.internal.rundir;

import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.internal.profile.SiteRules;
import dev.berth.spi.Site;
import dev.berth.spi.Submission.Mail;
import dev.berth.spi.Submission.Resume;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.Optional;

/**
 * All of a job but its command. Jobs of one shape can share an array.
 *
 * @param logPrefix where the logs go, less the job's id and the ending, if not in the job's folder
 */
public record JobShape(
    Resources resources,
    int maxAttempts,
    Optional<Resume> resume,
    Optional<Mail> mail,
    Optional<String> logPrefix,
    After after) {
  private static final Duration USUAL_WARNING = Duration.ofMinutes(2);
  private static final int PACKED_ATTEMPTS = 3;

  /** Returns the shape of a job that runs once and asks for nothing but resources. */
  public static JobShape plain(Resources resources) {
    return new JobShape(
        resources, 1, Optional.empty(), Optional.empty(), Optional.empty(), After.NONE);
  }

  /** Returns a spec's shape under the site's rules, for a run called {@code name}. */
  public static JobShape of(Site site, JobSpec spec, String name) {
    Resources resources = SiteRules.apply(site.profile(), spec.resources(), false);
    return of(site, spec, name, resources, spec.maxAttempts());
  }

  /**
   * Returns the shape of a packed sweep's point. The site's rules and defaults are for its worker.
   * It has several attempts even if it is not resumable, since its worker may be stopped.
   */
  public static JobShape packed(Site site, JobSpec spec, String name) {
    int attempts = spec.maxAttempts() > 1 ? spec.maxAttempts() : PACKED_ATTEMPTS;
    return of(site, spec, name, spec.resources(), attempts);
  }

  private static JobShape of(
      Site site, JobSpec spec, String name, Resources resources, int attempts) {
    spec.warningTime().ifPresent(ahead -> checkWarning(ahead, spec, resources));
    Duration third = resources.time().map(time -> time.dividedBy(3)).orElse(USUAL_WARNING);
    Duration ahead =
        spec.warningTime().orElse(third.compareTo(USUAL_WARNING) < 0 ? third : USUAL_WARNING);
    return new JobShape(
        resources,
        attempts,
        spec.maxAttempts() > 1
            ? Optional.of(new Resume(spec.warningSignal(), Duration.ofSeconds(ahead.toSeconds())))
            : Optional.empty(),
        spec.mailOnEnd()
            .map(address -> new Mail(address, false))
            .or(() -> spec.mailOnFailure().map(address -> new Mail(address, true))),
        spec.logDirectory().map(path -> site.expand(path) + "/" + RunIds.plain(name, 100)),
        new After(spec.after(), spec.afterEnd()));
  }

  private static void checkWarning(Duration ahead, JobSpec spec, Resources resources) {
    if (spec.maxAttempts() == 1) {
      throw new IllegalArgumentException(
          "Only a resumable job is warned. Add resumable(), or leave out warningTime(...).");
    }
    if (resources.time().filter(limit -> ahead.compareTo(limit) >= 0).isPresent()) {
      throw new IllegalArgumentException(
          "A warningTime of %s does not fit in the time limit of %s. Shorten it, or ask for more with time(...)."
              .formatted(Units.format(ahead), Units.format(resources.time().get())));
    }
  }
}
