package dev.berth.internal.transport.ssh.config;

import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import java.util.stream.Stream;

/** The error for a host name that does not resolve. */
public final class DnsErrors {
  private DnsErrors() {}

  /** Recognises the resolver's message, which ssh and jump hosts pass on only as text. */
  public static boolean isUnknownName(String message) {
    return Stream.of("Could not resolve", "not known", "name resolution", "No address associated")
        .anyMatch(message::contains);
  }

  public static ConnectionException unknownHost(HostConfig host, Throwable cause) {
    return ConnectionException.of(
        Kind.UNKNOWN_HOST,
        "The name %s is unknown. Check its spelling, your ssh_config and your network."
            .formatted(host.hostName()),
        cause);
  }
}
