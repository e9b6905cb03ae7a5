package dev.berth.internal.json;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Attempt;
import dev.berth.JobResult;
import dev.berth.Result;

/** The results of commands and jobs as JSON trees. The output comes last, since it is long. */
public final class ResultFormat {
  private ResultFormat() {}

  public static ObjectNode write(Result result) {
    return JsonText.object()
        .put("succeeded", result.succeeded())
        .put("exitCode", result.exitCode())
        .put("timedOut", result.timedOut())
        .put("truncated", result.truncated())
        .put("stdout", result.stdout())
        .put("stderr", result.stderr());
  }

  public static ObjectNode write(JobResult result) {
    ObjectNode json = JsonText.object().put("id", result.id());
    json.put("succeeded", result.succeeded());
    json.put("state", result.state().name()).put("reason", result.reason());
    result.exitCode().ifPresent(code -> json.put("exitCode", code));
    ArrayNode attempts = json.putArray("attempts");
    result.attempts().forEach(attempt -> fill(attempts.addObject(), attempt));
    return json.put("truncated", result.truncated())
        .put("stdout", result.stdout())
        .put("stderr", result.stderr());
  }

  private static void fill(ObjectNode json, Attempt attempt) {
    json.put("number", attempt.number()).put("node", attempt.node());
    json.put("state", attempt.state().name());
    attempt.exitCode().ifPresent(code -> json.put("exitCode", code));
    json.put("started", attempt.started().toString());
    attempt.ended().ifPresent(time -> json.put("ended", time.toString()));
    json.put("stdoutOffset", attempt.stdoutOffset()).put("stderrOffset", attempt.stderrOffset());
  }
}
