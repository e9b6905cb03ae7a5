package dev.berth.internal.view;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Code;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.RunInfo;
import dev.berth.internal.json.JsonText;
import dev.berth.internal.json.ResourcesFormat;
import dev.berth.spi.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * One run, as a row of the history and as JSON.
 *
 * @param isConfirmed false if the state is not final, and the scheduler did not list a job as live
 */
public record RunRow(
    String id,
    Kind kind,
    String name,
    JobState state,
    String reason,
    boolean isConfirmed,
    Map<JobState, Integer> counts,
    Instant created,
    Optional<Duration> elapsed,
    OptionalInt exitCode,
    Resources resources,
    String command,
    Optional<Code> code)
    implements RunInfo {
  static final List<String> HEADINGS =
      List.of("WHEN", "ID", "NAME", "STATE", "TIME", "RESOURCES", "COMMIT", "COMMAND", "JOBS");

  private static final int NAME_WIDTH = 30;
  private static final int SHORT_HASH = 7;
  private static final DateTimeFormatter WHEN =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm", Locale.ROOT);

  List<String> cells() {
    return List.of(
        WHEN.format(created.atZone(ZoneId.systemDefault())),
        id,
        CommandSummary.cut(name, NAME_WIDTH),
        state + (isConfirmed ? "" : "?"),
        elapsed.map(Units::format).orElse("-"),
        resourcesText(),
        code.flatMap(RunRow::commitText).orElse("-"),
        command.isEmpty() ? "-" : CommandSummary.of(command),
        countsText());
  }

  private String resourcesText() {
    StringJoiner text = new StringJoiner(", ").setEmptyValue("-");
    if (resources.nodes() > 1) {
      text.add(counted(resources.nodes(), "node"));
    }
    int gpus = resources.gpus();
    if (gpus > 0) {
      text.add(resources.gpuModel().map(model -> gpus + " " + model).orElse(counted(gpus, "GPU")));
    }
    resources.cpus().ifPresent(cpus -> text.add(counted(cpus, "CPU")));
    resources.memoryBytes().ifPresent(bytes -> text.add(Units.formatBytes(bytes)));
    resources.time().ifPresent(time -> text.add(Units.format(time)));
    return text.toString();
  }

  private static String counted(int count, String thing) {
    return count + " " + thing + (count == 1 ? "" : "s");
  }

  private static Optional<String> commitText(Code code) {
    return code.commit()
        .map(hash -> hash.substring(0, Math.min(hash.length(), SHORT_HASH)))
        .map(hash -> code.isDirty() ? hash + "-dirty" : hash);
  }

  private String countsText() {
    if (kind != Kind.SWEEP && counts.equals(Map.of(state, 1))) {
      return "";
    }
    return counts.entrySet().stream()
        .map(count -> count.getValue() + " " + count.getKey())
        .collect(Collectors.joining(", "));
  }

  @Override
  public String toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("id", id);
    json.put("kind", kind.name()).put("name", name);
    json.put("state", state.name()).put("reason", reason);
    ObjectNode jobs = json.putObject("counts");
    counts.forEach((each, count) -> jobs.put(each.name(), count));
    json.put("created", created.toString());
    elapsed.ifPresent(time -> json.put("elapsed", time.toString()));
    exitCode.ifPresent(number -> json.put("exitCode", number));
    json.set("resources", ResourcesFormat.write(resources));
    json.put("command", command);
    code.ifPresent(snapshot -> fill(json.putObject("code"), snapshot));
    return JsonText.write(json);
  }

  private static void fill(ObjectNode json, Code code) {
    json.put("remotePath", code.remotePath());
    code.commit().ifPresent(hash -> json.put("commit", hash));
    json.put("dirty", code.isDirty());
  }

  @Override
  public String toString() {
    return String.join("  ", cells()).stripTrailing();
  }
}
