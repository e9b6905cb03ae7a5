package dev.berth.internal.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Resources;

/** {@link Resources} as a JSON tree. */
public final class ResourcesFormat {
  private ResourcesFormat() {}

  public static ObjectNode write(Resources resources) {
    ObjectNode json = JsonText.object();
    if (resources.gpus() > 0) {
      json.put("gpus", resources.gpus());
    }
    resources.gpuModel().ifPresent(model -> json.put("gpuModel", model));
    resources.cpus().ifPresent(count -> json.put("cpus", count));
    resources.memoryBytes().ifPresent(bytes -> json.put("memory", exactSize(bytes)));
    resources.time().ifPresent(time -> json.put("time", time.toString()));
    if (resources.nodes() > 1) {
      json.put("nodes", resources.nodes());
    }
    fillPlacement(json, resources);
    return json;
  }

  /** Writes the fields that a run directory stores in the same way. */
  public static void fillPlacement(ObjectNode json, Resources resources) {
    resources.node().ifPresent(node -> json.put("node", node));
    resources.partition().ifPresent(partition -> json.put("partition", partition));
    resources.qos().ifPresent(qos -> json.put("qos", qos));
    resources.constraint().ifPresent(constraint -> json.put("constraint", constraint));
    resources.account().ifPresent(account -> json.put("account", account));
    resources
        .options()
        .forEach(
            (scheduler, options) ->
                options.forEach(json.withObjectProperty("options").putObject(scheduler)::put));
  }

  /** Writes an amount exactly, where {@code Units} would round 1500M to 1.5G. */
  public static String exactSize(long bytes) {
    int power = Math.min(Long.numberOfTrailingZeros(bytes) / 10, 5);
    return Long.toString(bytes >> (10 * power)) + "BKMGTP".charAt(power);
  }

  public static Resources read(ObjectNode json) {
    return JsonFields.read(json, ResourcesFormat::read);
  }

  static Resources read(JsonFields fields) {
    Resources resources = Resources.none().gpus(fields.count("gpus").orElse(0));
    if (fields.has("gpuModel") && !fields.has("gpus")) {
      throw fields.bad("gpuModel", "needs a number of GPUs. Add \"gpus\": 1.");
    }
    resources = fields.set(resources, "gpuModel", (r, model) -> r.gpus(r.gpus(), model));
    resources = fields.count("cpus").map(resources::cpus).orElse(resources);
    resources = fields.amount("memory", "32G").map(resources::memory).orElse(resources);
    resources = fields.duration("time").map(resources::time).orElse(resources);
    resources = fields.count("nodes").map(resources::nodes).orElse(resources);
    resources = fields.set(resources, "node", Resources::onNode);
    resources = fields.set(resources, "partition", Resources::partition);
    resources = fields.set(resources, "qos", Resources::qos);
    resources = fields.set(resources, "constraint", Resources::constraint);
    resources = fields.set(resources, "account", Resources::account);
    JsonFields options = fields.objectOrEmpty("options");
    for (String scheduler : options.names()) {
      resources =
          options.setEach(resources, scheduler, (r, key, value) -> r.option(scheduler, key, value));
    }
    return resources;
  }
}
