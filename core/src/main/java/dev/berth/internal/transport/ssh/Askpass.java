package dev.berth.internal.transport.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Prompt;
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

/** Carries the questions of the system's ssh to a {@link Dialogue}, by way of askpass.sh. */
final class Askpass implements Closeable {
  private static final Pattern PASSPHRASE =
      Pattern.compile("Enter passphrase for (?:key )?'?(.*?)'?: ?");
  private static final Pattern PASSWORD = Pattern.compile("(\\S+@\\S+)'s password: ?");
  private static final Pattern INTERACTIVE = Pattern.compile("(?s)\\((\\S+@\\S+)\\) (.*)");

  private final Path folder;
  private final Route route;
  private final Dialogue dialogue;
  private final List<Closeable> fifos = new ArrayList<>();
  private final Map<String, String> lastAskerByKey = new HashMap<>();

  Askpass(Path folder, Route route, Dialogue dialogue) {
    this.folder = folder;
    this.route = route;
    this.dialogue = dialogue;
  }

  void install(Map<String, String> environment) throws IOException {
    Path script = Files.writeString(folder.resolve("askpass"), Scripts.text("askpass.sh"));
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    environment.put("SSH_ASKPASS", script.toString());
    environment.put("SSH_ASKPASS_REQUIRE", "force");
    // Before 8.4, ssh uses SSH_ASKPASS only with a display and without a terminal.
    environment.putIfAbsent("DISPLAY", "none");
  }

  /**
   * Answers the waiting question, and tells whether there was one.
   *
   * @param news gives what ssh has printed since the last question, such as a server's instruction
   */
  boolean serve(Supplier<String> news) throws IOException {
    Path question = folder.resolve("question");
    if (!Files.exists(question)) {
      return false;
    }
    String[] fields = LocalMachine.readText(question).split("\n", 3);
    Files.delete(question);
    String answer = answer(fields[2].replace("\r", ""), fields[1], news.get());
    // Opened both ways so as not to block, and kept open so that the answer waits for its reader.
    RandomAccessFile fifo = new RandomAccessFile(folder.resolve(fields[0]).toFile(), "rw");
    fifos.add(fifo);
    fifo.write((answer + "\n").getBytes(UTF_8));
    return true;
  }

  private String answer(String text, String asker, String news) {
    Matcher passphrase = PASSPHRASE.matcher(text);
    if (passphrase.matches()) {
      return passphrase(passphrase.group(1), asker);
    }
    Matcher interactive = INTERACTIVE.matcher(text);
    if (interactive.matches()) {
      HostConfig host = hop(interactive.group(1));
      return challenge(host, interactive.group(2), news);
    }
    Matcher password = PASSWORD.matcher(text);
    if (password.matches()) {
      return challenge(hop(password.group(1)), text, "");
    }
    if (text.startsWith("The authenticity of host")) {
      String host = route.hopNamedIn(text.lines().findFirst().orElse("")).hostName();
      dialogue.confirmHostKey(host, text.replaceFirst("\nAre you sure.*", ""));
      return "yes";
    }
    return challenge(route.host(), text, news);
  }

  private String challenge(HostConfig host, String text, String instruction) {
    return dialogue.answer(
        host, Prompt.of(Dialogue.kindOf(text), host.hostName(), text).instruction(instruction));
  }

  /** Each hop has an ssh of its own. Only a second question from the same one means "wrong". */
  private String passphrase(String keyFile, String asker) {
    String previous = lastAskerByKey.put(keyFile, asker);
    if (previous != null && !previous.equals(asker)) {
      dialogue.unlocked(keyFile);
    }
    return dialogue.canUnlock(keyFile) ? dialogue.passphrase(route.host().hostName(), keyFile) : "";
  }

  private HostConfig hop(String userAtHost) {
    return route
        .hops()
        .filter(hop -> userAtHost.equals(hop.user() + "@" + hop.keyName()))
        .findFirst()
        .orElseGet(() -> stranger(userAtHost));
  }

  /**
   * A ProxyCommand's own ssh asks for a host that is not on the route, and has its own password.
   */
  private static HostConfig stranger(String userAtHost) {
    int at = userAtHost.lastIndexOf('@');
    String user = userAtHost.substring(0, at);
    Target target = new Target(userAtHost.substring(at + 1), user, null, null, null, null);
    return new HostConfig(target, Map.of("user", List.of(user)));
  }

  @Override
  public void close() {
    fifos.forEach(IOUtils::closeQuietly);
  }
}
