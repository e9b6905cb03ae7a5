package dev.berth.condor.internal;

import static java.util.stream.Collectors.joining;

import dev.berth.Profile;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Turns the name of a GPU model into a test of a machine. */
final class GpuModels {
  /** What GPU discovery advertises: the first from HTCondor 9.8 on, and the second before. */
  static final String DEVICE_NAME = "(TARGET.GPUs_DeviceName ?: TARGET.CUDADeviceName ?: \"\")";

  /** The ads of all of a slot's GPUs, where AvailableGPUs lists only the free ones. */
  private static final String ALL_DEVICES =
      "eval(strcat(\"{GPUs_\", join(\",GPUs_\", split(join(\"_\", split(AssignedGPUs, \"-\")))), \"}\"))";

  private static final Pattern CHARACTER = Pattern.compile("[a-z0-9]");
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

  /** Returns the profile's expression for a model, if it has one. */
  static Optional<String> mapped(Profile profile, String model) {
    return of(profile).entrySet().stream()
        .filter(known -> known.getKey().equalsIgnoreCase(model))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  /** Returns the test of a slot whose GPUs are all of one kind. */
  static String requirement(Profile profile, String model) {
    return mapped(profile, model).orElseGet(() -> names(DEVICE_NAME, model));
  }

  /** Returns the test of one GPU, for {@code require_gpus}. */
  static String deviceTest(String model) {
    return names("DeviceName", model);
  }

  /** Returns the test of a slot that has this model among others. Before 9.8 it is an error. */
  static String mixedMachineTest(String model) {
    return "GPUs_DeviceName =?= undefined && countMatches(%s, %s) > 0"
        .formatted(deviceTest(model), ALL_DEVICES);
  }

  private static String names(String device, String model) {
    return "regexp(\"%s\", %s, \"i\")".formatted(pattern(model), device);
  }

  /** Replaces a model's ClassAd tests with plain words, for an explanation. */
  static String inWords(String condition) {
    return MODEL_TEST
        .matcher(condition)
        .replaceAll(test -> "the GPU model " + test.group(1).replace(BETWEEN_WORDS, ""))
        .replace("countMatches(MY.RequireGPUs,TARGET.AvailableGPUs)", "GPUs of the kind asked for");
  }

  /** Finds rtxa6000 in "NVIDIA RTX A6000", but neither a10 in "A100" nor l40 in "L40S". */
  static String pattern(String model) {
    return CHARACTER
        .matcher(model.toLowerCase(Locale.ROOT))
        .results()
        .map(MatchResult::group)
        .collect(joining(BETWEEN_WORDS, BEFORE, AFTER));
  }
}
