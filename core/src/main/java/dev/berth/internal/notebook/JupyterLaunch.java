package dev.berth.internal.notebook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.JupyterSpec;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.tunnel.PortListener;
import dev.berth.internal.tunnel.Tunnels;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts one Jupyter server on a node, and waits until it answers through a tunnel. */
final class JupyterLaunch {
  private static final Logger LOG = LoggerFactory.getLogger(JupyterLaunch.class);
  private static final String FIND_PYTHON = Scripts.load("notebook/find-python.sh").text();
  private static final String LAUNCHER =
      Scripts.load(
              "notebook/path.py", "notebook/kernel.py", "notebook/use.py", "notebook/launch.py")
          .text();
  private static final Pattern READY = Pattern.compile("berth-ready (\\d+) (/\\S*)");
  private static final Pattern JUPYTER_LOG_LINE = Pattern.compile("\\[[DIWEC] |    ");
  private static final SecureRandom RANDOM = new SecureRandom();

  private final NodeSession node;
  private final String name;
  private final String token = newToken();

  JupyterLaunch(NodeSession node, String name) {
    this.node = node;
    this.name = name;
  }

  /** If the wait fails or is interrupted, the server is killed and the local port freed. */
  JupyterServer run(JupyterSpec spec, Tunnels tunnels) {
    // Bind first, so that a port in use fails before a long build of the environment.
    PortListener local = PortListener.bind(spec.localPort().orElse(0));
    Reporter reporter = node.cluster().reporter();
    String subject = "Jupyter on " + node.host();
    boolean answers = false;
    try {
      reporter.status(subject, "starting");
      Execution process = start(spec);
      NotebookAddress address = awaitAddress(process, local, subject);
      JupyterServer server = new JupyterServer(node, process, address, tunnels, local);
      try {
        // A read from a socket cannot be interrupted, and this wait can.
        Waits.get(Threads.run(server::check));
        address.save(node, name);
        answers = true;
        return server;
      } finally {
        if (!answers) {
          server.closeTunnel();
        }
      }
    } finally {
      reporter.done(subject, answers ? "ready" : "not started");
      if (!answers) {
        local.close();
        Threads.execute(this::abandon);
      }
    }
  }

  private Execution start(JupyterSpec spec) {
    List<String> words =
        new ArrayList<>(List.of("bash", "-c", FIND_PYTHON, "bash", "-c", LAUNCHER));
    words.add(node.folder());
    words.add(node.cluster().profile().setting("jupyter.ports").orElse(""));
    words.add(Double.toString(node.activity().interval().toMillis() / 1000.0));
    words.add(spec.environment().isPresent() ? "own" : "any");
    words.add(spec.directory().isPresent() ? "here" : "any");
    words.addAll(spec.arguments());
    Command command = Command.of(words).stdin("");
    command = spec.directory().map(command::directory).orElse(command);
    command = spec.environment().map(command::in).orElse(command);
    for (Map.Entry<String, String> variable : spec.env().entrySet()) {
      command = command.env(variable.getKey(), variable.getValue());
    }
    for (Map.Entry<String, String> variable : spec.secretEnv().entrySet()) {
      command = command.secretEnv(variable.getKey(), variable.getValue());
    }
    return node.commands().startService(name, command.secretEnv("JUPYTER_TOKEN", token));
  }

  private NotebookAddress awaitAddress(Execution process, PortListener local, String subject) {
    // Show the log as progress, since building the environment there can take many minutes.
    CompletableFuture<Void> showing =
        process.stderrLog().followAsync(0, line -> show(subject, line));
    try {
      Matcher ready =
          readyLine(process)
              .orElseThrow(() -> JupyterServer.failure(subject + " did not start", process));
      return new NotebookAddress(
          Integer.parseInt(ready.group(1)), local.number(), ready.group(2), token);
    } finally {
      showing.cancel(true);
    }
  }

  private void show(String subject, String line) {
    if (!line.isBlank() && !JUPYTER_LOG_LINE.matcher(line).lookingAt()) {
      node.cluster().reporter().status(subject, line.strip());
    }
  }

  private static Optional<Matcher> readyLine(Execution process) {
    BufferedReader output =
        new BufferedReader(new InputStreamReader(process.stdoutLog().open(0), UTF_8));
    return output.lines().map(READY::matcher).filter(Matcher::matches).findFirst();
  }

  private void abandon() {
    try {
      node.commands().service(name).kill();
    } catch (ClusterException e) {
      LOG.debug("Jupyter ends with its allocation: {}", e.getMessage());
    }
  }

  private static String newToken() {
    byte[] bytes = new byte[24];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
