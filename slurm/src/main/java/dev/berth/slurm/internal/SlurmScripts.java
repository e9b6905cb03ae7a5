package dev.berth.slurm.internal;

import dev.berth.spi.Script;

/** The shell code of this module. */
final class SlurmScripts {
  static final Script TOOLS = read("tools.sh");
  static final Script LOGS = read("logs.sh");
  static final String GPU_MODEL = read("gpu-model.sh").text();
  static final String QUERIES = read("queries.sh").text();
  static final String UNMET = read("unmet.sh").text();
  static final String REQUEUE = read("requeue.sh").text();

  /** One {@code unset} command on one line, to which more names may be appended. */
  static final String UNSET_RESOURCES =
      read("unset-resources.sh").text().replaceAll("(?m)^#.*", "").strip();

  static final String STEPS =
      read("steps.sh").text().replace(". ./unset-resources.sh # included", UNSET_RESOURCES);

  private SlurmScripts() {}

  private static Script read(String name) {
    return Script.read(SlurmScripts.class.getResourceAsStream(name));
  }
}
