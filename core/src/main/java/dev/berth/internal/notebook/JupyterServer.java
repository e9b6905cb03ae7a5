package dev.berth.internal.notebook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Execution;
import dev.berth.Log;
import dev.berth.Notebook;
import dev.berth.Result;
import dev.berth.Tunnel;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.transport.Host;
import dev.berth.internal.tunnel.PortListener;
import dev.berth.internal.tunnel.Tunnels;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A Jupyter server that has started, and the tunnel to it. */
final class JupyterServer implements Notebook {
  /** An open tab polls the API for ever, so only loading a page or a change counts as use. */
  private static final Tunnels.UseRule USE =
      new Tunnels.UseRule(JupyterServer::isDeliberate, false);

  private static final Logger LOG = LoggerFactory.getLogger(JupyterServer.class);
  private static final Pattern DELIBERATE =
      Pattern.compile("(POST|PUT|PATCH|DELETE) /|GET (?!\\S*/(api|metrics)\\b)/");
  private static final int REQUEST_LINE = 200;
  private static final int LOG_TAIL = 4000;
  private static final int ANSWER_MILLIS = 120_000;
  private static final Duration SHUTDOWN = Duration.ofSeconds(30);

  private final String host;
  private final Host login;
  private final Execution process;
  private final Tunnel tunnel;
  private final NotebookAddress address;
  private volatile boolean closed;

  /** Opens the tunnel from {@code local} to a server that runs. */
  JupyterServer(
      NodeSession node,
      Execution process,
      NotebookAddress address,
      Tunnels tunnels,
      PortListener local) {
    this.host = node.host();
    this.login = node.login();
    this.process = process;
    this.address = address;
    this.tunnel = tunnels.open(address.port(), local, USE);
  }

  boolean isClosed() {
    return closed;
  }

  void closeTunnel() {
    tunnel.close();
  }

  private static boolean isDeliberate(byte[] sent, int length) {
    String start = new String(sent, 0, Math.min(length, REQUEST_LINE), ISO_8859_1);
    return DELIBERATE.matcher(start).lookingAt();
  }

  /** Returns the error for a server that has ended, with the end of its log. */
  static ClusterException failure(String what, Execution process) {
    int code = process.await().exitCode();
    Log log = process.stderrLog();
    String tail = new String(log.read(Math.max(0, log.size() - LOG_TAIL), LOG_TAIL), UTF_8);
    String advice =
        code == 137
            ? "It was killed, often for lack of memory: ask for more with memory(...)."
            : "Mend what its log names, and call jupyter(...) again.";
    return new ClusterException(
        "%s (exit code %d). %s Its log ends:\n%s".formatted(what, code, advice, tail.strip()));
  }

  /** Throws unless the server answers through the tunnel, and accepts the token. */
  void check() {
    try {
      HttpURLConnection request =
          (HttpURLConnection)
              URI.create(baseUrl() + "api/status").toURL().openConnection(Proxy.NO_PROXY);
      request.setRequestProperty("Authorization", "token " + token());
      request.setReadTimeout(ANSWER_MILLIS);
      try {
        if (request.getResponseCode() != HttpURLConnection.HTTP_OK) {
          throw new IOException("HTTP status " + request.getResponseCode());
        }
      } finally {
        request.disconnect();
      }
    } catch (IOException e) {
      if (!process.isRunning()) {
        throw failure("Jupyter on " + host + " died as it started", process);
      }
      throw new ClusterException(
          "Jupyter runs on %s, but does not answer through the tunnel: %s. A container must share the node's network."
              .formatted(host, e.getMessage()),
          e);
    }
  }

  private String baseUrl() {
    return "http://" + PortListener.ADDRESS + ":" + tunnel.localPort() + address.basePath();
  }

  @Override
  public URI url() {
    return URI.create(baseUrl() + "?token=" + token());
  }

  @Override
  public String token() {
    return address.token();
  }

  @Override
  public boolean isRunning() {
    return !closed && process.isRunning();
  }

  @Override
  public Log log() {
    return process.stderrLog();
  }

  @Override
  public void await() {
    Result result = awaitAcrossOutages();
    tunnel.close();
    if (!result.succeeded() && !closed) {
      throw failure("Jupyter on " + host + " died", process);
    }
  }

  /** Waits through outages of any length, so that the tunnel works again after a laptop's sleep. */
  private Result awaitAcrossOutages() {
    while (true) {
      try {
        return process.await();
      } catch (ConnectionException e) {
        if (e.kind() != ConnectionException.Kind.LOST || loginPromptedAndFailed()) {
          throw e;
        }
        LOG.debug("Still waiting for {}: {}", this, e.getMessage());
      }
    }
  }

  /** After a login that prompted and failed, each retry would send the user another 2FA push. */
  private boolean loginPromptedAndFailed() {
    return !login.link().isUp() && login.transport().troubledUser();
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    tunnel.close();
    try {
      process.kill();
      process.await(SHUTDOWN);
    } catch (ClusterException e) {
      LOG.debug("Jupyter ends with its allocation: {}", e.getMessage());
    }
  }

  @Override
  public String toString() {
    return "Jupyter on " + host + " at " + baseUrl() + " (url() has the token)";
  }
}
