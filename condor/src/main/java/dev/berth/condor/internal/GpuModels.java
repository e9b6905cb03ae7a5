package dev.berth.condor.internal;

import static java.util.stream.Collectors.joining;

import dev.berth.Profile;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Turns the name of a GPU model into a test of a machine. */
final class GpuModels {
  /** What GPU discovery advertises: the first from HTCondor 9.8 on, and the second before. */
  static final String DEVICE_NAME = "(TARGET.GPUs_DeviceName ?: TARGET.CUDADeviceName ?: \"\")";

  private static final Pattern WORD = Pattern.compile("[a-z]+|[0-9]+");
  private static final String BEFORE = "(?<![a-z0-9])";
  private static final String BETWEEN_WORDS = "[^a-z0-9]*";
  private static final String AFTER = "(?![a-z0-9])";
  private static final Pattern MODEL_TEST =
      Pattern.compile(
          Pattern.quote("regexp(\"" + BEFORE)
              + "([-a-z0-9^*\\[\\]]*)"
              + Pattern.quote(AFTER)
              + "\",.*?\"i\"\\)");

  private GpuModels() {}

  /** Returns the profile's expression for each model. */
  static Map<String, String> of(Profile profile) {
    return profile.settingsUnder("condor.gpuModels");
  }

  static String requirement(Profile profile, String model) {
    return of(profile).entrySet().stream()
        .filter(known -> known.getKey().equalsIgnoreCase(model))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElseGet(() -> "regexp(\"%s\", %s, \"i\")".formatted(pattern(model), DEVICE_NAME));
  }

  /** Puts the tests that {@link #requirement} writes back into words. */
  static String inWords(String condition) {
    return MODEL_TEST
        .matcher(condition)
        .replaceAll(test -> "the GPU model " + test.group(1).replace(BETWEEN_WORDS, ""));
  }

  /** Finds rtx6000 in "Quadro RTX 6000", but neither a10 in "A100" nor l40 in "L40S". */
  static String pattern(String model) {
    return WORD.matcher(model.toLowerCase(Locale.ROOT))
        .results()
        .map(MatchResult::group)
        .collect(joining(BETWEEN_WORDS, BEFORE, AFTER));
  }
}
