package dev.berth.slurm.internal;

import dev.berth.ClusterException;
import dev.berth.spi.NodeRow;
import dev.berth.spi.Reply;
import dev.berth.spi.Shell;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.Units;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what sbatch printed, and finds the fix for a refusal. */
final class SbatchReply {
  private static final Pattern ID =
      Pattern.compile("(?:Submitted batch job )?(\\d+)(?:(?:;| on cluster )([\\w.-]+))?");
  private static final Pattern NO_ANSWER =
      Pattern.compile(
          "(?i)socket timed out|unable to contact slurm|zero bytes were|connection (reset|refused|timed out)"
              + "|transport endpoint|broken pipe|communication \\w+ failure|message (send|receive) failure"
              + "|unexpected (message|missing socket)|standby mode|insane message length");
  private static final Pattern FULL =
      Pattern.compile("(Max|Grp)SubmitJob|(?i:resource temporarily unavailable|queue (is )?full)");
  private static final int MOST_CHOICES = 20;

  private SbatchReply() {}

  static SubmitOutcome read(Shell shell, Reply reply) {
    List<String> lines = new ArrayList<>(said(reply.stdout()));
    for (int at = lines.size() - 1; at >= 0 && reply.ok(); at--) {
      Matcher id = ID.matcher(lines.get(at));
      if (id.matches()) {
        lines.remove(at);
        lines.addAll(said(reply.stderr()));
        return new SubmitOutcome.Accepted(
            new JobId(id.group(1), "", SlurmValues.group(id, 2)).toString(), List.copyOf(lines));
      }
    }
    lines.addAll(said(reply.stderr()));
    String words =
        lines.isEmpty()
            ? "sbatch printed nothing and gave exit code " + reply.exitCode()
            : plain(lines);
    boolean killed = reply.exitCode() > 128 && reply.exitCode() < 255;
    if (reply.ok() || killed || lines.isEmpty() || NO_ANSWER.matcher(words).find()) {
      return new SubmitOutcome.Unclear(words);
    }
    if (FULL.matcher(words).find()) {
      return new SubmitOutcome.Full(words);
    }
    return new SubmitOutcome.Refused(
        (words + " " + advice(shell, words.toLowerCase(Locale.ROOT))).strip());
  }

  private static List<String> said(String output) {
    return output.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
  }

  private static String plain(List<String> lines) {
    List<String> sentences = new ArrayList<>();
    for (String line : lines) {
      String bare = line.replaceFirst("^sbatch: error: ?(Batch job submission failed: )?", "");
      if (!bare.isEmpty()) {
        sentences.add(bare.matches(".*[\\w)'\"]") ? bare + "." : bare);
      }
    }
    return String.join(" ", sentences);
  }

  private static String advice(Shell shell, String words) {
    if (words.contains("command not found")) {
      return "Add the folder of Slurm's tools to the profile key \"path\".";
    }
    if (words.contains("dependency problem")) {
      return "Slurm no longer knows a job that this one is to wait for, and it did not succeed.";
    }
    if (words.contains("unrecognized option")) {
      return "Check the raw Slurm options of the job and the profile.";
    }
    if (words.contains("job array specification")) {
      return "An index is above the site's MaxArraySize, or the site allows no arrays.";
    }
    try {
      boolean hasChoices =
          words.matches(".*(account|qos|partition|time limit|node|gres|gpu|feature).*");
      return hasChoices
          ? choices(new ToolOutput(SlurmTools.on(shell).run("list_choices")), words)
          : "";
    } catch (ClusterException noAnswer) {
      // If the accounts and partitions cannot be listed, report the refusal all the same.
      return "";
    }
  }

  private static String choices(ToolOutput site, String words) {
    List<String> hints = new ArrayList<>();
    if (words.matches(".*account(?!ing).*")) {
      hints.add(list("Your accounts", site.accounts()));
    }
    if (words.contains("invalid qos")) {
      hints.add(list("Your QOS", cells(site.rows("accounts", 2), 1)));
    }
    if (words.matches(".*((?<!/)partition|time limit).*")) {
      hints.add(
          list(
              "Partitions and their time limits",
              site.partitions().stream()
                  .map(row -> row.get(0) + " (" + row.get(1) + ")")
                  .toList()));
    }
    List<NodeRow> nodes = SinfoNodes.parse(site);
    if (words.contains("feature")) {
      hints.add(
          list("Features", cells(site.rows("nodes", SinfoNodes.COLUMNS), SinfoNodes.COLUMNS - 1)));
    }
    if (words.contains("node name")) {
      hints.add(list("Nodes", nodes.stream().map(NodeRow::name).toList()));
    }
    if (words.matches(".*(node configuration|node count|gres|gpu).*") && !nodes.isEmpty()) {
      hints.add(hardware(nodes));
    }
    hints.removeIf(String::isEmpty);
    return String.join(" ", hints);
  }

  private static String hardware(List<NodeRow> nodes) {
    Map<String, Integer> most = new TreeMap<>();
    nodes.forEach(
        node ->
            node.totalGpusByModel().forEach((model, count) -> most.merge(model, count, Math::max)));
    List<String> models = new ArrayList<>();
    most.forEach((model, count) -> models.add(model + " (up to " + count + " a node)"));
    return "%s Nodes: %d, with at most %d CPUs and %s of memory each."
        .formatted(
            models.isEmpty() ? "No node has a GPU." : list("GPU models", models),
            nodes.size(),
            nodes.stream().mapToInt(NodeRow::totalCpus).max().orElse(0),
            Units.formatBytes(nodes.stream().mapToLong(NodeRow::totalMemoryBytes).max().orElse(0)));
  }

  private static List<String> cells(List<ToolOutput.Row> rows, int column) {
    return rows.stream()
        .flatMap(row -> SlurmValues.items(row.get(column)).stream())
        .distinct()
        .toList();
  }

  private static String list(String label, Collection<String> items) {
    String shown = String.join(", ", items.stream().limit(MOST_CHOICES).toList());
    String more =
        items.size() > MOST_CHOICES ? " and " + (items.size() - MOST_CHOICES) + " more" : "";
    return items.isEmpty() ? "" : label + ": " + shown + more + ".";
  }
}
