package dev.berth.slurm.internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the GPUs in lists of generic and trackable resources. */
final class Gres {
  /** The key of GPUs whose model is not named. */
  static final String UNNAMED = "gpu";

  private Gres() {}

  /** Tells whether one item of a list is about GPUs, and not {@code gpumem} or the like. */
  static boolean isGpu(String item) {
    return item.matches("(gres[:/])?gpu([:=(].*)?");
  }

  /** Counts by model in a list such as {@code gpu:a100:4(S:0-3),nsight:no_consume:1}. */
  static Map<String, Integer> byModel(String list) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    for (String item : SlurmValues.items(list)) {
      if (!isGpu(item)) {
        continue;
      }
      String bare =
          item.replace(":(null)", "").replaceFirst("\\(.*", "").replaceFirst("^gres.", "");
      List<String> words = new ArrayList<>(List.of(bare.split("[:=]", -1)));
      words.remove("no_consume");
      int count = SlurmValues.number(words.get(words.size() - 1), -1);
      boolean named = words.size() > (count < 0 ? 1 : 2);
      counts.merge(named ? words.get(1) : UNNAMED, count < 0 ? 1 : count, Integer::sum);
    }
    return counts;
  }

  /** Counts a job's GPUs. In {@code gres/gpu:a100=1,gres/gpu=1} the unnamed item is the total. */
  static int total(String list) {
    Map<String, Integer> counts = byModel(list);
    int named = counts.values().stream().mapToInt(Integer::intValue).sum();
    int unnamed = counts.getOrDefault(UNNAMED, 0);
    return Math.max(unnamed, named - unnamed);
  }
}
