package dev.berth.internal.transport.ssh.openssh;

import dev.berth.ConnectionException;
import dev.berth.internal.transport.ssh.auth.Identity;
import dev.berth.internal.transport.ssh.auth.LoginErrors;
import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.auth.ServerMessages;
import dev.berth.internal.transport.ssh.config.DnsErrors;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.JumpRoute;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What the system's ssh prints during a login. Its messages are in English in every locale. */
final class SshLog {
  private static final Pattern ROUTINE =
      Pattern.compile(
          "(Warning: Permanently added|Authenticated |Transferred: |Bytes per second|@@).*");
  private static final Pattern OFFERS_A_PROMPT =
      Pattern.compile("Permission denied \\([^)]*(password|keyboard-interactive)");
  private static final Pattern NETWORK_FAULT =
      Pattern.compile(
          "open failed: |connect to host |Connection reset|(Connection|Operation) timed out"
              + "|port \\d+ timed out|Timeout, server |Broken pipe");

  private final Path file;
  private int shown;
  private long size;

  SshLog(Path file) {
    this.file = file;
  }

  /** Returns the output since the last call, such as a server's banner or instruction. */
  String newOutput() {
    if (file.toFile().length() == size) {
      return "";
    }
    size = file.toFile().length();
    String text = text();
    String newOutput = text.substring(Math.min(shown, text.length()));
    shown = text.length();
    return withoutRoutine(newOutput);
  }

  boolean showsPartialSuccess() {
    return text().contains("with partial success");
  }

  /** Says why the login failed. */
  ConnectionException failure(
      JumpRoute route, LoginPrompts prompts, ServerMessages serverMessages) {
    String output = withoutRoutine(text()).replaceAll("(?m)^@ +| +@$", "").replaceAll("\\s+", " ");
    String says = "ssh says: " + output;
    HostConfig host = route.hopNamedIn(output);
    if (output.contains("Host key verification failed")) {
      String fault =
          output.contains("REVOKED")
              ? "is revoked"
              : output.contains("CHANGED") ? "has changed" : "is unknown";
      return LoginErrors.hostKey("The host key of " + host + " " + fault + ". " + says);
    }
    if (output.contains("Permission denied (") || output.contains("authentication failures")) {
      prompts.refused(host);
      return !prompts.mayPrompt() && OFFERS_A_PROMPT.matcher(output).find()
          ? LoginErrors.needsUser(host.hostName())
          : LoginErrors.refused(host, tried(host, prompts), says);
    }
    if (DnsErrors.isUnknownName(output)) {
      return DnsErrors.unknownHost(host, new IOException(says));
    }
    if (!NETWORK_FAULT.matcher(output).find()
        && ServerMessages.reportClosedAccount(sinceLastHop())) {
      return LoginErrors.accountClosed(host, serverMessages);
    }
    return prompts.mayHaveInvolvedUser() && route.via() == null
        ? LoginErrors.hungUp(host, says)
        : LoginErrors.unreachable(host, says, null);
  }

  /** Skips the banners of jump hosts that accepted the login, so that none is read as a refusal. */
  private String sinceLastHop() {
    String text = text();
    return text.substring(Math.max(0, text.lastIndexOf("Authenticated to ")));
  }

  private static List<String> tried(HostConfig host, LoginPrompts prompts) {
    List<String> tried = new ArrayList<>();
    Identity.all(host, prompts).forEach(identity -> tried.add(identity.name()));
    if (prompts.questions() > 0) {
      tried.add("the prompter's answers");
    }
    return tried;
  }

  private static String withoutRoutine(String text) {
    return text.lines()
        .filter(ROUTINE.asMatchPredicate().negate())
        .collect(Collectors.joining("\n"))
        .strip();
  }

  private String text() {
    try {
      return LocalMachine.readText(file);
    } catch (IOException e) {
      return e.toString();
    }
  }
}
