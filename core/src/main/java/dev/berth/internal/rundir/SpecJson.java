package dev.berth.internal.rundir;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.ClusterException;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunSpec.PointSpec;
import dev.berth.internal.text.Limits;
import dev.berth.spi.Submission.Mail;
import dev.berth.spi.Submission.Resume;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/** Format 1 of {@code spec.json} and {@code batch.json}, which docs/run-directory.md describes. */
public final class SpecJson {
  static final int MOST_BYTES = 256 << 20;

  static final int FORMAT = 1;

  /** A release that knows no workers must refuse it, or it would take them for the points. */
  private static final String PACKED_FORMAT = "1+packed";

  private static final ObjectMapper MAPPER = new ObjectMapper();

  private SpecJson() {}

  public static String write(RunSpec spec) {
    ObjectNode json = MAPPER.createObjectNode().put("format", FORMAT).put("id", spec.id());
    spec.workers().ifPresent(workers -> json.put("format", PACKED_FORMAT));
    json.put("kind", spec.kind().name().toLowerCase(Locale.ROOT)).put("name", spec.name());
    json.put("created", spec.created().toString()).put("command", spec.command());
    spec.key().ifPresent(key -> json.put("key", key));
    spec.code().ifPresent(code -> fill(json.putObject("code"), code));
    spec.maxParallel().ifPresent(count -> json.put("maxParallel", count));
    spec.workers().ifPresent(workers -> fill(json.putObject("workers"), workers));
    spec.batch().ifPresent(batch -> fill(json.putObject("batch"), batch));
    ArrayNode shapes = json.putArray("shapes");
    spec.shapes().forEach(shape -> fill(shapes.addObject(), shape));
    for (PointSpec point : spec.points()) {
      ObjectNode entry = json.withArray("points").addObject();
      point.values().forEach(entry.putObject("values")::put);
      entry.put("shape", point.shape()).put("output", point.output());
    }
    String text = text(json);
    if (Limits.bytes(text) > MOST_BYTES) {
      throw new IllegalArgumentException(
          "This run's spec.json would be over 256 MiB, which is the most. Split the sweep.");
    }
    return text;
  }

  static ClusterException tooLarge(String path) {
    return new ClusterException(
        path
            + " is over 256 MiB, which is the most, so Berth cannot open this run; its logs are in the same folder.");
  }

  public static String write(BatchSpec batch) {
    return text(fill(MAPPER.createObjectNode().put("format", FORMAT), batch));
  }

  /** Reads a {@code spec.json}, whose path is for messages. */
  public static RunSpec readRun(String text, String path) {
    return read(text, path, json -> complete(run(json)));
  }

  private static RunSpec complete(RunSpec run) {
    boolean whole =
        run.kind() == Kind.SWEEP
            ? run.points().stream().allMatch(p -> p.shape() >= 0 && p.shape() < run.shapes().size())
            : run.batch().isPresent() && !run.shapes().isEmpty();
    if (!whole) {
      throw new IllegalArgumentException("A shape or the batch is missing.");
    }
    return run;
  }

  private static RunSpec run(JsonNode json) {
    return new RunSpec(
        json.required("id").asText(),
        Kind.valueOf(json.required("kind").asText().toUpperCase(Locale.ROOT)),
        json.required("name").asText(),
        Instant.parse(json.required("created").asText()),
        optional(json, "key").map(JsonNode::asText),
        json.path("command").asText(),
        optional(json, "code").map(SpecJson::snapshot),
        list(json.required("shapes"), SpecJson::shape),
        optional(json, "batch").map(SpecJson::batch),
        list(json.path("points"), SpecJson::point),
        count(json, "maxParallel"),
        optional(json, "workers").map(SpecJson::workers));
  }

  /** Reads a {@code batch.json}, whose path is for messages. */
  public static BatchSpec readBatch(String text, String path) {
    return read(text, path, SpecJson::batch);
  }

  public static String write(ChangeSpec change) {
    ObjectNode json = MAPPER.createObjectNode().put("format", FORMAT);
    change.shapes().forEach(shape -> fill(json.withArray("shapes").addObject(), shape));
    ObjectNode points = json.putObject("points");
    change.shapeByPoint().forEach((point, shape) -> points.put(point.toString(), shape));
    return text(json);
  }

  /** Reads a {@code change.json}, whose path is for messages. */
  public static ChangeSpec readChange(String text, String path) {
    return read(text, path, SpecJson::change);
  }

