package dev.berth.internal.rundir;

import dev.berth.JobSpec;
import dev.berth.spi.Site;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Resolves the path of {@link JobSpec#finishedWhen(String)}. */
final class FinishedWhen {
  private static final Pattern IN_JOB_FOLDER =
      Pattern.compile("\\$\\{?BERTH_(CHECKPOINT|OUTPUT)_DIR}?(/.+)");
  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\{?(?!(USER|HOME|SCRATCH)\\b)[A-Za-z_]\\w*}?");

  private FinishedWhen() {}

  static Optional<String> path(Site site, JobSpec job, String checkpoints, String output) {
    if (job.finishedWhen().isEmpty()) {
      return Optional.empty();
    }
    if (job.maxAttempts() == 1) {
      throw new IllegalArgumentException(
          "Only a resumable job runs again. Add resumable(), or leave out finishedWhen(...).");
    }
    String given = job.finishedWhen().get();
    Matcher inFolder = IN_JOB_FOLDER.matcher(given);
    if (inFolder.matches()) {
      return Optional.of(
          site.expand(
              (inFolder.group(1).equals("OUTPUT") ? output : checkpoints)
                  + checked(inFolder.group(2))));
    }
    boolean relative = !checked(given).matches("[/~$].*");
    return Optional.of(
        site.expand(relative ? job.command().directory().orElse(".") + "/" + given : given));
  }

  // An unexpanded variable would name a file that never appears, and use up all attempts.
  private static String checked(String path) {
    Matcher variable = VARIABLE.matcher(path);
    if (variable.find()) {
      throw new IllegalArgumentException(
          "finishedWhen(...) cannot expand %s. Name a file under $BERTH_CHECKPOINT_DIR or $BERTH_OUTPUT_DIR, or write the path out."
              .formatted(variable.group()));
    }
    return path;
  }
}
