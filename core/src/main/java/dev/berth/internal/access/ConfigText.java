package dev.berth.internal.access;

import dev.berth.ClusterException;
import dev.berth.internal.tunnel.PortListener;
import dev.berth.internal.util.LocalPaths;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Writes the lines of ssh_config. */
final class ConfigText {
  static final String HEADER = "# Berth writes this file anew whenever a host opens or closes.\n";

  /** Versions of ssh disagree on how to escape these, or have no way to. */
  private static final Pattern UNWRITABLE = Pattern.compile("[\\p{Cntrl}\"\\\\%*?\\[]|\\$\\{");

  private ConfigText() {}

  /** The settings after the keys hold off what a user's {@code Host *} further down may set. */
  static String openHost(String name, int port, String user, Path key, Path knownHosts) {
    return """
        Host %1$s
          HostName %2$s
          Port %3$s
          User "%4$s"
          IdentityFile %5$s
          UserKnownHostsFile %6$s
          GlobalKnownHostsFile none
          HostKeyAlias %1$s
          HostKeyAlgorithms ecdsa-sha2-nistp256
          StrictHostKeyChecking yes
          CheckHostIP no
          UpdateHostKeys no
          PreferredAuthentications publickey
          PubkeyAuthentication yes
          IdentitiesOnly yes
          IdentityAgent none
          ForwardAgent no
          ForwardX11 no
          ProxyCommand none
          ControlPath none
        """
        .formatted(name, PortListener.ADDRESS, port, user, quote(key), quote(knownHosts));
  }

  /** Without an entry, ssh would look the name up in DNS, where it may be somebody else's. */
  static String closedHost(String name) {
    return """
        Host %s
          HostName closed-until-you-call-ssh-in-berth.invalid
          ProxyCommand none
          ControlPath none
        """
        .formatted(name);
  }

  /** Windows' own ssh and Git Bash's read a drive letter differently here, and agree on ~. */
  static String include(Path file, Path home, boolean windows) {
    return windows && file.startsWith(home)
        ? "Include \"~/" + LocalPaths.text(home.relativize(file)) + "\""
        : "Include " + quote(file);
  }

  static String quote(Path path) {
    String text = LocalPaths.text(path);
    if (UNWRITABLE.matcher(text).find()) {
      throw new ClusterException(
          "An ssh config cannot name %s, since it holds one of \" \\ %% * ? [ ${ or a control character. Set BERTH_CONFIG_DIR to a folder with a plainer path."
              .formatted(path));
    }
    return '"' + text + '"';
  }
}
