package dev.berth.slurm.internal;

import static java.util.stream.Collectors.joining;

import dev.berth.Profile;
import dev.berth.spi.Sh;
import dev.berth.spi.Submission;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** GPU types are case-sensitive in Slurm, so the submit command asks sinfo for the spelling. */
final class GpuModelLookup {
  static final String FILE = "gpu-model.sh";

  /** The shell word for the options that {@link #lookUp} sets, which must come last. */
  static final String OPTIONS = "\"${berth_respelled[@]}\"";

  private static final String MODEL = "\0";

  private GpuModelLookup() {}

  /** Returns bash that sets {@link #OPTIONS}, unless the spelling is known to be right. */
  static Optional<String> lookUp(Profile profile, Submission submission) {
    return submission
        .resources()
        .gpuModel()
        .filter(model -> submission.resources().gpus() > 0 && !isListed(profile, model))
        .map(model -> lookUp(model, new SbatchOptions(profile, submission, Optional.of(MODEL))));
  }

  private static boolean isListed(Profile profile, String model) {
    return Stream.concat(
            profile.settingList("gpu.models").stream(), profile.setting("gpu.model").stream())
        .anyMatch(known -> known.replaceFirst("\\*$", "").equals(model));
  }

  private static String lookUp(String model, SbatchOptions request) {
    List<String> words = new ArrayList<>(List.of("bash", FILE, model));
    if (request.raw().containsKey("clusters")) {
      words.add(Flags.spell("clusters", Flags.clusters(request.raw())));
    }
    String options =
        Stream.of(request.own(), request.raw())
            .flatMap(named -> named.entrySet().stream())
            .filter(option -> option.getValue().contains(MODEL))
            .map(option -> withVariable(Flags.spell(option.getKey(), option.getValue())))
            .collect(joining(" "));
    return "berth_model=$(%s) berth_respelled=()\n[[ -z $berth_model ]] || berth_respelled=(%s)"
        .formatted(Sh.join(words), options);
  }

  private static String withVariable(String option) {
    return Stream.of(option.split(MODEL, -1)).map(Sh::quote).collect(joining("\"$berth_model\""));
  }
}
