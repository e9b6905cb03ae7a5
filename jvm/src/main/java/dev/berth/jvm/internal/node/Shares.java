package dev.berth.jvm.internal.node;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Divides what an allocation was granted among its slots. */
final class Shares {
  /** What the worker's and the relay's own JVMs take. */
  private static final long OWN_MEMORY_MB = 128;

  private static final List<String> THREADS =
      List.of("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS");

  private Shares() {}

  /**
   * Returns the variables to set in each slot.
   *
   * @param granted the worker's own variables
   * @param cpus what was asked for, or 0 for whatever was granted
   */
  static List<Map<String, String>> of(Map<String, String> granted, int cpus, int gpus) {
    long allCpus = number(granted, "BERTH_CPUS", Math.max(1, cpus));
    // A scheduler may round up, as to whole cores, and the user has sized the memory for fewer.
    long slots = gpus > 0 ? gpus : cpus > 0 ? Math.min(cpus, allCpus) : allCpus;
    long ownCpus = gpus > 0 ? Math.max(1, allCpus / slots) : 1;
    long memory = number(granted, "BERTH_MEMORY_MB", 0);
    String devices = granted.getOrDefault("CUDA_VISIBLE_DEVICES", "");
    List<String> names = devices.isBlank() ? List.of() : List.of(devices.split(",", -1));
    if (gpus > 0 && !names.isEmpty()) {
      slots = Math.min(slots, names.size());
    }

    List<Map<String, String>> shares = new ArrayList<>();
    for (int slot = 0; slot < slots; slot++) {
      Map<String, String> share = new HashMap<>(Map.of("BERTH_CPUS", Long.toString(ownCpus)));
      for (String name : THREADS) {
        share.put(name, Long.toString(Math.min(ownCpus, number(granted, name, ownCpus))));
      }
      if (memory > 0) {
        share.put("BERTH_MEMORY_MB", Long.toString(Math.max(1, (memory - OWN_MEMORY_MB) / slots)));
      }
      if (gpus > 0) {
        share.put("BERTH_GPUS", "1");
        // Where the scheduler names none, it has hidden the other jobs' GPUs.
        share.put(
            "CUDA_VISIBLE_DEVICES",
            names.isEmpty() ? Integer.toString(slot) : names.get(slot).strip());
      }
      shares.add(share);
    }
    return shares;
  }

  private static long number(Map<String, String> variables, String name, long otherwise) {
    String text = variables.getOrDefault(name, "");
    return text.matches("[1-9]\\d{0,11}") ? Long.parseLong(text) : otherwise;
  }
}
