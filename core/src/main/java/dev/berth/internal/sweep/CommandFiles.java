package dev.berth.internal.sweep;

import dev.berth.Command;
import dev.berth.JobSpec;
import dev.berth.internal.environment.CommandScript;
import dev.berth.internal.ranks.Ranks;
import dev.berth.internal.rundir.MetricsStore;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes the points' commands, many to a file and with what they share written once: a file for
 * each point would be most of the cost of submitting, and worse on a shared file system.
 */
final class CommandFiles {
  // wrapper.sh finds a point's file by the same number.
  private static final int POINTS_PER_FILE = 100;

  private final Site site;
  private final String folder;
  private final String inputs;
  private final RunFiles files = new RunFiles();
  private final Map<Object, String> settings = new HashMap<>();
  private final Map<String, List<String>> pointsBySetting = new LinkedHashMap<>();
  private final List<String> outputs = new ArrayList<>();
  private final StringBuilder launches = new StringBuilder();
  private int first;

  /** {@code inputs} is where the files go: the run directory {@code folder}, or a change in it. */
  CommandFiles(Site site, String folder, String inputs) {
    this.inputs = inputs;
    this.site = site;
    this.folder = folder;
  }

  /** Adds a point that comes after all so far, and whose output folder has this name. */
  void add(int position, JobSpec job, String output) {
    if (position >= first + POINTS_PER_FILE) {
      finish();
      first = position - position % POINTS_PER_FILE;
    }
    outputs.addAll(Collections.nCopies(position - first - outputs.size(), ""));
    Command command = job.command();
    String point = Integer.toString(position);
    String setting =
        settings.computeIfAbsent(
            CommandScript.settingKey(command), key -> CommandScript.setting(site, command));
    pointsBySetting.computeIfAbsent(setting, text -> new ArrayList<>()).add(point);
    outputs.add(output);
    launches.append(point + ")\n" + Ranks.expectNodes(job.resources().nodes(), command));
    launches.append(RunFiles.inputChecks(inputs + "/points/" + point, job));
    launches.append(CommandScript.launch(command) + ";;\n");
    files.addInputs(
        "points/" + point + "/",
        site,
        job,
        folder + "/points/" + point + "/checkpoint",
        folder + "/outputs/" + output);
  }

  RunFiles finish() {
    if (!outputs.isEmpty()) {
      writeFile();
    }
    return files;
  }

  private void writeFile() {
    int last = first + outputs.size() - 1;
    StringBuilder text = new StringBuilder();
    text.append("# The commands of points " + first + " to " + last + ".\n");
    text.append("berth_point=$1\nshift\n");
    text.append("berth_outputs=(" + Sh.join(outputs) + ")\n");
    text.append("export BERTH_CHECKPOINT_DIR=" + Sh.quote(folder + "/points/"));
    text.append("$berth_point/checkpoint\n");
    text.append("export BERTH_METRICS=" + Sh.quote(folder + "/points/"));
    text.append("$berth_point/" + MetricsStore.FILE + "\n");
    text.append("export BERTH_OUTPUT_DIR=" + Sh.quote(folder + "/outputs/"));
    text.append("${berth_outputs[berth_point - " + first + "]}\n");
    text.append("mkdir -p \"$BERTH_CHECKPOINT_DIR\" \"$BERTH_OUTPUT_DIR\" || exit\n");
    text.append(RunFiles.REQUIRE).append("case $berth_point in\n");
    pointsBySetting.forEach(
        (setting, points) -> text.append(String.join("|", points) + ")\n" + setting + ";;\n"));
    text.append("esac\ncase $berth_point in\n").append(launches).append("esac\n");
    files.add("commands/" + first / POINTS_PER_FILE + ".sh", text.toString());
    pointsBySetting.clear();
    outputs.clear();
    launches.setLength(0);
  }
}
