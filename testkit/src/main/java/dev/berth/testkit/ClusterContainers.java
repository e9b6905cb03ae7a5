package dev.berth.testkit;

import com.github.dockerjava.api.exception.DockerException;
import com.github.dockerjava.api.exception.NotFoundException;
import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.Container;
import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.Ports;
import com.github.dockerjava.api.model.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** The containers of one cluster, with their network and their shared home. */
final class ClusterContainers {
  static final String LOGIN = "login";
  static final String SECOND_SUBMIT_HOST = "submit2";
  static final List<String> NODES = List.of("gpu01", "gpu02");
  static final int SSH_PORT = 22;
  static final int FIRST_SPARE_PORT = 2201;
  static final int LAST_SPARE_PORT = 2212;

  static final String CLUSTER_LABEL = "dev.berth.testkit.cluster";
  // The fault campaign keeps thousands of run directories there.
  private static final int SMALL_MEGABYTES = Integer.getInteger("berth.smallMegabytes", 64);
  private static final String READY = "/run/testkit/ready";

  private final String cluster;
  private final String image;
  private final Map<String, String> labels;
  private final RootShells loginShells;

  ClusterContainers(String cluster, String image, String owner) {
    this.cluster = cluster;
    this.image = image;
    this.labels = Map.of(CLUSTER_LABEL, cluster, ClusterOwner.LABEL, owner);
    this.loginShells = new RootShells(container(LOGIN));
  }

  void start() {
    remove(cluster);
    Docker.client().createNetworkCmd().withName(prefix(cluster)).withLabels(labels).exec();
    Docker.client().createVolumeCmd().withName(prefix(cluster)).withLabels(labels).exec();
    Docker.client()
        .createVolumeCmd()
        .withName(smallVolume(cluster))
        .withLabels(labels)
        .withDriverOpts(
            Map.of(
                "type", "tmpfs", "device", "tmpfs", "o", "size=" + SMALL_MEGABYTES + "m,mode=1777"))
        .exec();
    // The controller stalls for minutes on a node whose name does not resolve yet.
    NODES.forEach(this::create);
    add(LOGIN);
    NODES.forEach(node -> control(node, "boot"));
    NODES.forEach(node -> control(LOGIN, "await_nodes", node));
    exec(LOGIN, "touch " + READY);
  }

  /** Tells whether an earlier start was completed with this image, and its hosts still run. */
  boolean isReady() {
    // This opens no lasting shell, because the container may be replaced next.
    List<String> findMarker = List.of("bash", "-c", "ls " + READY + " || true");
    return isRunning(LOGIN)
        && NODES.stream().allMatch(this::isRunning)
        && !Docker.exec(container(LOGIN), findMarker).isEmpty();
  }

  boolean isRunning(String host) {
    try {
      var container = Docker.client().inspectContainerCmd(container(host)).exec();
      return Boolean.TRUE.equals(container.getState().getRunning())
          && image.equals(container.getConfig().getImage());
    } catch (NotFoundException e) {
      return false;
    }
  }

  void add(String host) {
    create(host);
    control(host, "boot");
  }

  private void create(String host) {
    Ports ports = publishedPorts(host);
    HostConfig config =
        (NODES.contains(host) ? new NodeConfig() : new HostConfig())
            .withNetworkMode(prefix(cluster))
            .withBinds(
                new Bind(prefix(cluster), new Volume("/home")),
                new Bind(smallVolume(cluster), new Volume("/small")))
            .withPortBindings(ports);
    Docker.client()
        .createContainerCmd(image)
        .withName(container(host))
        .withHostName(host)
        .withLabels(labels)
        .withExposedPorts(List.copyOf(ports.getBindings().keySet()))
        .withHostConfig(config)
        .withAliases(host)
        .exec();
    Docker.client().startContainerCmd(container(host)).exec();
  }

  private static Ports publishedPorts(String host) {
    IntStream numbers =
        switch (host) {
          case LOGIN ->
              IntStream.concat(
                  IntStream.of(SSH_PORT), IntStream.rangeClosed(FIRST_SPARE_PORT, LAST_SPARE_PORT));
          case SECOND_SUBMIT_HOST -> IntStream.of(SSH_PORT);
          default -> IntStream.empty();
        };
    Ports ports = new Ports();
    numbers.forEach(port -> ports.bind(ExposedPort.tcp(port), Ports.Binding.bindIp(Login.ADDRESS)));
    return ports;
  }

  int publishedPort(String host, int port) {
    var network = Docker.client().inspectContainerCmd(container(host)).exec().getNetworkSettings();
    Ports.Binding[] bindings = network.getPorts().getBindings().get(ExposedPort.tcp(port));
    return Integer.parseInt(Objects.requireNonNull(bindings)[0].getHostPortSpec());
  }

  String exec(String host, String bashLine) {
    return run(host, List.of("bash", "-c", bashLine));
  }

  /** Runs a program as root. Only the login node keeps shells, since tests kill the other hosts. */
  String run(String host, List<String> command) {
    return host.equals(LOGIN) ? loginShells.exec(command) : Docker.exec(container(host), command);
  }

  /** Calls a function of {@code host.sh}. */
  String control(String host, String... call) {
    List<String> command = new ArrayList<>(List.of("bash", "/opt/testkit/host.sh"));
    command.addAll(List.of(call));
    return run(host, command).strip();
  }

  String container(String host) {
    if (!host.equals(LOGIN) && !host.equals(SECOND_SUBMIT_HOST) && !NODES.contains(host)) {
      throw new IllegalArgumentException(
          "The test cluster has no host \"" + host + "\". It has login, gpu01, gpu02 and submit2.");
    }
    return prefix(cluster) + "-" + host;
  }

  /** Removes the clusters of JVMs that were killed before they could. */
  static void removeAbandoned() {
    for (var volume : Docker.client().listVolumesCmd().exec().getVolumes()) {
      Map<String, String> labels = Objects.requireNonNullElse(volume.getLabels(), Map.of());
      String cluster = labels.get(CLUSTER_LABEL);
      if (cluster != null
          && ClusterOwner.isDead(labels.getOrDefault(ClusterOwner.LABEL, ClusterOwner.NOBODY))) {
        remove(cluster);
      }
    }
  }

  static void remove(String cluster) {
    var list = Docker.client().listContainersCmd().withShowAll(true);
    for (Container container : list.withLabelFilter(Map.of(CLUSTER_LABEL, cluster)).exec()) {
      unlessGone(Docker.client().removeContainerCmd(container.getId()).withForce(true)::exec);
    }
    unlessGone(Docker.client().removeNetworkCmd(prefix(cluster))::exec);
    unlessGone(Docker.client().removeVolumeCmd(prefix(cluster))::exec);
    unlessGone(Docker.client().removeVolumeCmd(smallVolume(cluster))::exec);
    SshFiles.delete(SshFiles.folder(cluster));
  }

  // Another JVM may be removing the same thing, and the engine then reports a conflict.
  private static void unlessGone(Runnable removal) {
    try {
      removal.run();
    } catch (DockerException e) {
      if (!List.of(403, 404, 409).contains(e.getHttpStatus())) {
        throw e;
      }
    }
  }

  private static String smallVolume(String cluster) {
    return prefix(cluster) + ".small";
  }

  private static String prefix(String cluster) {
    return "berth-" + cluster;
  }
}
