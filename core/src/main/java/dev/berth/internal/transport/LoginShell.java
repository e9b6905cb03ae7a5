package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.spi.Script;
import java.io.IOException;

/** Starts a bash that has read the user's login files, also where they start another shell. */
final class LoginShell {
  /** The command that this stands in for. */
  static final String COMMAND = "bash -l";

  private static final Script LOGIN = Script.read(LoginShell.class.getResourceAsStream("login.sh"));

  private LoginShell() {}

  static Channel start(Connection connection) throws IOException {
    Channel channel = connection.exec("bash");
    try {
      // Bash reads a compound command whole, and no further. login.sh looks for the last line.
      channel.output().write(("{\n" + LOGIN.text() + "exit\n}\n# unread\n").getBytes(UTF_8));
    } catch (IOException ended) {
      // The channel's reader learns of it too, and with the server's words.
    }
    return channel;
  }
}
