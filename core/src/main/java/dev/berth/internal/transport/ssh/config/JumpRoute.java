package dev.berth.internal.transport.ssh.config;

import dev.berth.ClusterException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A host, and the jump hosts before it.
 *
 * @param via the route to the last jump host
 */
public record JumpRoute(HostConfig host, @Nullable JumpRoute via) {
  private static final int MOST_JUMPS = 10;

  /** Reads ssh_config for every hop: by asking {@code ssh} if there is one, else by parsing it. */
  public static JumpRoute to(SshTarget target, @Nullable Path ssh) {
    if (target.configFile() != null && !Files.isReadable(target.configFile())) {
      throw new ClusterException(
          "Cannot read " + target.configFile() + ", which the profile names as its sshConfig.");
    }
    return to(target, ssh, 0);
  }

  private static JumpRoute to(SshTarget target, @Nullable Path ssh, int jumps) {
    if (jumps > MOST_JUMPS) {
      throw new ClusterException(
          "ProxyJump goes in a circle at %1$s. Exempt the jump host in ssh_config: Host * !%1$s"
              .formatted(target.alias()));
    }
    HostConfig host = ssh == null ? ConfigParser.resolve(target) : ask(ssh, target);
    Optional<SshTarget> jump;
    try {
      jump = host.value("proxyjump").map(host::expand).map(target::lastJump);
    } catch (IllegalArgumentException e) {
      throw new ClusterException("Cannot use the ProxyJump of " + host + ": " + e.getMessage(), e);
    }
    return new JumpRoute(host, jump.map(next -> to(next, ssh, jumps + 1)).orElse(null));
  }

  private static HostConfig ask(Path ssh, SshTarget target) {
    List<String> command = new ArrayList<>(List.of(ssh.toString(), "-G", "-T"));
    command.addAll(target.options());
    if (target.jumps() != null) {
      command.addAll(List.of("-J", target.jumps()));
    }
    command.addAll(List.of("--", target.alias()));
    LocalProcess answer;
    try {
      answer = LocalProcess.run(command);
    } catch (IOException e) {
      throw new ClusterException("Cannot read ssh_config with ssh -G: " + e.getMessage(), e);
    }
    if (!answer.succeeded() && DnsErrors.isUnknownName(answer.output())) {
      // CanonicalizeHostname looks the name up, which fails while the network is down.
      throw DnsErrors.unknownHost(
          new HostConfig(target, Map.of()), new IOException(answer.output()));
    }
    if (!answer.succeeded()) {
      throw new ClusterException(
          "ssh refuses its configuration for " + target.alias() + ": " + answer.output().strip());
    }
    Map<String, List<String>> options = new HashMap<>();
    for (String line : answer.output().lines().toList()) {
      String[] parts = line.split(" ", 2);
      if (parts.length == 2) {
        options.computeIfAbsent(parts[0], unused -> new ArrayList<>()).add(parts[1]);
      }
    }
    return new HostConfig(target, options);
  }

  /** Returns the hop that a message of ssh's is about, or else the last one. */
  public HostConfig hopNamedIn(String message) {
    return hops()
        .filter(hop -> mentions(message, hop.hostName()) || mentions(message, hop.keyName()))
        .reduce((earlier, later) -> later)
        .orElse(host);
  }

  private static boolean mentions(String message, String name) {
    return Pattern.compile("(?<![\\w./-])" + Pattern.quote(name) + "(?!\\.?[\\w-])")
        .matcher(message)
        .find();
  }

  public Stream<HostConfig> hops() {
    return via == null ? Stream.of(host) : Stream.concat(via.hops(), Stream.of(host));
  }
}
