package dev.berth.internal.rundir;

import static java.util.stream.Collectors.joining;

import dev.berth.spi.ScriptJob;
import java.util.ArrayList;
import java.util.List;

/** The file {@code script-jobs}, which has three lines for each job of a user's own script. */
public final class ScriptListing {
  private ScriptListing() {}

  /**
   * A job of the listing.
   *
   * @param id Berth's id for it
   * @param place the folder of its markers, as a path from the top of the run directory
   */
  public record Entry(String id, String place, ScriptJob job) {}

  public static String write(List<ScriptJob> jobs) {
    return jobs.stream()
        .map(
            job ->
                "%s %s\n%s\n%s\n"
                    .formatted(job.index(), job.schedulerId(), job.stdout(), job.stderr()))
        .collect(joining());
  }

  public static List<Entry> read(String runId, String text) {
    List<String> lines = text.lines().toList();
    List<Entry> entries = new ArrayList<>();
    for (int line = 0; line + 2 < lines.size(); line += 3) {
      String[] head = lines.get(line).split(" ", 2);
      String id = lines.size() == 3 ? runId : runId + "." + entries.size();
      ScriptJob job =
          new ScriptJob(
              Integer.parseInt(head[0]), head[1], lines.get(line + 1), lines.get(line + 2));
      entries.add(new Entry(id, "/points/" + entries.size(), job));
    }
    return entries;
  }
}
