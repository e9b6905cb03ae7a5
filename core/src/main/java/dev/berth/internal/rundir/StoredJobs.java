package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.internal.json.EnvironmentFormat;
import dev.berth.internal.json.JobSpecFormat;
import dev.berth.internal.json.JsonText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** Reads what {@link SubmittedFiles} wrote in a run directory, or in a sweep's change. */
public final class StoredJobs {
  private final RetryStore store;
  private final String folder;
  private final Map<String, ObjectNode> files = new HashMap<>();
  private final Map<Integer, Optional<Environment>> environments = new HashMap<>();

  public StoredJobs(RunStore store, String folder) {
    this.store = new RetryStore(store);
    this.folder = folder;
  }

  /** Returns the job of a run that has just one, if its spec is stored. */
  public Optional<StoredJob> job() {
    return Optional.ofNullable(read(List.of(0), position -> folder).get(0));
  }

  /** Returns those of a sweep's points whose specs are stored, by their positions. */
  public Map<Integer, StoredJob> points(List<Integer> positions) {
    return read(positions, position -> folder + "/points/" + position);
  }

  private Map<Integer, StoredJob> read(List<Integer> positions, IntFunction<String> inputs) {
    try {
      List<String> paths = new ArrayList<>(List.of(pathOf(0)));
      positions.forEach(position -> paths.add(pathOf(position)));
      store.read(paths).forEach(this::parse);
      List<Integer> stored = positions.stream().filter(this::isStored).toList();
      Map<String, byte[]> stdins =
          store.read(
              stored.stream()
                  .filter(position -> entry(position).path("stdin").asInt() > 0)
                  .map(position -> inputs.apply(position) + "/stdin")
                  .toList());
      Map<Integer, StoredJob> jobs = new HashMap<>();
      stored.forEach(position -> jobs.put(position, job(position, inputs.apply(position), stdins)));
      return jobs;
    } catch (IllegalArgumentException e) {
      throw new ClusterException("The spec in " + folder + " cannot be read. " + e.getMessage(), e);
    }
  }

  private String pathOf(int position) {
    return folder + "/" + SubmittedFiles.fileOf(position);
  }

  private void parse(String path, byte[] bytes) {
    files.put(path, JsonText.read(bytes.length == 0 ? "{}" : new String(bytes, UTF_8)));
  }

  private JsonNode fileOf(int position) {
    return Optional.ofNullable(files.get(pathOf(position))).orElseThrow();
  }

  private JsonNode entry(int position) {
    return fileOf(position).path("jobs").path(Integer.toString(position));
  }

  private boolean isStored(int position) {
    JsonNode entry = entry(position);
    return entry.isObject()
        && !fileOf(0).isEmpty()
        && (!entry.has("environment") || environment(entry).isPresent());
  }

  private StoredJob job(int position, String inputs, Map<String, byte[]> stdins) {
    JsonNode entry = entry(position);
    ObjectNode json = part(position, "spec").set("command", part(position, "command"));
    JobSpec spec = JobSpecFormat.read(json);
    Command command = spec.command();
    if (entry.has("environment")) {
      command = command.in(environment(entry).orElseThrow());
    }
    if (entry.has("stdin")) {
      byte[] input = stdins.getOrDefault(inputs + "/stdin", new byte[0]);
      if (input.length != entry.required("stdin").asInt()) {
        throw removed("input", inputs + "/stdin");
      }
      command = command.stdin(input);
    }
    JsonNode code = fileOf(0).required("code").required(entry.required("code").asInt());
    return new StoredJob(spec.command(command), code(code), inputs);
  }

  /** Returns the file's fields with the job's own in their place. Null stands for none. */
  private ObjectNode part(int position, String name) {
    ObjectNode fields = JsonNodeFactory.instance.objectNode();
    for (JsonNode source : List.of(fileOf(position), entry(position))) {
      source.path(name).properties().forEach(field -> fields.set(field.getKey(), field.getValue()));
    }
    return fields;
  }

  private static SyncedCode code(JsonNode json) {
    Map<String, String> variables = new LinkedHashMap<>();
    json.path("variables")
        .properties()
        .forEach(variable -> variables.put(variable.getKey(), variable.getValue().asText()));
    return new SyncedCode(
        Optional.ofNullable(json.get("project")).map(SpecJson::snapshot), variables);
  }

  private Optional<Environment> environment(JsonNode entry) {
    return environments.computeIfAbsent(
        entry.required("environment").asInt(),
        number -> readEnvironment(fileOf(0).required("environments").required(number)));
  }

  private Optional<Environment> readEnvironment(JsonNode stored) {
    if (stored.path("json") instanceof ObjectNode json) {
      return Optional.of(EnvironmentFormat.read(json));
    }
    if (!stored.has("file")) {
      return Optional.empty();
    }
    String path = stored.required("file").asText();
    byte[] text = store.read(List.of(path)).getOrDefault(path, new byte[0]);
    if (text.length == 0) {
      throw removed("environment", path);
    }
    return Optional.of(EnvironmentFormat.read(JsonText.read(new String(text, UTF_8))));
  }

  private static NotFoundException removed(String what, String path) {
    return new NotFoundException(
        "The job's %s, %s, has been removed, as by a purge, so its spec is not whole. Submit the job anew."
            .formatted(what, path));
  }
}
