package dev.berth.internal.transport.ssh.auth;

import dev.berth.internal.transport.ssh.config.HostConfig;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The passwords, passphrases and accepted host keys of a transport's logins, in memory only. It
 * never holds a one-time code.
 */
public final class LoginSecrets {
  private final Map<String, String> answers;
  private volatile boolean secondFactor;

  public LoginSecrets() {
    this(new ConcurrentHashMap<>());
  }

  private LoginSecrets(Map<String, String> answers) {
    this.answers = answers;
  }

  /** Shares the answers. A password is kept under its host, so it goes to no other. */
  public LoginSecrets forAnotherHost() {
    return new LoginSecrets(answers);
  }

  Optional<String> recall(String subject) {
    return Optional.ofNullable(answers.get(subject));
  }

  void keep(String subject, String answer) {
    answers.put(subject, answer);
  }

  void forget(String subject) {
    answers.remove(subject);
  }

  /** Tells whether the last login showed signs of a second factor. */
  boolean hadSecondFactor() {
    return secondFactor;
  }

  void hadSecondFactor(boolean had) {
    secondFactor = had;
  }

  /** Tells whether sending the account's password would log in with no prompt and no 2FA push. */
  boolean passwordSuffices(HostConfig host) {
    return !secondFactor && answers.containsKey(account(host));
  }

  /** The file name may come from a prompt, so the prefix keeps it from matching an account. */
  static String key(String keyFile) {
    return "the passphrase of " + keyFile;
  }

  static String account(HostConfig host) {
    return host.user() + "@" + host;
  }
}
