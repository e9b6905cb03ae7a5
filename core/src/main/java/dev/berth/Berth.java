package dev.berth;

/** Short ways to say things, for {@code import static dev.berth.Berth.*}. */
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
}
