package dev.berth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.exception.NotFoundException;
import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.Ports;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.jspecify.annotations.Nullable;
import org.testcontainers.images.builder.Transferable;

/**
 * The test cluster's Slurm on a kernel of its own, which QEMU emulates in one container. It has
 * what containers lack: {@code /home} on NFS with a cache for each host, cgroup v2, and a private
 * {@code /tmp} for each job.
 *
 * <p>{@link Login#exec} runs on the file server, so a test can look at files without changing what
 * any host has cached. This class is here, among the tests, for the testkit's private parts.
 */
public final class StrictCluster {
  private static final String IMAGE = "berth-testkit-strict:" + TestkitSettings.suite();
  private static final ExposedPort SSH = ExposedPort.tcp(ClusterContainers.SSH_PORT);
  private static final Duration LONGEST_BOOT = Duration.ofMinutes(10);

  private static @Nullable StrictCluster shared;
  private static @Nullable String failure;

  private final String name;
  private final String container;
  private final Login login;

  private StrictCluster() {
    Optional<String> kept = TestkitSettings.keptCluster();
    String given = kept.orElseGet(() -> UUID.randomUUID().toString().substring(0, 8));
    name = given + "-strict";
    container = "berth-" + name;
    Path folder = Path.of(System.getProperty("java.io.tmpdir"), "berth-strict-" + given);
    String image = buildImage();
    ClusterContainers.removeAbandoned();
    if (kept.isEmpty()) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(folder)));
    }
    if (!runs(image)) {
      start(kept.isPresent() ? ClusterOwner.NOBODY : ClusterOwner.thisJvm());
    }
    awaitBoot();
    SshFiles sshFiles = new SshFiles(folder, this::inContainer);
    Ports.Binding[] bindings = inspect().getNetworkSettings().getPorts().getBindings().get(SSH);
    int port = Integer.parseInt(Objects.requireNonNull(bindings)[0].getHostPortSpec());
    login =
        new Login(
            new Login.Host(
                ClusterContainers.LOGIN, sshFiles, false, (user, line) -> call("as", user, line)),
            port,
            "plain");
    sshFiles.config("ssh_config", port, login.user());
  }

  /** Returns this JVM's guest. {@code BERTH_KEEP_CLUSTER} leaves it running for the next. */
  public static synchronized StrictCluster shared() {
    if (failure != null) {
      throw new IllegalStateException(failure);
    }
    if (shared == null) {
      try {
        shared = new StrictCluster();
      } catch (RuntimeException e) {
        failure = "The guest did not start: " + e;
        throw e;
      }
    }
    return shared;
  }

  /** Returns an account that nobody has used, with an empty home and queue. */
  public Login newUser() {
    return login.as(call("new_user").strip());
  }

  /** Runs a bash line as root on {@code login}, {@code gpu01} or {@code gpu02}. */
  public String exec(String host, String bashLine) {
    return call("on", host, "bash", "-c", bashLine);
  }

  /** Calls a function of {@code guest.sh}. */
  private String call(String... words) {
    List<String> command = new ArrayList<>(List.of("bash", "/opt/strict/emulate.sh", "guest"));
    command.addAll(List.of(words));
    return Docker.exec(container, command);
  }

  private String inContainer(String bashLine) {
    return Docker.exec(container, List.of("bash", "-c", bashLine));
  }

  /** Returns the image's id. The engine's cache repeats only the steps whose files have changed. */
  private static String buildImage() {
    ClusterImage base = new ClusterImage(TestkitSettings.suite());
    base.ensure();
    var context = new ByteArrayOutputStream();
    try (var tar = new TarArchiveOutputStream(context, UTF_8.name())) {
      for (String file : List.of("Dockerfile", "install.sh", "emulate.sh", "guest.sh")) {
        try (InputStream in = StrictCluster.class.getResourceAsStream("strict/" + file)) {
          Transferable.of(Objects.requireNonNull(in, file).readAllBytes()).transferTo(tar, file);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    ImageBuild.run(
        IMAGE, new ByteArrayInputStream(context.toByteArray()), Map.of("BASE", base.tag()));
    return Objects.requireNonNull(Docker.client().inspectImageCmd(IMAGE).exec().getId());
  }

  private boolean runs(String image) {
    try {
      return isRunning() && image.equals(inspect().getImageId());
    } catch (NotFoundException e) {
      return false;
    }
  }

  private boolean isRunning() {
    return Boolean.TRUE.equals(inspect().getState().getRunning());
  }

  private InspectContainerResponse inspect() {
    return Docker.client().inspectContainerCmd(container).exec();
  }

  private void start(String owner) {
    ClusterContainers.remove(name);
    Map<String, String> labels =
        Map.of(ClusterContainers.CLUSTER_LABEL, name, ClusterOwner.LABEL, owner);
    // A cluster is found, and removed, by its volume.
    Docker.client().createVolumeCmd().withName(container).withLabels(labels).exec();
    Docker.client().createNetworkCmd().withName(container).withLabels(labels).exec();
    Docker.client()
        .createContainerCmd(IMAGE)
        .withName(container)
        .withLabels(labels)
        .withExposedPorts(SSH)
        .withHostConfig(
            new HostConfig()
                .withNetworkMode(container)
                .withPortBindings(new Ports(SSH, Ports.Binding.bindIp(Login.ADDRESS))))
        .exec();
    Docker.client().startContainerCmd(container).exec();
  }

  private void awaitBoot() {
    try {
      Awaitility.await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofSeconds(2))
          .atMost(LONGEST_BOOT)
          .until(() -> !isRunning() || console().contains("The guest is ready."));
    } catch (ConditionTimeoutException e) {
      throw new IllegalStateException("The guest hangs. Its console shows:\n" + console(), e);
    }
    if (!isRunning()) {
      throw new IllegalStateException("The guest has stopped. Its console shows:\n" + console());
    }
  }

  private String console() {
    var command = Docker.client().logContainerCmd(container).withStdOut(true).withStdErr(true);
    try (Docker.Output output = command.exec(new Docker.Output())) {
      output.awaitCompletion();
      return output.stdout.toString(UTF_8) + output.stderr.toString(UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw Docker.interrupted(e);
    }
  }

  private void remove(Path folder) {
    ClusterContainers.remove(name);
    SshFiles.delete(folder);
  }
}
