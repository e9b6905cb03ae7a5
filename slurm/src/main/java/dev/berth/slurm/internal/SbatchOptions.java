package dev.berth.slurm.internal;

import dev.berth.Profile;
import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.spi.Submission;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns a submission's resources into sbatch options, in the style that the profile sets. */
final class SbatchOptions {
  /** Groups of options that set the same thing. A raw option replaces Berth's of its group. */
  private static final List<List<String>> ALIKE =
      List.of(
          List.of("gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket"),
          List.of("mem", "mem-per-cpu", "mem-per-gpu"),
          List.of("cpus-per-task", "cpus-per-gpu"),
          List.of("ntasks", "ntasks-per-node", "ntasks-per-gpu"));

  private static final int LONGEST_WARNING_SECONDS = 65_535;

  private final Map<String, String> own = new LinkedHashMap<>();
  private final Map<String, String> raw;
  private long warningLead;
  private Optional<String> signalWithoutLead = Optional.empty();

  /** Makes the options, with {@code gpuModel} as the name of the model. */
  SbatchOptions(Profile profile, Submission submission, Optional<String> gpuModel) {
    Resources resources = submission.resources();
    raw = Flags.byLongName(resources.options("slurm"));
    for (String name : raw.keySet()) {
      Optional<String> objection = ReservedOptions.objection(name);
      if (objection.isPresent()) {
        throw new RefusedException(objection.get());
      }
    }
    if (!Flags.clusters(raw).equals(Flags.clusters(profile.settingsUnder("options.slurm")))) {
      throw new RefusedException(
          "The Slurm option --clusters cannot be set for one job, since every later call has to go"
              + " there too. Set the profile key \"options.slurm.clusters\".");
    }
    boolean oneNode = resources.nodes() == 1 && !raw.containsKey("nodes");
    if (!oneNode || !impliesNodes()) {
      put("nodes", Integer.toString(resources.nodes()));
    }
    put(oneNode && !impliesNodes() ? "ntasks" : "ntasks-per-node", "1");
    resources.cpus().ifPresent(cpus -> put("cpus-per-task", Integer.toString(cpus)));
    resources.memoryBytes().ifPresent(bytes -> memory(profile, bytes, resources.cpus().orElse(1)));
    resources.time().ifPresent(limit -> put("time", SlurmValues.time(limit)));
    resources.account().ifPresent(account -> put("account", account));
    resources.partition().ifPresent(partition -> put("partition", partition));
    resources.qos().ifPresent(qos -> put("qos", qos));
    resources.node().ifPresent(node -> put("nodelist", node));
    resources.constraint().ifPresent(constraint -> put("constraint", constraint));
    if (resources.gpus() > 0) {
      gpus(profile, resources, gpuModel);
    }
    submission.mail().ifPresent(this::mail);
    submission.resume().ifPresent(resume -> warning(resume, resources));
  }

  /** Returns the options that Berth derived from the resources. */
  Map<String, String> own() {
    return Collections.unmodifiableMap(own);
  }

  /** Returns the user's raw options. */
  Map<String, String> raw() {
    return Collections.unmodifiableMap(raw);
  }

  /** Tells whether the user said how many tasks the job has. */
  boolean namesTasks() {
    return isRaw("ntasks");
  }

  /** Returns how many seconds before the time limit Slurm is to send the warning; 0 for never. */
  long warningLead() {
    return warningLead;
  }

  /** Returns the signal option with a lead of 0, if the wrapper's timer can do without the lead. */
  Optional<String> signalWithoutLead() {
    return signalWithoutLead;
  }

  private boolean impliesNodes() {
    return (raw.containsKey("ntasks") && raw.containsKey("ntasks-per-node"))
        || raw.containsKey("nodefile")
        || raw.getOrDefault("nodelist", "").matches(".*(,|\\[.*-).*");
  }

  boolean has(String name) {
    return own.containsKey(name) || isRaw(name);
  }

  private void put(String name, String value) {
    if (!isRaw(name)) {
      own.put(name, value);
    }
  }

  private boolean isRaw(String name) {
    return raw.containsKey(name)
        || ALIKE.stream()
            .anyMatch(group -> group.contains(name) && !Collections.disjoint(group, raw.keySet()));
  }

  private void memory(Profile profile, long bytes, int cpus) {
    String style = profile.setting("slurm.memoryStyle").orElseThrow();
    put(style, SlurmValues.size(bytes, style.equals("mem") ? 1 : cpus));
  }

  private void gpus(Profile profile, Resources resources, Optional<String> gpuModel) {
    String type = gpuModel.map(model -> model + ":").orElse("");
    if (profile.setting("slurm.gpuModelAs").orElseThrow().equals("constraint")) {
      gpuModel.ifPresent(this::requireFeature);
      type = "";
    }
    String rawGres = raw.getOrDefault("gres", "");
    if (isRaw("gpus") || SlurmValues.items(rawGres).stream().anyMatch(Gres::isGpu)) {
      return;
    }
    switch (profile.setting("slurm.gpuStyle").orElseThrow()) {
      case "gpus" -> {
        put("gpus", type + (long) resources.gpus() * resources.nodes());
        if (resources.nodes() > 1) {
          // With a total alone, Slurm may give the nodes different counts.
          put("gpus-per-node", type + resources.gpus());
        }
      }
      case "gpus-per-node" -> put("gpus-per-node", type + resources.gpus());
      default -> {
        String gpus = "gpu:" + type + resources.gpus();
        // sbatch keeps only the last --gres, so other resources have to share it.
        (raw.containsKey("gres") ? raw : own)
            .merge("gres", gpus, (other, ours) -> ours + "," + other);
      }
    }
  }

  private void requireFeature(String feature) {
    (raw.containsKey("constraint") ? raw : own)
        .merge("constraint", feature, (other, model) -> grouped(model) + "&" + grouped(other));
  }

  private static String grouped(String features) {
    return features.contains("|") && !features.contains("[") ? "(" + features + ")" : features;
  }

  private void mail(Submission.Mail mail) {
    put("mail-user", mail.address());
    put("mail-type", mail.onlyOnFailure() ? "FAIL" : "END,FAIL");
  }

  // The wrapper times the warning, since Slurm's may come a minute early. Slurm's signal only makes
  // it check whether the limit has changed. A short job gets a signal time of 0, with which Slurm
  // signals only at preemption.
  private void warning(Submission.Resume resume, Resources resources) {
    if (raw.containsKey("signal")) {
      throw new RefusedException(
          "The Slurm option --signal cannot be set on a resumable job. Use"
              + " JobSpec.warningSignal(...) and warningTime(...).");
    }
    boolean timed = resources.time().isPresent() && !raw.containsKey("time");
    boolean brief = timed && resources.time().get().minus(resume.ahead()).toMinutes() < 2;
    warningLead = brief ? 0 : Math.min(resume.ahead().toSeconds(), LONGEST_WARNING_SECONDS);
    put("signal", "B:" + resume.signal() + "@" + warningLead);
    if (timed && warningLead > 0) {
      signalWithoutLead = Optional.of("--signal=B:" + resume.signal() + "@0");
    }
  }
}
