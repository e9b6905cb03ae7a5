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

/** What the system's ssh prints during a login. Its words are never translated. */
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

  /** Returns what has come since the last call, such as a server's banner or instruction. */
  String news() {
    if (file.toFile().length() == size) {
      return "";
    }
    size = file.toFile().length();
    String text = text();
    String news = text.substring(Math.min(shown, text.length()));
    shown = text.length();
    return withoutRoutine(news);
  }

  boolean showsPartialSuccess() {
    return text().contains("with partial success");
  }

  /** Says why the login failed. */
  ConnectionException failure(JumpRoute route, LoginPrompts dialogue, ServerMessages serverWords) {
    String words = withoutRoutine(text()).replaceAll("(?m)^@ +| +@$", "").replaceAll("\\s+", " ");
    String says = "ssh says: " + words;
    HostConfig host = route.hopNamedIn(words);
    if (words.contains("Host key verification failed")) {
      String fault =
          words.contains("REVOKED")
              ? "is revoked"
              : words.contains("CHANGED") ? "has changed" : "is unknown";
      return LoginErrors.hostKey("The host key of " + host + " " + fault + ". " + says);
    }
    if (words.contains("Permission denied (") || words.contains("authentication failures")) {
      dialogue.refused(host);
      return !dialogue.mayPrompt() && OFFERS_A_PROMPT.matcher(words).find()
          ? LoginErrors.needsUser(host.hostName())
          : LoginErrors.refused(host, tried(host, dialogue), says);
    }
    if (DnsErrors.isUnknownName(words)) {
      return DnsErrors.unknownHost(host, new IOException(says));
    }
    if (!NETWORK_FAULT.matcher(words).find() && ServerMessages.sayAccountIsClosed(sinceLastHop())) {
      return LoginErrors.accountClosed(host, serverWords);
    }
    return dialogue.mayHaveTroubledUser() && route.via() == null
        ? LoginErrors.hungUp(host, says)
        : LoginErrors.unreachable(host, says, null);
  }

  /** A jump host that has let the user in has refused nothing, whatever its banner says. */
  private String sinceLastHop() {
    String text = text();
    return text.substring(Math.max(0, text.lastIndexOf("Authenticated to ")));
  }

  private static List<String> tried(HostConfig host, LoginPrompts dialogue) {
    List<String> tried = new ArrayList<>();
    Identity.all(host, dialogue).forEach(identity -> tried.add(identity.name()));
    if (dialogue.questions() > 0) {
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
