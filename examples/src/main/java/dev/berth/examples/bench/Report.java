package dev.berth.examples.bench;

import dev.berth.examples.bench.Rig.Medians;
import java.util.Locale;

/** Prints each figure as soon as it is known. */
final class Report {
  private static final String LINE = "%-36s %6s %10s %10s %7s  %-44s %s%n";

  private Report() {}

  static void printHeading(boolean quick) {
    System.out.printf(
        "Java %s, %s cores. RATIO is Berth's median over the baseline's.%s%n%n",
        Runtime.version(),
        Runtime.getRuntime().availableProcessors(),
        quick ? " One cold round of less work: these figures mean nothing." : "");
    System.out.printf(LINE, "WORK", "DELAY", "BERTH", "BASELINE", "RATIO", "TARGET", "MET");
  }

  /** Prints a race whose ratio should be at most {@code most}. */
  static void ratio(Rig rig, String work, Medians medians, double most, String target) {
    double ratio = medians.berth() / medians.baseline();
    print(
        rig,
        work,
        millis(medians.berth()),
        millis(medians.baseline()),
        number("%.3f", ratio),
        target,
        ratio <= most);
  }

  /** Prints a race that has no target. */
  static void ratio(Rig rig, String work, Medians medians, String baseline) {
    ratio(rig, work, medians, Double.MAX_VALUE, "none; beside " + baseline);
  }

  /** Prints a part of the time in the row above. */
  static void time(Rig rig, String work, double seconds) {
    System.out.printf(LINE, work, rig.delay.toMillis() + " ms", millis(seconds), "", "", "", "");
  }

  /** Prints a figure of Berth's alone, which should be at most {@code most}. */
  static void figure(Rig rig, String work, double value, double most) {
    print(
        rig, work, number("%.2f", value), "", "", "at most " + number("%.2f", most), value <= most);
  }

  /** Prints a figure of Berth's alone, which should be at least {@code least}. */
  static void atLeast(Rig rig, String work, double value, double least) {
    print(
        rig,
        work,
        number("%.0f", value),
        "",
        "",
        "at least " + number("%.0f", least),
        value >= least);
  }

  private static void print(
      Rig rig,
      String work,
      String berth,
      String baseline,
      String ratio,
      String target,
      boolean met) {
    String verdict = rig.quick ? "-" : met ? "yes" : "NO";
    System.out.printf(
        LINE, work, rig.delay.toMillis() + " ms", berth, baseline, ratio, target, verdict);
  }

  private static String millis(double seconds) {
    return number(
        seconds < 0.001 ? "%.3f ms" : seconds < 0.1 ? "%.1f ms" : "%.0f ms", 1000 * seconds);
  }

  private static String number(String format, double value) {
    return String.format(Locale.ROOT, format, value);
  }
}
