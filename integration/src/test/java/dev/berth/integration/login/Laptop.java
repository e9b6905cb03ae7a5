package dev.berth.integration.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ConnectionException;
import dev.berth.Profile;
import dev.berth.Prompt;
import dev.berth.Prompter;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.Transport;
import dev.berth.internal.transport.ssh.SshTransports;
import dev.berth.testkit.Login;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.function.Executable;

/**
 * The user's side of a login: a folder with ssh_config and keys, and the answers they will give.
 */
final class Laptop implements Prompter {
  final List<Prompt> prompts = new CopyOnWriteArrayList<>();
  final List<String> shown = new CopyOnWriteArrayList<>();

  private final Path folder;
  private final Queue<String> answers = new ConcurrentLinkedQueue<>();
  private int configs;

  Laptop(Path folder) {
    this.folder = folder;
  }

  void willAnswer(String... next) {
    answers.addAll(List.of(next));
  }

  @Override
  public String answer(Prompt prompt) {
    prompts.add(prompt);
    return answers.poll();
  }

  @Override
  public void show(String host, String words) {
    shown.add(words);
  }

  List<Prompt.Kind> asked() {
    return prompts.stream().map(Prompt::kind).toList();
  }

  /** Returns a profile whose ssh_config has the given lines, and then what the login needs. */
  Profile profile(String client, Login login, String... lines) throws IOException {
    String own = String.join("\n", lines).replace("@/", folder + "/");
    String text =
        """
        Host cluster
        %s
        Host cluster
          HostName 127.0.0.1
          Port %s
          User %s
          IdentityFile %s
        Host *
          UserKnownHostsFile %s
          GlobalKnownHostsFile /dev/null
          IdentityAgent none
        """
            .formatted(
                own,
                login.port(),
                login.user(),
                own.split("\nHost ", 2)[0].contains("IdentityFile") ? "none" : login.identityFile(),
                login.knownHosts());
    Path file = Files.writeString(folder.resolve("config" + configs++), text);
    return Profile.ssh(Login.ALIAS).sshConfig(file).with("transport", client);
  }

  /** Returns the block of ssh_config for the jump host {@code gate}. */
  static String gate(Login login) {
    return "Host gate\nHostName 127.0.0.1\nPort %s\nUser %s\nIdentityFile %s"
        .formatted(login.port(), login.user(), login.identityFile());
  }

  /** Like {@link #profile}. In the lines, {@code @/} stands for this laptop's folder. */
  Transport transport(String client, Login login, String... lines) throws IOException {
    return transport(profile(client, login, lines));
  }

  Transport transport(Profile profile) {
    return SshTransports.create(profile, Login.ALIAS, this);
  }

  /** Runs a bash line in the folder, and returns what it prints. */
  String sh(String line) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder("bash", "-ec", line)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    assertEquals(0, process.waitFor(), line + "\n" + output);
    return output;
  }

  static String run(Connection connection, String line) throws IOException {
    try (Channel channel = connection.exec("bash")) {
      channel.output().write((line + "\n").getBytes(UTF_8));
      channel.output().close();
      return new String(channel.input().readAllBytes(), UTF_8).strip();
    }
  }

  static void assertLogsIn(Login expected, Transport transport, boolean mayPrompt)
      throws IOException {
    try (Connection connection = transport.connect(mayPrompt)) {
      assertEquals(expected.user(), run(connection, "id -un"));
    }
  }

  static void assertFails(ConnectionException.Kind kind, Transport transport, String... words) {
    assertFails(kind, () -> transport.connect(true).close(), words);
  }

  static void assertFails(ConnectionException.Kind kind, Executable login, String... words) {
    ConnectionException failure = assertThrows(ConnectionException.class, login);
    assertEquals(kind, failure.kind(), failure.getMessage());
    for (String word : words) {
      assertTrue(
          failure.getMessage().contains(word), word + " is missing from: " + failure.getMessage());
    }
  }
}
