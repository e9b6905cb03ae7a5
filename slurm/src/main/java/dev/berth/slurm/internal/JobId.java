package dev.berth.slurm.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An id such as {@code 123}, {@code 123_4}, {@code 123_[5-9%2]} or {@code 123;alpha}.
 *
 * @param job the number of the job, or of the array as a whole
 * @param tasks the indexes within an array, without brackets or throttle; empty for a single job
 * @param cluster the cluster, where the submission named one
 */
record JobId(String job, String tasks, String cluster) {
  private static final Pattern FORM =
      Pattern.compile("(\\d+(?:\\+\\d+)?)(?:_\\[?(\\d[\\d,:-]*)(?:%\\d+)?]?)?(?:;([\\w.-]+))?");
  private static final Pattern RANGE =
      Pattern.compile("(\\d{1,9})(?:-(\\d{1,9})(?::([1-9]\\d{0,8}))?)?");
  private static final int HIGHEST_INDEX = 4_000_000;

  static boolean isValid(String text) {
    return FORM.matcher(text).matches();
  }

  static JobId parse(String text) {
    Matcher id = FORM.matcher(text.strip());
    if (!id.matches()) {
      throw new IllegalArgumentException(
          "\"" + text + "\" is not a Slurm job id. Give one such as 4711 or 4711_3.");
    }
    return new JobId(id.group(1), SlurmValues.group(id, 2), SlurmValues.group(id, 3));
  }

  /** Expands a list such as {@code 1,4-10:2%3}. */
  static List<Integer> indexes(String list) {
    return indexes(list, Integer.MAX_VALUE);
  }

  /** Like {@link #indexes(String)}, and stops once it has more than {@code most}. */
  static List<Integer> indexes(String list, int most) {
    List<Integer> indexes = new ArrayList<>();
    for (String item : list.replaceFirst("%\\d*$", "").split(",", -1)) {
      Matcher range = RANGE.matcher(item);
      int last =
          range.matches()
              ? SlurmValues.number(
                  SlurmValues.group(range, 2), SlurmValues.number(range.group(1), 0))
              : -1;
      if (last < 0 || last > HIGHEST_INDEX) {
        throw new IllegalArgumentException(
            "\"" + list + "\" is not a list of array indexes, such as 0-9 or 1,3,5-11:2%4.");
      }
      int step = SlurmValues.number(SlurmValues.group(range, 3), 1);
      for (int index = Integer.parseInt(range.group(1));
          index <= last && indexes.size() <= most;
          index += step) {
        indexes.add(index);
      }
    }
    return indexes;
  }

  /** Returns the id of each job that this stands for. */
  List<JobId> each() {
    return tasks.isEmpty() ? List.of(this) : indexes(tasks).stream().map(this::task).toList();
  }

  JobId task(int index) {
    return new JobId(job, Integer.toString(index), cluster);
  }

  JobId on(String otherCluster) {
    return new JobId(job, tasks, otherCluster);
  }

  JobId whole() {
    return new JobId(job, "", cluster);
  }

  int index() {
    return SlurmValues.number(tasks, 0);
  }

  /** Returns the id as Slurm's tools take it, without the cluster. */
  String local() {
    if (tasks.isEmpty()) {
      return job;
    }
    return job + "_" + (tasks.chars().allMatch(Character::isDigit) ? tasks : "[" + tasks + "]");
  }

  @Override
  public String toString() {
    return cluster.isEmpty() ? local() : local() + ";" + cluster;
  }
}
