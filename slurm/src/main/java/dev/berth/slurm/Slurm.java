package dev.berth.slurm;

import dev.berth.Resources;
import dev.berth.SchedulerProvider;
import dev.berth.slurm.internal.FlagLine;
import dev.berth.slurm.internal.SlurmScheduler;

/** What is particular to Slurm. Berth finds the scheduler itself, once this jar is there. */
public final class Slurm {
  private Slurm() {}

  /**
   * Reads flags as tutorials give them, such as {@code srun --time=1:00:00 --gres=gpu:1 --pty bash
   * -i}, or a block of {@code #SBATCH} lines.
   *
   * <p>Values follow Slurm's grammar: {@code --time=90} is minutes, {@code --time=1:30} is 90
   * seconds, and {@code --mem=8000} is megabytes. A flag that {@link Resources} has no method for
   * becomes a {@link Resources#option raw option}. A leading {@code salloc}, {@code srun} or {@code
   * sbatch}, {@code --job-name}, the flags about logs, {@code --pty} and a closing shell are passed
   * over.
   *
   * @throws IllegalArgumentException for a bad value, a command, or a flag that Berth sets itself,
   *     such as {@code --array}
   */
  public static Resources resources(String flags) {
    return FlagLine.parse(flags);
  }

  /**
   * Returns the scheduler for {@code ConnectOptions.addScheduler}. It is needed only where {@code
   * ServiceLoader} cannot find it, as in a shaded jar that drops service files.
   */
  public static SchedulerProvider scheduler() {
    return new SlurmScheduler();
  }
}
