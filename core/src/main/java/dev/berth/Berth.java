package dev.berth;

import dev.berth.internal.Clusters;
import dev.berth.internal.Previews;

/** Shortcuts for {@code import static dev.berth.Berth.*}. */
public final class Berth {
  private Berth() {}

  /** Asks for GPUs of the profile's default model, or of any model if it has none. */
  public static Resources gpu(int count) {
    return Resources.none().gpus(count);
  }

  /** Asks for GPUs of one model, spelled as {@code Cluster.availability()} shows it. */
  public static Resources gpu(int count, String model) {
    return Resources.none().gpus(count, model);
  }

  /** Asks for CPUs and no GPU. */
  public static Resources cpu(int count) {
    return Resources.none().cpus(count);
  }

  /**
   * Returns the files that submitting a job would write, with no connection. Paths stay as the
   * profile has them, and dependencies are left out.
   *
   * @throws ClusterException if the job breaks a rule of the site
   */
  public static Preview preview(Profile profile, JobSpec spec) {
    return Previews.of(profile, spec);
  }

  /**
   * Like {@link #preview(Profile, JobSpec)}, for a sweep. Arrays are shown whole, since only the
   * scheduler knows how large one may be.
   */
  public static Preview preview(Profile profile, SweepSpec spec) {
    return Previews.of(profile, spec);
  }

  /** Like {@link Cluster#doctor()}, but reports a failed login as a failed check. */
  public static Diagnosis doctor(Profile profile) {
    return doctor(profile, ConnectOptions.defaults());
  }

  /** Like {@link #doctor(Profile)}, with a prompter of the caller's. */
  public static Diagnosis doctor(Profile profile, ConnectOptions options) {
    return Clusters.doctor(profile, options);
  }
}
