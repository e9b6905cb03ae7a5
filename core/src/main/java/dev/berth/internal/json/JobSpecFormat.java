package dev.berth.internal.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Command;
import dev.berth.JobSpec;
import dev.berth.Resources;
import java.util.List;
import java.util.regex.Pattern;

/** A {@link JobSpec} as a JSON tree. */
public final class JobSpecFormat {
  // An id names a folder. Whether there is such a job is seen when the spec is submitted.
  private static final Pattern ID = Pattern.compile("\\w[\\w.-]{0,99}");

  private JobSpecFormat() {}

  public static ObjectNode write(JobSpec spec) {
    return write(spec, CommandFormat.write(spec.command()));
  }

  /** Writes a spec around a command that the caller has written, perhaps in part. */
  public static ObjectNode write(JobSpec spec, ObjectNode command) {
    ObjectNode json = JsonText.object().put("name", spec.name());
    spec.key().ifPresent(key -> json.put("key", key));
    json.set("resources", ResourcesFormat.write(spec.resources()));
    json.set("command", command);
    if (spec.maxAttempts() > 1) {
      json.put("maxAttempts", spec.maxAttempts());
    }
    if (spec.maxAttempts() > 1 || !spec.warningSignal().equals("USR2")) {
      json.put("warningSignal", spec.warningSignal());
    }
    spec.warningTime().ifPresent(ahead -> json.put("warningTime", ahead.toString()));
    spec.finishedWhen().ifPresent(path -> json.put("finishedWhen", path));
    spec.mailOnEnd().ifPresent(address -> json.put("mailOnEnd", address));
    spec.mailOnFailure().ifPresent(address -> json.put("mailOnFailure", address));
    spec.logDirectory().ifPresent(path -> json.put("logDirectory", path));
    spec.after().forEach(id -> json.withArrayProperty("after").add(id));
    spec.afterEnd().forEach(id -> json.withArrayProperty("afterEnd").add(id));
    return json;
  }

  /** Reads a spec, or throws an {@link IllegalArgumentException} that names the bad field. */
  public static JobSpec read(ObjectNode json) {
    return JsonFields.read(json, JobSpecFormat::read);
  }

  private static JobSpec read(JsonFields fields) {
    Resources resources = ResourcesFormat.read(fields.objectOrEmpty("resources"));
    JobSpec spec = JobSpec.of(resources, command(fields));
    spec = fields.set(spec, "name", JobSpec::name);
    spec = fields.set(spec, "key", JobSpec::key);
    spec = fields.count("maxAttempts").filter(most -> most != 1).map(spec::resumable).orElse(spec);
    spec = fields.set(spec, "warningSignal", JobSpec::warningSignal);
    spec = fields.duration("warningTime").map(spec::warningTime).orElse(spec);
    spec = fields.set(spec, "finishedWhen", JobSpec::finishedWhen);
    spec = fields.set(spec, "mailOnEnd", JobSpec::mailOnEnd);
    spec = fields.set(spec, "mailOnFailure", JobSpec::mailOnFailure);
    spec = fields.set(spec, "logDirectory", JobSpec::logDirectory);
    return PrivateSetters.after(spec, ids(fields, "after"), ids(fields, "afterEnd"));
  }

  private static Command command(JsonFields fields) {
    if (fields.tree().path("command").isTextual()) {
      return Command.shell(fields.requiredText("command"));
    }
    return fields
        .object("command")
        .map(CommandFormat::read)
        .orElseThrow(() -> fields.missing("command", "Add \"command\": \"python train.py\"."));
  }

  private static List<String> ids(JsonFields fields, String name) {
    List<String> ids = fields.texts(name).stream().map(String::strip).toList();
    if (!ids.stream().allMatch(ID.asMatchPredicate())) {
      throw fields.bad(name, "must list ids of jobs or sweeps. Use what id() returned.");
    }
    return ids;
  }
}
