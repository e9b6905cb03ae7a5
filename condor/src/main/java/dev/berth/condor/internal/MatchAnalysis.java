package dev.berth.condor.internal;

import static java.util.regex.Matcher.quoteReplacement;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What {@code condor_q -better-analyze} says of a job.
 *
 * @param slots how many slots it looked at
 * @param rejectedByJob how many of them fail the job's requirements
 * @param rejectingJob how many of the others turn the job down
 * @param unmet the conditions that no slot meets, with the job's values filled in
 */
record MatchAnalysis(int slots, int rejectedByJob, int rejectingJob, List<String> unmet) {
  private static final Pattern SLOTS = Pattern.compile("Of (\\d+) (?:machines|slots)");
  private static final Pattern REJECTED = Pattern.compile("(\\d+) (?:slots )?are rejected by your");
  private static final Pattern REJECTING = Pattern.compile("(\\d+) (?:slots )?reject your job");
  private static final Pattern STEP = Pattern.compile("(?m)^\\[(\\d+)] +(\\S+) +(.*\\S)");
  private static final Pattern REFERENCE = Pattern.compile("(?<![\\w)\\]])\\[(\\d+)]");
  private static final Pattern ATTRIBUTE =
      Pattern.compile("(?m)^ {4}(\\w+) = (\\d+|\".*\")( \\(\\w+\\))?$");
  // Matches the request_memory expression of a job that names no memory.
  private static final Pattern UNLESS_STATIC =
      Pattern.compile("(?i)ifThenElse\\(TARGET\\.SlotType .*,\\s*(\\d+)\\)");

  static MatchAnalysis parse(String output) {
    Map<String, String> conditions = new HashMap<>();
    List<String> unmet = new ArrayList<>();
    Set<String> unmetSteps = new HashSet<>();
    for (MatchResult step : STEP.matcher(output).results().toList()) {
      String written = step.group(3);
      String condition =
          REFERENCE
              .matcher(written)
              .replaceAll(it -> quoteReplacement(conditions.getOrDefault(it.group(1), "...")));
      conditions.put(step.group(1), written.contains("||") ? "(" + condition + ")" : condition);
      if (step.group(2).equals("0") || step.group(2).equals("never")) {
        // Skip a step that refers to an unmet one, since it fails for the same cause.
        if (REFERENCE
            .matcher(written)
            .results()
            .noneMatch(it -> unmetSteps.contains(it.group(1)))) {
          unmet.add(withValues(condition, output));
        }
        unmetSteps.add(step.group(1));
      }
    }
    return new MatchAnalysis(
        count(SLOTS, output), count(REJECTED, output), count(REJECTING, output), unmet);
  }

  private static String withValues(String condition, String output) {
    String values =
        ATTRIBUTE
            .matcher(UNLESS_STATIC.matcher(output).replaceAll("$1"))
            .results()
            .filter(it -> Pattern.compile("\\b" + it.group(1) + "\\b").matcher(condition).find())
            .map(it -> it.group(1) + " = " + it.group(2))
            .collect(joining(", "));
    return values.isEmpty() ? condition : condition + " (" + values + ")";
  }

  private static int count(Pattern pattern, String output) {
    Matcher found = pattern.matcher(output);
    return found.find() ? Integer.parseInt(found.group(1)) : 0;
  }

  /** Returns how many slots meet the job's requirements. */
  int suitable() {
    return slots - rejectedByJob;
  }
}
