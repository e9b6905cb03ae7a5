package dev.berth.internal.json;

import static java.util.Objects.requireNonNull;

import dev.berth.Command;
import dev.berth.JobSpec;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Sets what JSON holds and no public method takes. Each class hands its setter over as it is
 * initialised, and so before there is an instance to call it on.
 */
public final class PrivateSetters {
  private static volatile @Nullable Dependencies dependencies;
  private static volatile @Nullable BiFunction<Command, String, Command> missingSecret;

  /** Sets the ids that a job waits for. */
  public interface Dependencies {
    JobSpec set(JobSpec spec, List<String> after, List<String> afterEnd);
  }

  private PrivateSetters() {}

  public static void ofJobSpec(Dependencies setter) {
    dependencies = setter;
  }

  public static void ofCommand(BiFunction<Command, String, Command> setter) {
    missingSecret = setter;
  }

  static JobSpec after(JobSpec spec, List<String> after, List<String> afterEnd) {
    return requireNonNull(dependencies).set(spec, after, afterEnd);
  }

  static Command missingSecret(Command command, String name) {
    return requireNonNull(missingSecret).apply(command, name);
  }
}
