package dev.berth.internal.direct;

import dev.berth.spi.CheckRow;
import dev.berth.spi.NodeRow;
import dev.berth.spi.Shell;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What one machine has: CPUs, memory, GPUs and tools. */
record MachineFacts(Shell shell, List<String> facts) {
  static MachineFacts read(Shell shell) {
    return new MachineFacts(shell, QueueScript.run(shell, "machine", gpuCount(shell)));
  }

  /** Returns what is free, from one request for the machine's facts and its queue. */
  static NodeRow survey(Shell shell) {
    List<String> lines = QueueScript.run(shell, "survey", gpuCount(shell));
    List<String> queue = lines.stream().dropWhile(line -> !line.startsWith("submission ")).toList();
    return new MachineFacts(shell, lines).row(DirectJob.parse(queue));
  }

  private static List<String> gpuCount(Shell shell) {
    return shell.profile().setting("direct.gpus").stream().toList();
  }

  private NodeRow row(List<DirectJob> queue) {
    List<DirectJob> running = queue.stream().filter(DirectJob::running).toList();
    List<String> taken = running.stream().flatMap(job -> job.devices().stream()).toList();
    Map<String, Integer> free = new LinkedHashMap<>();
    Map<String, Integer> total = new LinkedHashMap<>();
    for (String gpu : values("gpu")) {
      String[] deviceAndModel = gpu.split(" ", 2);
      String model = shortName(deviceAndModel[1]);
      total.merge(model, 1, Integer::sum);
      free.merge(model, taken.contains(deviceAndModel[0]) ? 0 : 1, Integer::sum);
    }
    int freeCpus = cpus() - running.stream().mapToInt(job -> job.request().cpus()).sum();
    String[] kibibytes = values("memory").get(0).split(" ", -1);
    return new NodeRow(
        shell.machine(),
        running.isEmpty() ? "idle" : freeCpus > 0 ? "mixed" : "allocated",
        true,
        List.of(),
        free,
        total,
        freeCpus,
        cpus(),
        Long.parseLong(kibibytes[0]) * 1024,
        Long.parseLong(kibibytes[1]) * 1024);
  }

  List<CheckRow> checks() {
    List<CheckRow> rows = new ArrayList<>();
    List<String> missing = new ArrayList<>(values("missing"));
    boolean canDetach = !missing.containsAll(List.of("setsid", "perl"));
    missing.removeAll(List.of("setsid", "perl"));
    if (missing.isEmpty()) {
      rows.add(CheckRow.ok("direct", "bash " + values("bash").get(0) + ", " + cpus() + " CPUs"));
    } else {
      String detail = shell.machine() + " lacks " + String.join(", ", missing) + ".";
      rows.add(
          CheckRow.failed("direct", detail, "Install that, or add it to the profile's \"path\"."));
    }
    if (!canDetach) {
      rows.add(
          CheckRow.warning(
              "detaching",
              "Neither setsid nor perl is on PATH, so jobs stay in the session that started them.",
              "Install one of them."));
    }
    List<String> whyNone = values("no-gpus");
    String gpus =
        whyNone.isEmpty() ? String.join(", ", values("gpu")) : "none (" + whyNone.get(0) + ")";
    rows.add(CheckRow.ok("GPUs", gpus));
    return rows;
  }

  private int cpus() {
    return shell
        .profile()
        .settingInt("direct.cpus")
        .orElseGet(() -> Integer.parseInt(values("cpus").get(0)));
  }

  private static String shortName(String model) {
    return model.toLowerCase(Locale.ROOT).replaceFirst("^nvidia ", "").strip().replace(' ', '-');
  }

  private List<String> values(String key) {
    return facts.stream()
        .filter(line -> line.startsWith(key + " "))
        .map(line -> line.substring(key.length() + 1))
        .toList();
  }
}
