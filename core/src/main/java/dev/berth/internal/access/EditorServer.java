package dev.berth.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Execution;
import dev.berth.Log;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.environment.CommandScript;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.util.Digests;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The node's side of one {@code ssh()} call: its files, and the service {@code server.sh}. */
final class EditorServer {
  private static final Logger LOG = LoggerFactory.getLogger(EditorServer.class);
  private static final Script INSTALL = Scripts.load("access/install.sh");
  private static final int EXIT_MISSING_PROGRAM = 69;
  private static final int LOG_TAIL = 4000;

  /**
   * A server that takes connections.
   *
   * @param environment a digest that tells environments apart
   */
  record Started(String user, String hostKey, String environment) {}

  private final NodeSession node;
  private final String name = "ssh-" + RunIds.random(8);
  private final String folder;
  private final String shells;

  EditorServer(NodeSession node) {
    this.node = node;
    this.folder = node.folder() + "/" + name;
    // A container sees the run directory, and perhaps not the node's private folder.
    this.shells = node.job().facts().folder() + "/" + name;
  }

  /** Returns the bash script that joins its input and output to a new connection. */
  String connectScript() {
    return folder + "/connect.sh";
  }

  /**
   * Returns once the server takes connections.
   *
   * @param progress gets the lines of an environment's build
   */
  Started start(Optional<Environment> environment, ClientKey key, Consumer<String> progress) {
    Command bare = Command.of("/bin/sh", shells + "/inside.sh");
    Command placed = node.stage(environment.map(bare::in).orElse(bare));
    ClusterContext cluster = node.cluster();
    List<String> userAndKey =
        install(
            key,
            cluster.writes().lines() + CommandScript.render(cluster.hosts().primary(), placed));
    Execution process =
        node.commands().startService(name, Command.of("bash", folder + "/server.sh").stdin(""));
    awaitReady(process, progress);
    String setting = CommandScript.setting(cluster.hosts().primary(), placed);
    return new Started(userAndKey.get(0), userAndKey.get(1).strip(), Digests.of(setting));
  }

  private List<String> install(ClientKey key, String enter) {
    String settings =
        "berth_shells=%s berth_look_millis=%s\n"
            .formatted(Sh.quote(shells), node.activity().interval().toMillis());
    List<String> arguments = new ArrayList<>(List.of(folder, shells, key.authorizedKey()));
    Map.of(
            folder + "/enter.sh",
            enter,
            folder + "/server.sh",
            settings + text("server.sh"),
            folder + "/session.sh",
            text("session.sh"),
            connectScript(),
            text("connect.sh"),
            shells + "/inside.sh",
            text("inside.sh"),
            shells + "/shell.sh",
            text("shell.sh"),
            shells + "/bashrc",
            text("bashrc.sh"),
            shells + "/.zshenv",
            text("zshenv.zsh"),
            shells + "/.cshrc",
            text("cshrc.csh"))
        .forEach((path, text) -> arguments.addAll(List.of(path, text)));
    Reply reply = node.link().run(INSTALL.with(arguments));
    String otherWays = "shellCommand() and jupyter() need no sshd.";
    if (reply.exitCode() == EXIT_MISSING_PROGRAM) {
      throw new ClusterException(
          "%s has no %s, which ssh() runs inside the job. Ask the site for OpenSSH's server there, or install it yourself and add its folder to the profile's path. %s"
              .formatted(node.host(), reply.stdout().strip(), otherWays));
    }
    List<String> lines = reply.stdout().lines().toList();
    if (!reply.ok() || lines.size() != 2) {
      throw new ClusterException(
          "Cannot set up an sshd on %s: %s\n%s"
              .formatted(node.host(), reply.complaint(), otherWays));
    }
    return lines;
  }

  private static String text(String resource) {
    return Scripts.load("access/" + resource).text();
  }

  private void awaitReady(Execution process, Consumer<String> progress) {
    Log log = process.stderrLog();
    CompletableFuture<Void> showing = log.followAsync(0, progress);
    try {
      BufferedReader output =
          new BufferedReader(new InputStreamReader(process.stdoutLog().open(0), UTF_8));
      if (output.lines().noneMatch("berth-ready"::equals)) {
        int code = process.await().exitCode();
        String tail = new String(log.read(Math.max(0, log.size() - LOG_TAIL), LOG_TAIL), UTF_8);
        throw new ClusterException(
            "A session on %s cannot start (exit code %s). Mend what its log names, and call ssh(...) again. Its log ends:\n%s"
                .formatted(node.host(), code, tail.strip()));
      }
    } finally {
      showing.cancel(true);
    }
  }

  /** Has the server delete its keys. It exits once its sessions' processes have. */
  void close() {
    String orders = Sh.quote(folder + "/orders");
    unlessOver(
        () -> node.link().run(Script.line("[[ ! -p " + orders + " ]] || echo close 1<>" + orders)));
  }

  /** Ends a server that was not handed over, with its build if that still runs. */
  void abandon() {
    unlessOver(
        () -> {
          node.commands().service(name).kill();
          node.link().run(Script.line(Sh.join("rm", "-rf", folder, shells)));
        });
  }

  private static void unlessOver(Runnable call) {
    try {
      call.run();
    } catch (ClusterException e) {
      LOG.debug("The ssh server ends with its allocation: {}", e.getMessage());
    }
  }
}
