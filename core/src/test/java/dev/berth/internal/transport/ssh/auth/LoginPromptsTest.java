package dev.berth.internal.transport.ssh.auth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ConnectionException;
import dev.berth.Prompt;
import dev.berth.Prompt.Kind;
import dev.berth.Prompter;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.SshTarget;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoginPromptsTest {
  private static final HostConfig HOST = new HostConfig(SshTarget.parse("lab"), Map.of());
  private static final Prompt PASSWORD = Prompt.of(Kind.PASSWORD, "lab", "Password: ");
  private static final Prompt CODE = Prompt.of(Kind.CHALLENGE, "lab", "Code: ");

  private final LoginSecrets secrets = new LoginSecrets();
  private final AtomicInteger asked = new AtomicInteger();
  private final Prompter counting = prompt -> "answer " + asked.incrementAndGet();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Password: ",
        "me@lab's password:",
        "Password for me@LAB.TEST: ",
        "LDAP Password:"
      })
  void recognisesAPassword(String text) {
    assertEquals(Kind.PASSWORD, LoginPrompts.kindOf(text));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "One-time password (OATH) for `me':",
        "Password + OTP:",
        "Passcode or option (1-2):",
        "New password:"
      })
  void takesAnythingElseForAChallenge(String text) {
    assertEquals(Kind.CHALLENGE, LoginPrompts.kindOf(text));
  }

  @Test
  void keepsAPasswordOnlyOnceItHasWorked() {
    prompts(true).answer(HOST, PASSWORD);
    assertFalse(prompts(false).mayStartInteractive(HOST));

    logIn(PASSWORD);
    assertTrue(prompts(false).mayStartInteractive(HOST));
    assertEquals("answer 2", prompts(false).answer(HOST, PASSWORD));
  }

  @Test
  void sendsNoPasswordUnattendedWhereASecondFactorFollows() {
    logIn(PASSWORD, CODE);
    assertFalse(prompts(false).mayStartInteractive(HOST));

    LoginPrompts attended = prompts(true);
    assertEquals("answer 1", attended.answer(HOST, PASSWORD));
    assertEquals("answer 3", attended.answer(HOST, CODE));
  }

  @Test
  void triesAStalePasswordOnce() {
    logIn(PASSWORD);
    LoginPrompts unattended = prompts(false);
    unattended.answer(HOST, PASSWORD);
    assertThrows(ConnectionException.class, () -> unattended.answer(HOST, PASSWORD));
    assertFalse(prompts(false).mayStartInteractive(HOST));
  }

  @Test
  void givesAnotherHostNothingThatItKept() {
    logIn(PASSWORD);
    assertFalse(
        prompts(false).mayStartInteractive(new HostConfig(SshTarget.parse("gate"), Map.of())));
  }

  @Test
  void givesNoPasswordToAQuestionThatNamesItsAccountAsAKey() {
    logIn(PASSWORD);
    assertEquals("answer 2", prompts(true).passphrase("gate", LoginSecrets.account(HOST)));
  }

  @Test
  void passesOnWhatThePrompterThrows() {
    RuntimeException thrown = new IllegalStateException("The dialog was closed.");
    Prompter failing =
        prompt -> {
          throw thrown;
        };
    LoginPrompts prompts = new LoginPrompts(failing, secrets, true);
    assertSame(
        thrown,
        assertThrows(ConnectionException.class, () -> prompts.answer(HOST, CODE)).getCause());
  }

  private void logIn(Prompt... questions) {
    LoginPrompts prompts = prompts(true);
    for (Prompt prompt : questions) {
      prompts.answer(HOST, prompt);
    }
    prompts.succeeded();
  }

  private LoginPrompts prompts(boolean mayPrompt) {
    return new LoginPrompts(counting, secrets, mayPrompt);
  }
}
