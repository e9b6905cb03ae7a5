package dev.berth.internal.rundir;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.internal.json.CommandFormat;
import dev.berth.internal.json.JobSpecFormat;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * Writes the specs that a run was submitted with, for {@link StoredJobs} to read. Environments and
 * code are written once. Jobs go many to a file, as their differences from the first one there.
 */
public final class SubmittedFiles {
  static final String INDEX = "submitted.json";
  private static final int JOBS_PER_FILE = 100;

  private final Map<Environment, Integer> environments = new LinkedHashMap<>();
  private final Map<SyncedCode, Integer> codes = new LinkedHashMap<>();
  private final Map<String, JobSpec> firstJobs = new HashMap<>();
  private final ObjectNode index = newFile();
  private final RunFiles files = new RunFiles();
  private String name = INDEX;
  private ObjectNode file = index;

  /** Returns the name of the file that has the job at this position. */
  static String fileOf(int position) {
    return position < JOBS_PER_FILE ? INDEX : "submitted/" + position / JOBS_PER_FILE + ".json";
  }

  /** Adds a job that comes after all so far. A single job's position is 0. */
  public void add(int position, JobSpec job, SyncedCode code) {
    if (!fileOf(position).equals(name)) {
      closeFile();
      name = fileOf(position);
      file = newFile();
    }
    Command command = job.command();
    ObjectNode entry = object();
    // Most points of a sweep differ in their command alone.
    JobSpec first = firstJobs.computeIfAbsent(name, key -> job);
    if (!file.has("spec") || !job.command(first.command()).equals(first)) {
      ObjectNode spec = JobSpecFormat.write(job, object());
      spec.remove("command");
      putChanges(entry, "spec", spec);
    }
    putChanges(entry, "command", CommandFormat.writeWithoutEnvironmentAndStdin(command));
    entry.put("code", codes.computeIfAbsent(code, key -> codes.size()));
    command
        .environment()
        .map(environment -> environments.computeIfAbsent(environment, key -> environments.size()))
        .ifPresent(number -> entry.put("environment", number));
    command.stdin().ifPresent(input -> entry.put("stdin", input.length));
    file.withObjectProperty("jobs").set(Integer.toString(position), entry);
  }

  /** Puts the fields that differ from the file's, with null for one that is left out. */
  private void putChanges(ObjectNode entry, String part, ObjectNode fields) {
    file.putIfAbsent(part, fields);
    ObjectNode base = file.withObjectProperty(part);
    ObjectNode changes = object();
    base.properties().stream()
        .filter(field -> !fields.has(field.getKey()))
        .forEach(field -> changes.putNull(field.getKey()));
    fields.properties().stream()
        .filter(field -> !field.getValue().equals(base.get(field.getKey())))
        .forEach(field -> changes.set(field.getKey(), field.getValue()));
    if (!changes.isEmpty()) {
      entry.set(part, changes);
    }
  }

  /** Returns the files. {@code entries} gives what stands for an environment in them. */
  public RunFiles finish(Function<Environment, ObjectNode> entries) {
    closeFile();
    ArrayNode code = index.putArray("code");
    for (SyncedCode each : codes.keySet()) {
      ObjectNode json = code.addObject();
      each.project().ifPresent(snapshot -> SpecJson.fill(json.putObject("project"), snapshot));
      each.variables()
          .forEach((key, value) -> json.withObjectProperty("variables").put(key, value));
    }
    index.putArray("environments").addAll(environments.keySet().stream().map(entries).toList());
    return files.add(INDEX, index + "\n");
  }

  private void closeFile() {
    if (!name.equals(INDEX)) {
      files.add(name, file + "\n");
    }
  }

  private static ObjectNode newFile() {
    return object().put("format", SpecJson.FORMAT);
  }

  private static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }
}
