package dev.berth.internal.transport.ssh.openssh;

import static dev.berth.internal.transport.ssh.openssh.SshCommand.SCRIPTS;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Prompt;
import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.JumpRoute;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.transport.ssh.config.SshTarget;
import dev.berth.internal.util.Scripts;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.schmizz.sshj.common.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Carries the questions of the system's ssh to a {@link LoginPrompts}, by way of askpass.sh. The
 * process that asks identifies the hop. The prompt's text does not, since an ssh before 8.5 names
 * no host in it and two hops may have the same name.
 */
final class Askpass implements Closeable {
  static final String HOP_SCRIPT = "hop";

  private static final Pattern PASSPHRASE =
      Pattern.compile("Enter passphrase for (?:key )?'?(.*?)'?: ?");
  private static final Pattern PASSWORD = Pattern.compile("(\\S+@\\S+)'s password: ?");
  private static final Pattern INTERACTIVE = Pattern.compile("(?s)\\((\\S+@\\S+)\\) (.*)");

  private final Path folder;
  private final JumpRoute route;
  private final LoginPrompts prompts;
  private final List<Closeable> fifos = new ArrayList<>();
  private final Map<String, String> lastAskerByKey = new HashMap<>();

  Askpass(Path folder, JumpRoute route, LoginPrompts prompts) {
    this.folder = folder;
    this.route = route;
    this.prompts = prompts;
  }

  void install(Map<String, String> environment) throws IOException {
    Files.writeString(folder.resolve(HOP_SCRIPT), Scripts.load(SCRIPTS + "hop.sh").text());
    Path script = folder.resolve("askpass");
    Files.writeString(script, Scripts.load(SCRIPTS + "askpass.sh").text());
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    environment.put("SSH_ASKPASS", script.toString());
    environment.put("SSH_ASKPASS_REQUIRE", "force");
    // Before 8.4, ssh uses SSH_ASKPASS only with a display and without a terminal.
    environment.putIfAbsent("DISPLAY", "none");
  }

  /**
   * Answers the waiting question, and tells whether there was one.
   *
   * @param newOutput gives what ssh has printed since the last question, such as a server's
   *     instruction
   */
  boolean serve(Supplier<String> newOutput) throws IOException {
    Path question = folder.resolve("question");
    if (!Files.exists(question)) {
      return false;
    }
    String[] fields = LocalMachine.readText(question).split("\n", 4);
    Files.delete(question);
    String answer = answer(fields[3].replace("\r", ""), fields[1], fields[2], newOutput.get());
    // Opened both ways so as not to block, and kept open so that the answer waits for its reader.
    RandomAccessFile fifo = new RandomAccessFile(folder.resolve(fields[0]).toFile(), "rw");
    fifos.add(fifo);
    fifo.write((answer + "\n").getBytes(UTF_8));
    return true;
  }

  private String answer(String text, String pid, String mark, String newOutput) {
    Matcher passphrase = PASSPHRASE.matcher(text);
    if (passphrase.matches()) {
      return passphrase(passphrase.group(1), pid);
    }
    if (text.startsWith("The authenticity of host")) {
      String host = route.hopNamedIn(text.lines().findFirst().orElse("")).hostName();
      prompts.confirmHostKey(host, text.replaceFirst("\nAre you sure.*", ""));
      return "yes";
    }
    Matcher interactive = INTERACTIVE.matcher(text);
    if (interactive.matches()) {
      return challenge(host(pid, mark, interactive.group(1)), interactive.group(2), newOutput);
    }
    Matcher password = PASSWORD.matcher(text);
    String userAtHost = password.matches() ? password.group(1) : null;
    return challenge(host(pid, mark, userAtHost), text, newOutput);
  }

  private String challenge(HostConfig host, String text, String instruction) {
    return prompts.answer(
        host, Prompt.of(LoginPrompts.kindOf(text), host.hostName(), text).instruction(instruction));
  }

  /** Each hop has an ssh of its own. Only a second question from the same one means "wrong". */
  private String passphrase(String keyFile, String asker) {
    String previous = lastAskerByKey.put(keyFile, asker);
    if (previous != null && !previous.equals(asker)) {
      prompts.unlocked(keyFile);
    }
    return prompts.canUnlock(keyFile) ? prompts.passphrase(route.host().hostName(), keyFile) : "";
  }

  /**
   * Returns the host that process {@code pid} asks for. A ProxyCommand's own ssh asks for a host
   * that is not on the route, and has its own password. If it names no host, the answer is
   * remembered for this one process only, and so is never sent again.
   *
   * @param mark from hop.sh: the hop's number, and the id of its ssh
   */
  private HostConfig host(String pid, String mark, @Nullable String userAtHost) {
    List<HostConfig> hops = route.hops().toList();
    HostConfig hop = route.host();
    for (int number = 0; number < hops.size(); number++) {
      if (mark.startsWith(number + " ")) {
        hop = hops.get(number);
        // Without a ProxyCommand, another process is the ssh behind a site's wrapper script.
        if (mark.equals(number + " " + pid) || hop.value("proxycommand").isEmpty()) {
          return hop;
        }
      }
    }
    String proxy = "the ProxyCommand of " + hop.hostName();
    if (userAtHost == null) {
      return hostOffRoute(proxy, folder + "/" + pid, proxy);
    }
    int at = userAtHost.lastIndexOf('@');
    return hostOffRoute(proxy, userAtHost.substring(0, at), userAtHost.substring(at + 1));
  }

  private static HostConfig hostOffRoute(String alias, String user, String hostName) {
    return new HostConfig(
        new SshTarget(alias, user, null, null, null, null),
        Map.of("user", List.of(user), "hostname", List.of(hostName)));
  }

  @Override
  public void close() {
    fifos.forEach(IOUtils::closeQuietly);
  }
}
