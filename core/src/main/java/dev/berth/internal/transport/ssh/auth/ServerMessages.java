package dev.berth.internal.transport.ssh.auth;

import dev.berth.internal.terminal.TerminalPrompter;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.util.Deadline;
import java.time.Duration;
import java.util.regex.Pattern;

/**
 * What a server says during a login without asking anything: banners and instructions. They are
 * shown above the next prompt and added to an error. They are shown by themselves only if the
 * server then waits, so an ordinary banner prints nothing. Thread-safe.
 */
public final class ServerMessages {
  private static final Duration PAUSE = Duration.ofSeconds(1);
  private static final int MOST_KEPT = 8192;
  private static final Pattern LINK = Pattern.compile("https?://");
  // A whole statement at the start of a line, as banners say "If your password has expired".
  private static final Pattern ACCOUNT_CLOSED =
      Pattern.compile(
          "(?m)^(WARNING: )?((Your|The|This|User) (account|password)|Account|Password)"
              + " (has expired|is locked|is disabled)([.;!]| due to |$)");

  private final HostConfig host;
  private final LoginPrompts prompts;
  private String all = "";
  private String sinceBanner = "";
  private String sinceQuestion = "";
  private String unshown = "";
  private Deadline firstUnshown = Deadline.now();

  public ServerMessages(HostConfig host, LoginPrompts prompts) {
    this.host = host;
    this.prompts = prompts;
  }

  public synchronized void add(String text) {
    String message = TerminalPrompter.printable(text);
    if (message.isBlank()) {
      return;
    }
    if (unshown.isEmpty()) {
      firstUnshown = Deadline.now();
    }
    all = append(all, message);
    sinceBanner = append(sinceBanner, message);
    sinceQuestion = append(sinceQuestion, message);
    unshown = append(unshown, message);
  }

  private static String append(String before, String message) {
    String text = (before.isEmpty() ? "" : before + "\n") + message.stripTrailing();
    return text.substring(Math.max(0, text.length() - MOST_KEPT));
  }

  /** Returns the messages since the last prompt, to be shown above the next. */
  public synchronized String takeInstruction() {
    String instruction = sinceQuestion.strip();
    sinceQuestion = "";
    unshown = "";
    return instruction;
  }

  /** Returns an error's text, followed by all that the server has said. */
  public synchronized String after(String error) {
    return all.isEmpty() ? error : LoginErrors.sentence(error) + " It said: " + all.strip();
  }

  /** Tells whether a user is present, and the server may be waiting for them to open a URL. */
  public boolean mayWaitForBrowser() {
    return prompts.mayPrompt() && haveLink();
  }

  private synchronized boolean haveLink() {
    return LINK.matcher(sinceQuestion).find();
  }

  /** Marks the messages so far as the banner, which is no reply to a login attempt. */
  public synchronized void endBanner() {
    sinceBanner = "";
  }

  public synchronized boolean reportClosedAccount() {
    return reportClosedAccount(sinceBanner);
  }

  /** sshd disconnects an expired or locked account. Only its message tells that from an outage. */
  public static boolean reportClosedAccount(String message) {
    return ACCOUNT_CLOSED.matcher(message).find();
  }

  /**
   * Shows pending messages, and is polled while the server is silent. It throws if the server waits
   * for a URL to be opened and no user is present.
   */
  public void whileWaiting() {
    if (prompts.mayPrompt()) {
      String due = takeUnshownAfter(PAUSE);
      if (!due.isEmpty()) {
        prompts.show(host, due, haveLink());
      }
    } else if (haveLink()) {
      // Legal notices have URLs too, so first allow for a slow network.
      String due = takeUnshownAfter(Duration.ofSeconds(2L * host.connectSeconds()));
      if (!due.isEmpty()) {
        throw LoginErrors.authentication(
            after(LoginErrors.describe(LoginErrors.needsUser(host.hostName()))));
      }
    }
  }

  private synchronized String takeUnshownAfter(Duration wait) {
    if (firstUnshown.since().compareTo(wait) < 0) {
      return "";
    }
    String due = unshown;
    unshown = "";
    return due;
  }
}
