package dev.berth.internal.transport.ssh.auth;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AccountClosedTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "Welcome\r\nYour account has expired; please contact your system administrator.\r\n",
        "The account is locked due to 3 failed logins.",
        "WARNING: Your password has expired.",
        "Account is disabled\r\nConnection closed"
      })
  void recognisesARefusal(String words) {
    assertTrue(ServerMessages.reportClosedAccount(words));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "If your password has expired, visit the portal.",
        "Call us if\nyour account is locked.",
        "Your password has expired? Visit the portal.",
        "Your account is locked after five wrong passwords."
      })
  void passesOverAdvice(String words) {
    assertFalse(ServerMessages.reportClosedAccount(words));
  }
}
