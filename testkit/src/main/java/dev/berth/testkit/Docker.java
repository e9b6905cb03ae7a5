package dev.berth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.async.ResultCallback;
import com.github.dockerjava.api.model.Frame;
import com.github.dockerjava.api.model.StreamType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.LoggerFactory;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.dockerclient.DockerClientProviderStrategy;

/**
 * The engine that Testcontainers finds. Its shared client pulls Ryuk first, which hangs where no
 * registry answers and only a variable can switch off, so this makes a client of its own.
 */
final class Docker {
  static final String MISSING =
      "No Docker engine answers, and the test cluster needs one. Start Docker, or set DOCKER_HOST.";

  private static final Optional<DockerClient> CLIENT = find();

  private Docker() {}

  private static Optional<DockerClient> find() {
    try {
      return Optional.of(
          DockerClientProviderStrategy.getClientForConfig(
              DockerClientFactory.instance().getTransportConfig()));
    } catch (IllegalStateException e) {
      LoggerFactory.getLogger(Docker.class).debug("Found no Docker engine", e);
      return Optional.empty();
    }
  }

  static boolean isAvailable() {
    return CLIENT.isPresent();
  }

  static DockerClient client() {
    return CLIENT.orElseThrow(() -> new IllegalStateException(MISSING));
  }

  /** Runs a program as root and returns its output, or throws with all it said if it fails. */
  static String exec(String container, List<String> command) {
    String id =
        client()
            .execCreateCmd(container)
            .withCmd(command.toArray(String[]::new))
            .withAttachStdout(true)
            .withAttachStderr(true)
            .exec()
            .getId();
    try (Output output = client().execStartCmd(id).exec(new Output())) {
      output.awaitCompletion();
      long exitCode = exitCode(id);
      if (exitCode != 0) {
        String said = output.stdout.toString(UTF_8) + output.stderr.toString(UTF_8);
        throw failure(container, command, String.valueOf(exitCode), said);
      }
      return output.stdout.toString(UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  static IllegalStateException failure(
      String container, List<String> command, String exitCode, String output) {
    return new IllegalStateException(
        "%s exited with %s on %s:\n%s"
            .formatted(String.join(" ", command), exitCode, container, output));
  }

  static IllegalStateException interrupted(InterruptedException e) {
    Thread.currentThread().interrupt();
    return new IllegalStateException("Interrupted while waiting for the test cluster", e);
  }

  // The streams can end a moment before the engine records the exit.
  private static long exitCode(String execId) throws InterruptedException {
    while (true) {
      var state = client().inspectExecCmd(execId).exec();
      if (!Boolean.TRUE.equals(state.isRunning())) {
        return Objects.requireNonNullElse(state.getExitCodeLong(), -1L);
      }
      Thread.sleep(20);
    }
  }

  static final class Output extends ResultCallback.Adapter<Frame> {
    final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    final ByteArrayOutputStream stderr = new ByteArrayOutputStream();

    @Override
    public void onNext(Frame frame) {
      (frame.getStreamType() == StreamType.STDERR ? stderr : stdout).writeBytes(frame.getPayload());
    }
  }
}
