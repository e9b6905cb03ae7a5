package dev.berth.internal.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.ClusterException;
import dev.berth.Environment;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.json.EnvironmentFormat;
import dev.berth.internal.rundir.RetryStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides how a run records an environment. One that holds large files, such as wheels, goes among
 * the stored copies, where it is sent and kept once for all runs.
 */
public record StoredEnvironments(ClusterContext cluster) {
  private static final Logger LOG = LoggerFactory.getLogger(StoredEnvironments.class);
  private static final int MOST_IN_A_RUN = 256 << 10;

  // This saves encoding the files for each job of a loop. A path has the hash of its content, so it
  // is right on any cluster that has it.
  private static final Map<Environment, String> COPIES =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** Returns the environment's entry in {@code submitted.json}; empty if it cannot go to JSON. */
  public ObjectNode entry(Environment environment) {
    ObjectNode entry = JsonNodeFactory.instance.objectNode();
    String copy = COPIES.get(environment);
    if (copy != null
        && copy.startsWith(cluster.site().workDir() + "/code/")
        && new RetryStore(cluster.store()).missing(List.of(copy)).isEmpty()) {
      return entry.put("file", copy);
    }
    ObjectNode json;
    try {
      json = EnvironmentFormat.write(environment);
    } catch (RuntimeException e) {
      LOG.debug("A job's spec is not stored: {}", e.getMessage());
      return entry;
    }
    byte[] text = json.toString().getBytes(UTF_8);
    if (text.length <= MOST_IN_A_RUN) {
      return entry.set("json", json);
    }
    copy = store(text);
    COPIES.put(environment, copy);
    return entry.put("file", copy);
  }

  private String store(byte[] json) {
    try {
      Path folder = Files.createTempDirectory("berth-");
      Path file = folder.resolve("environment.json");
      try {
        return cluster.files().store(List.of(Files.write(file, json)), path -> true).get(0);
      } finally {
        Files.deleteIfExists(file);
        Files.delete(folder);
      }
    } catch (IOException e) {
      throw new ClusterException("Cannot write a temporary file on this machine: " + e, e);
    }
  }
}
