package dev.berth.internal.transport.ssh.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The outcome of a short program on this machine. The output holds both streams. */
public record LocalProcess(int exitCode, String output) {
  public boolean succeeded() {
    return exitCode == 0;
  }

  static LocalProcess run(List<String> command) throws IOException {
    return run(command, 60);
  }

  /** Runs a program, and fails if it takes longer than the limit. */
  public static LocalProcess run(List<String> command, long seconds) throws IOException {
    // A pipe would be held open by whatever the program leaves in the background.
    Path output = Files.createTempFile("berth-ssh", ".out");
    try {
      Process process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
      try {
        process.getOutputStream().close();
        if (!process.waitFor(seconds, SECONDS)) {
          throw new IOException(command.get(0) + " did not finish in " + seconds + " s");
        }
        return new LocalProcess(process.exitValue(), new String(Files.readAllBytes(output), UTF_8));
      } catch (InterruptedException e) {
        throw Waits.interrupted(e);
      } finally {
        process.destroy();
      }
    } finally {
      if (!output.toFile().delete()) {
        output.toFile().deleteOnExit();
      }
    }
  }
}
