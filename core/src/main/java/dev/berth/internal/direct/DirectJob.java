package dev.berth.internal.direct;

import static java.lang.Integer.parseInt;
import static java.lang.Long.parseLong;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import dev.berth.spi.QueueRow;
import dev.berth.spi.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;

/** A job that waits or runs. */
record DirectJob(
    Request request, int index, boolean running, Duration elapsed, List<String> devices) {

  /** What the jobs of one submission share. {@code obstacle} is why the next one cannot start. */
  record Request(
      String id, String name, boolean array, int cpus, int gpus, long seconds, String obstacle) {}

  /** Starts what can start, and lists the queue. */
  static List<DirectJob> list(Shell shell) {
    return parse(QueueScript.run(shell, "list", List.of()));
  }

  static List<DirectJob> parse(List<String> lines) {
    List<DirectJob> all = new ArrayList<>();
    int start = 0;
    for (int end = 1; end <= lines.size(); end++) {
      if (end == lines.size() || lines.get(end).startsWith("submission ")) {
        all.addAll(parseSubmission(lines.subList(start, end)));
        start = end;
      }
    }
    return all;
  }

  private static List<DirectJob> parseSubmission(List<String> lines) {
    String[] head = lines.get(0).split(" ", -1);
    Request request =
        new Request(
            head[1],
            head[2],
            head[3].equals("1"),
            parseInt(head[6]),
            parseInt(head[7]),
            parseLong(head[8]),
            head[9]);
    Map<Integer, DirectJob> jobs = new TreeMap<>();
    int size = parseInt(head[4]);
    for (int index = parseInt(head[5]); index < size; index++) {
      jobs.put(index, waiting(request, index));
    }
    for (String line : lines.subList(1, lines.size())) {
      String[] words = line.split(" ", -1);
      int index = parseInt(words[1]);
      switch (words[0]) {
        case "running" -> {
          Duration elapsed = Duration.ofSeconds(parseLong(words[2]));
          List<String> devices = words[3].equals("-") ? List.of() : List.of(words[3].split(","));
          jobs.put(index, new DirectJob(request, index, true, elapsed, devices));
        }
        case "again" -> jobs.putIfAbsent(index, waiting(request, index));
        default -> jobs.remove(index, waiting(request, index));
      }
    }
    return List.copyOf(jobs.values());
  }

  private static DirectJob waiting(Request request, int index) {
    return new DirectJob(request, index, false, Duration.ZERO, List.of());
  }

  static String id(String submissionId, boolean array, int index) {
    return array ? submissionId + "_" + index : submissionId;
  }

  String id() {
    return id(request.id(), request.array(), index);
  }

  JobState state() {
    return running ? JobState.RUNNING : JobState.PENDING;
  }

  String reason() {
    if (running) {
      return "";
    }
    return switch (request.obstacle()) {
      case "dependency" -> "waiting for a job that it depends on";
      case "parallel" -> "waiting for its turn under the sweep's limit of parallel jobs";
      case "gpus" -> "waiting for free GPUs";
      default -> "waiting for free CPUs";
    };
  }

  JobStatus status(String machine) {
    String node = running ? machine : "";
    return new JobStatus(
        request.name(), index, id(), state(), reason(), node, OptionalInt.empty(), false);
  }

  QueueRow row(String machine, String user) {
    return new QueueRow(
        id(),
        request.name(),
        user,
        state(),
        reason(),
        running ? List.of(machine) : List.of(),
        request.gpus(),
        elapsed,
        Optional.of(Duration.ofSeconds(request.seconds())).filter(limit -> !limit.isZero()));
  }
}
