package dev.berth.internal.rundir;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Resources;
import dev.berth.internal.json.ResourcesFormat;
import java.time.Duration;
import java.util.Map;

/** Resources, as a part of {@code spec.json}. */
final class ResourcesJson {
  private ResourcesJson() {}

  static void fill(ObjectNode json, Resources resources) {
    json.put("gpus", resources.gpus()).put("nodes", resources.nodes());
    resources.gpuModel().ifPresent(model -> json.put("gpuModel", model));
    resources.cpus().ifPresent(count -> json.put("cpus", count));
    resources.memoryBytes().ifPresent(bytes -> json.put("memoryBytes", bytes));
    resources.time().ifPresent(time -> json.put("time", time.toString()));
    ResourcesFormat.fillPlacement(json, resources);
  }

  static Resources read(JsonNode json) {
    Resources resources = Resources.none();
    for (Map.Entry<String, JsonNode> field : json.properties()) {
      JsonNode value = field.getValue();
      resources =
          switch (field.getKey()) {
            case "gpus" ->
                json.has("gpuModel")
                    ? resources.gpus(value.asInt(), json.required("gpuModel").asText())
                    : value.asInt() > 0 ? resources.gpus(value.asInt()) : resources;
            case "nodes" -> resources.nodes(value.asInt());
            case "cpus" -> resources.cpus(value.asInt());
            case "memoryBytes" -> resources.memory(value.asLong() + "B");
            case "time" -> resources.time(Duration.parse(value.asText()));
            case "node" -> resources.onNode(value.asText());
            case "partition" -> resources.partition(value.asText());
            case "qos" -> resources.qos(value.asText());
            case "constraint" -> resources.constraint(value.asText());
            case "account" -> resources.account(value.asText());
            case "options" -> withOptions(resources, value);
            default -> resources;
          };
    }
    return resources;
  }

  private static Resources withOptions(Resources resources, JsonNode schedulers) {
    Resources result = resources;
    for (Map.Entry<String, JsonNode> scheduler : schedulers.properties()) {
      for (Map.Entry<String, JsonNode> option : scheduler.getValue().properties()) {
        result = result.option(scheduler.getKey(), option.getKey(), option.getValue().asText());
      }
    }
    return result;
  }
}
