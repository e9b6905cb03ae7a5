package dev.berth.internal.transport.ssh.auth;

import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.internal.transport.ssh.config.HostConfig;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The error messages of a login, which are the same for sshj and OpenSSH. */
public final class LoginErrors {
  private LoginErrors() {}

  public static ConnectionException unreachable(
      HostConfig host, String why, @Nullable Throwable cause) {
    return ConnectionException.of(
        Kind.UNREACHABLE, "Cannot reach " + host + ": " + sentence(why), cause);
  }

  public static ConnectionException hostKey(String message) {
    return ConnectionException.of(Kind.HOST_KEY, message, null);
  }

  static ConnectionException authentication(String message) {
    return ConnectionException.of(Kind.AUTHENTICATION, message, null);
  }

  public static ConnectionException refused(
      HostConfig host, List<String> tried, String serverSays) {
    return authentication(
        ("%s refused the login of %s. Tried: %s. %s Check the user name, and that the site has your"
                + " public key; IdentityFile in ssh_config or identityFile in the profile names it.")
            .formatted(
                host,
                host.user(),
                tried.isEmpty() ? "nothing, as no key was found" : String.join(", ", tried),
                sentence(serverSays)));
  }

  public static ConnectionException hungUp(HostConfig host, String why) {
    return authentication(
        "%s hung up during the login. An answer may have been wrong or too late. %s"
            .formatted(host, sentence(why)));
  }

  public static ConnectionException needsUser(String host) {
    return authentication(
        "Logging in to " + host + " needs an answer or a second factor, and no caller is waiting.");
  }

  public static ConnectionException accountClosed(HostConfig host, ServerMessages messages) {
    return authentication(messages.after(host + " refused the account " + host.user() + "."));
  }

  public static ConnectionException withVpnHint(ConnectionException failure, String vpn) {
    String message = failure.getMessage() + " Are you on the VPN? " + sentence(vpn);
    return ConnectionException.of(failure.kind(), message, failure.getCause());
  }

  public static String describe(Throwable failure) {
    return failure.getMessage() == null ? failure.toString() : failure.getMessage();
  }

  static String sentence(String text) {
    String stripped = text.strip();
    return stripped.endsWith(".") ? stripped : stripped + ".";
  }
}
