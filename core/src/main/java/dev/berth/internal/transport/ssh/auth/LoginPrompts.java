package dev.berth.internal.transport.ssh.auth;

import static dev.berth.ConnectionException.Kind.AUTHENTICATION;
import static dev.berth.ConnectionException.Kind.HOST_KEY;

import dev.berth.ConnectionException;
import dev.berth.Prompt;
import dev.berth.Prompt.Kind;
import dev.berth.Prompter;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.JumpRoute;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Answers one login's prompts, with a remembered secret or, if allowed, by asking the user. */
public final class LoginPrompts {
  // Narrow on purpose: "One-time password" and "Password + OTP" must never be replayed.
  private static final Pattern PASSWORD =
      Pattern.compile(
          "(?i)(enter )?(your |\\S+'s )?((ldap|unix|kerberos|account|login) )?password( for \\S+)?:?");
  // A server may send a 2FA push after the password and say nothing. Only the delay shows it.
  private static final Duration HUMAN_DELAY = Duration.ofSeconds(4);

  private final Prompter prompter;
  private final LoginSecrets secrets;
  private final boolean mayPrompt;
  private final Map<String, String> given = new HashMap<>();
  private final Set<List<String>> triedAnswers = new HashSet<>();
  private boolean secondFactor;
  private Optional<Long> passwordSentAt = Optional.empty();
  private int questions;
  private boolean asked;

  public LoginPrompts(Prompter prompter, LoginSecrets secrets, boolean mayPrompt) {
    this.prompter = prompter;
    this.secrets = secrets;
    this.mayPrompt = mayPrompt;
  }

  public static Kind kindOf(String serverQuestion) {
    return PASSWORD.matcher(serverQuestion.strip()).matches() ? Kind.PASSWORD : Kind.CHALLENGE;
  }

  public boolean mayPrompt() {
    return mayPrompt;
  }

  /** Tells whether to start a method that may ask the user or send a push. */
  public boolean mayStartInteractive(HostConfig host) {
    return mayPrompt || secrets.passwordSuffices(host);
  }

  /** A ProxyCommand may log in by itself, and Berth cannot stop it from sending a 2FA push. */
  public void refuseUnattendedProxy(JumpRoute route) {
    if (!mayPrompt
        && secrets.hadSecondFactor()
        && route.hops().anyMatch(hop -> hop.value("proxycommand").isPresent())) {
      throw LoginErrors.needsUser(route.host().hostName());
    }
  }

  /** Returns how many questions have been answered, from memory too. */
  public int questions() {
    return questions;
  }

  /** Tells whether this login may have prompted the user or sent a 2FA push. */
  public boolean mayHaveInvolvedUser() {
    return secondFactor || asked || (questions > 0 && secrets.hadSecondFactor());
  }

  /** Shows the message of a server that now waits. One with a URL counts as a prompt. */
  void show(HostConfig host, String message, boolean hasLink) {
    asked |= hasLink;
    try {
      prompter.show(host.hostName(), message);
    } catch (RuntimeException e) {
      String says = "The login to " + host.hostName() + " says \"" + message + "\". ";
      throw ConnectionException.of(AUTHENTICATION, says + LoginErrors.describe(e), e);
    }
  }

  public void noteSecondFactor() {
    secondFactor = true;
  }

  /** Answers a question of the server's. */
  public String answer(HostConfig host, Prompt prompt) {
    if (prompt.kind() == Kind.PASSWORD) {
      String password = reusableAnswer(LoginSecrets.account(host), prompt);
      passwordSentAt = Optional.of(System.nanoTime());
      return password;
    }
    noteSecondFactor();
    questions++;
    return ask(prompt.host() + prompt.text(), prompt);
  }

  public String passphrase(String host, String keyFile) {
    String text = "Enter passphrase for key '" + keyFile + "': ";
    return reusableAnswer(LoginSecrets.key(keyFile), Prompt.of(Kind.PASSPHRASE, host, text));
  }

  /** Tells whether {@link #passphrase} has something to try. */
  public boolean canUnlock(String keyFile) {
    String key = LoginSecrets.key(keyFile);
    return mayPrompt || (!given.containsKey(key) && secrets.recall(key).isPresent());
  }

  /** Keeps a passphrase that has opened its key, and lets the next hop use it. */
  public void unlocked(String keyFile) {
    String key = LoginSecrets.key(keyFile);
    Optional.ofNullable(given.remove(key)).ifPresent(right -> secrets.keep(key, right));
  }

  /** Throws unless the user trusts the key, whose fingerprint is in the description. */
  public void confirmHostKey(String host, String description) {
    if (secrets.recall(description).isPresent()) {
      return;
    }
    Prompt prompt =
        Prompt.of(Kind.HOST_KEY, host, description + "\nTrust it (yes/no/[fingerprint])? ");
    String answer = ask(description, prompt).strip();
    boolean isFingerprint = answer.matches("SHA256:\\S{43}") && description.contains(answer);
    if (!answer.equalsIgnoreCase("yes") && !isFingerprint) {
      throw LoginErrors.hostKey(
          description + " It was not accepted. Compare it with the site's, and answer yes.");
    }
    secrets.keep(description, "yes");
  }

  /** Keeps the answers of a login that has succeeded. */
  public void succeeded() {
    noteWaitAfterPassword();
    given.forEach(secrets::keep);
    secrets.hadSecondFactor(secondFactor);
  }

  /**
   * Drops a kept password that may be why the login failed, so that retries do not lock the
   * account.
   */
  public void refused(HostConfig host) {
    if (given.containsKey(LoginSecrets.account(host))) {
      secrets.forget(LoginSecrets.account(host));
    }
  }

  private void noteWaitAfterPassword() {
    passwordSentAt.ifPresent(at -> secondFactor |= System.nanoTime() - at > HUMAN_DELAY.toNanos());
    passwordSentAt = Optional.empty();
  }

  /** To be asked the same thing twice in one login means that the first answer was wrong. */
  private String reusableAnswer(String subject, Prompt prompt) {
    if (given.containsKey(subject)) {
      secrets.forget(subject);
      passwordSentAt = Optional.empty();
    }
    noteWaitAfterPassword();
    questions++;
    String answer = secrets.recall(subject).orElseGet(() -> ask(subject, prompt));
    given.put(subject, answer);
    return answer;
  }

  private String ask(String subject, Prompt prompt) {
    if (!mayPrompt) {
      secrets.hadSecondFactor(secrets.hadSecondFactor() || secondFactor);
      throw LoginErrors.needsUser(prompt.host());
    }
    ConnectionException.Kind kind = prompt.kind() == Kind.HOST_KEY ? HOST_KEY : AUTHENTICATION;
    String asks = "The login to " + prompt.host() + " asks \"" + prompt.text().strip() + "\". ";
    asked = true;
    String answer;
    try {
      answer = prompter.answer(prompt);
    } catch (RuntimeException e) {
      throw ConnectionException.of(kind, asks + LoginErrors.describe(e), e);
    }
    if (answer == null) {
      throw ConnectionException.of(kind, asks + "The prompter gave no answer.", null);
    }
    // A prompter in code repeats its wrong answer, which could lock the account.
    boolean repeated = !answer.isEmpty() && !triedAnswers.add(List.of(subject, answer));
    if (repeated && !prompter.equals(Prompter.terminal())) {
      throw ConnectionException.of(kind, asks + "The prompter's answer was refused.", null);
    }
    return answer;
  }
}