  private static ChangeSpec change(JsonNode json) {
    List<JobShape> shapes = list(json.required("shapes"), SpecJson::shape);
    Map<Integer, Integer> points = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> point : json.required("points").properties()) {
      points.put(Integer.valueOf(point.getKey()), point.getValue().asInt());
    }
    if (!points.values().stream().allMatch(shape -> shape >= 0 && shape < shapes.size())) {
      throw new IllegalArgumentException("A shape is missing.");
    }
    return new ChangeSpec(shapes, points);
  }

  private static <T> T read(String text, String path, Function<JsonNode, T> reader) {
    try {
      JsonNode json = MAPPER.readTree(text);
      String format = json.required("format").asText();
      if (!format.equals(Integer.toString(FORMAT)) && !format.equals(PACKED_FORMAT)) {
        throw new ClusterException(
            "%s has format %s, and this release of Berth reads up to format %s. Upgrade Berth."
                .formatted(path, format, FORMAT));
      }
      return reader.apply(json);
    } catch (JsonProcessingException | IllegalArgumentException | DateTimeException e) {
      throw new ClusterException(
          path + " is damaged, so Berth cannot open this run; its logs are in the same folder.", e);
    }
  }

  static void fill(ObjectNode json, Snapshot code) {
    json.put("path", code.remotePath());
    code.commit().ifPresent(commit -> json.put("commit", commit).put("dirty", code.isDirty()));
  }

  static Snapshot snapshot(JsonNode json) {
    return new Snapshot(
        json.required("path").asText(),
        optional(json, "commit").map(JsonNode::asText),
        json.path("dirty").asBoolean());
  }

  private static ObjectNode fill(ObjectNode json, BatchSpec batch) {
    json.put("jobName", batch.jobName()).put("scheduler", batch.scheduler());
    json.put("host", batch.host()).put("machine", batch.machine());
    json.put("created", batch.created().toString());
    batch.points().forEach(point -> json.withArray("points").add(point));
    batch.maxParallel().ifPresent(count -> json.put("maxParallel", count));
    batch.workers().ifPresent(workers -> fill(json.putObject("workers"), workers));
    return json;
  }

  private static void fill(ObjectNode json, Workers workers) {
    ResourcesJson.fill(json.putObject("resources"), workers.resources());
    json.put("count", workers.count()).put("round", workers.round());
  }

  private static Workers workers(JsonNode json) {
    return new Workers(
        ResourcesJson.read(json.required("resources")),
        json.required("count").asInt(),
        json.path("round").asInt());
  }

  private static BatchSpec batch(JsonNode json) {
    return new BatchSpec(
        json.required("jobName").asText(),
        json.required("scheduler").asText(),
        json.required("host").asText(),
        json.required("machine").asText(),
        Instant.parse(json.required("created").asText()),
        list(json.path("points"), JsonNode::asText),
        count(json, "maxParallel"),
        optional(json, "workers").map(SpecJson::workers));
  }

  private static void fill(ObjectNode json, JobShape shape) {
    ResourcesJson.fill(json.putObject("resources"), shape.resources());
    json.put("maxAttempts", shape.maxAttempts());
    if (shape.resume().isPresent()) {
      Resume resume = shape.resume().get();
      ObjectNode warning = json.putObject("warning");
      warning.put("signal", resume.signal()).put("seconds", resume.ahead().toSeconds());
    }
    if (shape.mail().isPresent()) {
      Mail mail = shape.mail().get();
      json.putObject("mail")
          .put("address", mail.address())
          .put("onlyOnFailure", mail.onlyOnFailure());
    }
    shape.logPrefix().ifPresent(prefix -> json.put("logPrefix", prefix));
    shape.after().succeeded().forEach(id -> json.withArray("after").add(id));
    shape.after().ended().forEach(id -> json.withArray("afterEnd").add(id));
  }

  private static JobShape shape(JsonNode json) {
    return new JobShape(
        ResourcesJson.read(json.required("resources")),
        json.required("maxAttempts").asInt(),
        optional(json, "warning")
            .map(
                warning ->
                    new Resume(
                        warning.required("signal").asText(),
                        Duration.ofSeconds(warning.required("seconds").asLong()))),
        optional(json, "mail")
            .map(
                mail ->
                    new Mail(
                        mail.required("address").asText(), mail.path("onlyOnFailure").asBoolean())),
        optional(json, "logPrefix").map(JsonNode::asText),
        new After(
            list(json.path("after"), JsonNode::asText),
            list(json.path("afterEnd"), JsonNode::asText)));
  }

  private static PointSpec point(JsonNode json) {
    Map<String, String> values = new LinkedHashMap<>();
    JsonNode stored = json.required("values");
    stored.properties().forEach(entry -> values.put(entry.getKey(), entry.getValue().asText()));
    return new PointSpec(values, json.required("shape").asInt(), json.required("output").asText());
  }

  private static Optional<JsonNode> optional(JsonNode json, String name) {
    return Optional.ofNullable(json.get(name));
  }

  private static OptionalInt count(JsonNode json, String name) {
    return json.has(name) ? OptionalInt.of(json.required(name).asInt()) : OptionalInt.empty();
  }

  private static <T> List<T> list(JsonNode array, Function<JsonNode, T> reader) {
    List<T> items = new ArrayList<>();
    array.forEach(item -> items.add(reader.apply(item)));
    return List.copyOf(items);
  }

  private static String text(JsonNode json) {
    try {
      // The default indenter ends lines as the client's system does.
      var printer = new DefaultPrettyPrinter().withObjectIndenter(new DefaultIndenter("  ", "\n"));
      return MAPPER.writer(printer).writeValueAsString(json) + "\n";
    } catch (JsonProcessingException e) {
      throw new AssertionError("A tree of plain values is always writable", e);
    }
  }
}
