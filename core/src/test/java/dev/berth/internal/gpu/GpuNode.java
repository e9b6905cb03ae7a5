package dev.berth.internal.gpu;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import dev.berth.internal.output.FileChunk;
import dev.berth.internal.util.Scripts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** A folder with a stand-in for nvidia-smi, in which the real wrapper runs a job. */
final class GpuNode {
  static final String A100 = "NVIDIA A100-SXM4-40GB";
  static final ConditionFactory SOON =
      await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(20));

  final Path bin;
  final Path run;
  private Optional<Process> wrapper = Optional.empty();

  GpuNode(Path folder) throws IOException {
    bin = Files.createDirectories(folder.resolve("bin"));
    run = Files.createDirectories(folder.resolve("runs/key-1"));
    answer("nvidia-smi", Scripts.load("gpu/stand-in.sh").text());
    bin.resolve("nvidia-smi").toFile().setExecutable(true);
    Files.writeString(run.resolve("wrapper.sh"), Scripts.load("wrapper/wrapper.sh").text());
    command("");
    gpus(4);
  }

  static String uuid(int gpu) {
    return "GPU-%s932f937-d72c-4106-c12f-20bd9faed9f6".formatted(gpu);
  }

  /** Gives the node like GPUs, of which number n is 10(n + 1)% busy and holds n + 1 GiB. */
  void gpus(int count) {
    answer("list", lines(count, n -> "GPU %s: %s (UUID: %s)".formatted(n, A100, uuid(n))));
    answer("modes", lines(count, n -> uuid(n) + ", Disabled"));
    answer(
        "figures",
        lines(count, n -> "%s, %s, %s, 40960".formatted(uuid(n), 10 * (n + 1), 1024 * (n + 1))));
  }

  private static String lines(int count, IntFunction<String> line) {
    return IntStream.range(0, count).mapToObj(n -> line.apply(n) + "\n").collect(joining());
  }

  void answer(String query, String text) {
    try {
      Files.move(
          Files.writeString(bin.resolve("draft"), text),
          bin.resolve(query),
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Has the job run this, and then wait until {@link #finish}. */
  void command(String start) throws IOException {
    Files.writeString(
        run.resolve("command.sh"),
        start + "\nfor n in {1..2400}; do [[ -e finish ]] && break; sleep 0.05; done");
  }

  /** Starts the job with these variables. */
  Process start(String variables) throws IOException {
    String script =
        """
        berth_run=$PWD berth_scheduler_id=1 berth_attempts=3 berth_signal=USR2 berth_grace=5
        unset CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER "${!SLURM_@}"
        export PATH=$0:$PATH BERTH_GPUS=1 BERTH_GPU_SAMPLE_MS=20
        export %s
        . ./wrapper.sh
        """;
    wrapper =
        Optional.of(
            new ProcessBuilder("bash", "-c", script.formatted(variables), bin.toString())
                .directory(run.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start());
    return wrapper.get();
  }

  /** Starts the job, and returns its samples once it has tried for two. */
  GpuSamples sample(String variables) throws IOException {
    start(variables);
    return awaitSamples(samples -> samples.rounds() >= 2);
  }

  GpuSamples awaitSamples(Predicate<GpuSamples> test) {
    return SOON.until(this::samples, samples -> samples.filter(test).isPresent()).orElseThrow();
  }

  Optional<GpuSamples> samples() throws IOException {
    Path file = run.resolve("gpus");
    return Files.exists(file) ? parse(Files.readAllBytes(file), 1) : Optional.empty();
  }

  static Optional<GpuSamples> parse(byte[] bytes, int attempt) {
    return GpuSamples.parse(new FileChunk(bytes.length, 0, bytes), attempt);
  }

  long calls(String query) throws IOException {
    Path calls = bin.resolve("calls");
    return Files.exists(calls)
        ? Files.readAllLines(calls).stream().filter(query::equals).count()
        : 0;
  }

  /** Lets the command end, and waits for the wrapper. */
  void finish() throws IOException {
    Files.writeString(run.resolve("finish"), "");
    SOON.until(() -> wrapper.filter(Process::isAlive).isEmpty());
  }
}
