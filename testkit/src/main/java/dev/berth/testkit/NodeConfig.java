package dev.berth.testkit;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.Device;
import com.github.dockerjava.api.model.HostConfig;
import java.util.List;

/**
 * What a compute node's container may do, short of being privileged. slurmd needs SYS_ADMIN for
 * {@code sbatch --export}, and the rest lets ordinary users run Apptainer.
 */
final class NodeConfig extends HostConfig {
  private static final long serialVersionUID = 1;

  // These two are `--security-opt systempaths=unconfined`, for which docker-java has no setter.
  @JsonProperty("MaskedPaths")
  final String[] maskedPaths = {};

  @JsonProperty("ReadonlyPaths")
  final String[] readonlyPaths = {};

  NodeConfig() {
    withCapAdd(Capability.SYS_ADMIN);
    withDevices(new Device("rwm", "/dev/fuse", "/dev/fuse"));
    withSecurityOpts(List.of("seccomp=unconfined", "apparmor=unconfined"));
  }
}
