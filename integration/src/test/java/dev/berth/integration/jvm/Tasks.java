package dev.berth.integration.jvm;

import dev.berth.jvm.Task;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;

/** What the tests run on the nodes. */
final class Tasks {
  record Seen(String jobId, String gpus, int cpus, long heapMb) implements Serializable {}

  record Link(Link next) implements Serializable {}

  static final class Diverged extends Exception {
    private static final long serialVersionUID = 1;

    Diverged(String message, Throwable cause) {
      super(message, cause);
    }
  }

  private Tasks() {}

  static Seen look() {
    Runtime jvm = Runtime.getRuntime();
    return new Seen(
        System.getenv("BERTH_JOB_ID"),
        System.getenv("CUDA_VISIBLE_DEVICES"),
        jvm.availableProcessors(),
        jvm.maxMemory() >> 20);
  }

  @SuppressWarnings("DoNotCallSuggester")
  static Integer diverge() throws Diverged {
    throw new Diverged("loss is NaN", new ArithmeticException("0/0"));
  }

  static Link chain(int depth) {
    Link link = null;
    for (int i = 0; i < depth; i++) {
      link = new Link(link);
    }
    return link;
  }

  /** Adds its JVM's pid to FOLDER/NAME.runs, waits for FOLDER/NAME, and adds it to NAME.ends. */
  static Task<Seen> gated(String folder, String name) {
    return () -> {
      note(folder, name + ".runs");
      while (!isThere(folder, name)) {
        Thread.sleep(100);
      }
      note(folder, name + ".ends");
      return look();
    };
  }

  static void note(String folder, String name) throws IOException {
    Files.writeString(
        Path.of(folder, name),
        ProcessHandle.current().pid() + "\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }

  private static boolean isThere(String folder, String name) throws IOException {
    try (Stream<Path> files = Files.list(Path.of(folder))) {
      return files.anyMatch(file -> file.endsWith(name));
    }
  }
}
