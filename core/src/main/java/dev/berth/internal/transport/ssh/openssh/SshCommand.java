package dev.berth.internal.transport.ssh.openssh;

import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.JumpRoute;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Sh;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Writes the command lines of the system's ssh for one route. */
public record SshCommand(Path ssh, JumpRoute route) {
  static final String SCRIPTS = "transport/ssh/openssh/";

  /** Options that suit the user's terminal and would break a session without one. */
  private static final Map<String, String> TERMINAL_OPTIONS_OFF =
      new TreeMap<>(
          Map.of(
              "remotecommand", "none",
              "sessiontype", "default",
              "stdinnull", "no",
              "forkafterauthentication", "no",
              "permitlocalcommand", "no",
              "clearallforwardings", "yes"));

  /**
   * Logs in and serves sessions on the socket.
   *
   * @param hopScript hop.sh, which starts each hop's ssh
   * @param persists whether to go into the background for as long as the user's ControlPersist says
   */
  List<String> master(Path socket, Path hopScript, boolean persists, LoginPrompts prompts) {
    List<String> options = new ArrayList<>(List.of("-N", "-S", literal(socket.toString())));
    // Only "auto" clears away a socket that a dead master has left.
    options.addAll(List.of("-o", "ControlMaster=auto"));
    options.addAll(persists ? List.of("-f") : List.of("-o", "ControlPersist=no"));
    options.addAll(terminalOptionsOff());
    return login(route, hopScript, options, prompts);
  }

  /**
   * Runs a command through a master. ProxyCommand=false keeps ssh from logging in again if the
   * master refuses.
   */
  List<String> session(Path socket, String command) {
    List<String> words = new ArrayList<>(List.of(ssh.toString(), "-T", "-x"));
    words.addAll(List.of("-S", literal(socket.toString())));
    words.addAll(List.of("-o", "ControlMaster=no", "-o", "ProxyCommand=false"));
    words.addAll(terminalOptionsOff());
    words.addAll(route.host().target().options());
    words.addAll(List.of("--", route.host().target().alias(), command));
    return words;
  }

  /**
   * An older ssh refuses an option that it does not know, and {@code ssh -G} shows which it does.
   */
  private List<String> terminalOptionsOff() {
    List<String> options = new ArrayList<>();
    TERMINAL_OPTIONS_OFF.forEach(
        (keyword, value) -> {
          if (!route.host().all(keyword).isEmpty()) {
            options.addAll(List.of("-o", keyword + "=" + value));
          }
        });
    return options;
  }

  private List<String> login(
      JumpRoute hop, Path hopScript, List<String> options, LoginPrompts prompts) {
    HostConfig host = hop.host();
    String number = Long.toString(hop.hops().count() - 1);
    List<String> words =
        new ArrayList<>(List.of("sh", hopScript.toString(), number, ssh.toString()));
    words.addAll(options);
    words.addAll(List.of("-o", "LogLevel=VERBOSE"));
    if (!host.setsKeepAlive()) {
      // During a login, ssh times out after interval times count, and a 2FA push can take minutes.
      words.addAll(List.of("-o", "ServerAliveInterval=30", "-o", "ServerAliveCountMax=10"));
    }
    boolean proxied = hop.via() != null || host.value("proxycommand").isPresent();
    if (!proxied || !prompts.mayPrompt()) {
      // Behind a proxy, the timeout would include the time spent at the proxy's prompts.
      words.addAll(List.of("-o", "ConnectTimeout=" + host.connectSeconds()));
    }
    if (!prompts.mayStartInteractive(host)) {
      words.addAll(
          List.of("-o", "KbdInteractiveAuthentication=no", "-o", "PasswordAuthentication=no"));
    }
    if (hop.via() != null) {
      // ProxyJump would not hand the options above on to the jump host.
      List<String> forward = List.of("-W", "[" + host.hostName() + "]:" + host.port());
      String proxy = Sh.join(login(hop.via(), hopScript, forward, prompts));
      words.addAll(List.of("-o", "ProxyCommand=" + literal(proxy)));
    }
    words.addAll(host.target().options());
    words.addAll(List.of("--", host.target().alias()));
    return words;
  }

  /** Prepares a script that runs ssh on this machine, with its comments out of the process list. */
  static ProcessBuilder bash(String script, List<String> arguments) {
    String code = Scripts.code(SCRIPTS + script);
    ProcessBuilder builder = new ProcessBuilder("bash", "--norc", "-c", code, "berth-" + script);
    builder.command().addAll(arguments);
    builder.environment().remove("BASH_ENV");
    return builder;
  }

  private static String literal(String text) {
    return text.replace("%", "%%");
  }
}
