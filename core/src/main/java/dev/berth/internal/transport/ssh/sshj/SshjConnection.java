package dev.berth.internal.transport.ssh.sshj;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.Watchdog;
import dev.berth.internal.transport.ssh.auth.HostKeyCheck;
import dev.berth.internal.transport.ssh.auth.LoginErrors;
import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.auth.ServerMessages;
import dev.berth.internal.transport.ssh.config.DnsErrors;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.JumpRoute;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.security.PublicKey;
import java.time.Duration;
import net.schmizz.sshj.connection.ConnectionImpl;
import net.schmizz.sshj.connection.channel.OpenFailException;
import net.schmizz.sshj.transport.TransportImpl;
import org.jspecify.annotations.Nullable;

/** A login made by sshj, and the logins to the jump hosts that carry it. */
public final class SshjConnection implements Connection {
  private static final int OPEN_SESSION_MILLIS = 120_000;
  private static final Duration GOODBYE = Duration.ofMillis(200);

  private final HostConfig host;
  private final Channel stream;
  private final @Nullable SshjConnection jump;
  private final TransportImpl transport;
  private final ConnectionImpl channels;
  private final Watchdog watchdog = new Watchdog();
  private volatile boolean closed;

  private SshjConnection(
      HostConfig host, Channel stream, @Nullable SshjConnection jump, TransportImpl transport) {
    this.host = host;
    this.stream = stream;
    this.jump = jump;
    this.transport = transport;
    this.channels = new ConnectionImpl(transport, transport.getConfig().getKeepAliveProvider());
    channels.setTimeoutMs(OPEN_SESSION_MILLIS);
  }

  /**
   * Logs in to each hop in turn.
   *
   * @param canUseOpenSsh whether to throw {@link NeedsOpenSshException} if the system's ssh is more
   *     likely to succeed
   */
  public static SshjConnection open(JumpRoute route, LoginPrompts prompts, boolean canUseOpenSsh) {
    HostConfig host = route.host();
    SshjConnection jump = route.via() == null ? null : open(route.via(), prompts, canUseOpenSsh);
    SshjConnection opened = jump;
    boolean loggedIn = false;
    try {
      HostKeyCheck hostKeys = new HostKeyCheck(host);
      TransportImpl transport = new TransportImpl(SshjConfig.config(host, hostKeys));
      Channel stream = jump == null ? FirstHop.to(host, prompts) : jump.forwardTo(host);
      SshjConnection connection = new SshjConnection(host, stream, jump, transport);
      opened = connection;
      connection.logIn(hostKeys, prompts, canUseOpenSsh);
      loggedIn = true;
      return connection;
    } catch (IOException e) {
      throw LoginErrors.unreachable(host, LoginErrors.describe(e), e);
    } finally {
      if (!loggedIn && opened != null) {
        opened.close();
      }
    }
  }

  private Channel forwardTo(HostConfig next) throws IOException {
    channels.setTimeoutMs(next.connectSeconds() * 1000);
    try {
      return SshjChannel.forward(channels, next.hostName(), next.port());
    } catch (OpenFailException e) {
      if (DnsErrors.isUnknownName(LoginErrors.describe(e))) {
        throw DnsErrors.unknownHost(next, e);
      }
      String why =
          e.getReason() == OpenFailException.Reason.ADMINISTRATIVELY_PROHIBITED
              ? " prohibits forwarding"
              : " says: " + e.getMessage();
      throw new IOException("the jump host " + host + why, e);
    }
  }

  private void logIn(HostKeyCheck hostKeys, LoginPrompts prompts, boolean canUseOpenSsh)
      throws IOException {
    // A ProxyCommand may be asking the user for something.
    boolean waitsForUser = host.value("proxycommand").isPresent() && prompts.mayPrompt();
    watchdog.allow(
        waitsForUser
            ? host.positive("connecttimeout", AuthExchange.HUMAN_SECONDS)
            : host.connectSeconds());
    watchdog.start(this::close);
    transport.setDisconnectListener((reason, message) -> cut());
    ServerMessages messages = new ServerMessages(host, prompts);
    try {
      PublicKey hostKey =
          PinnedHostKey.exchangeKeys(
              transport, host.port(), watchdog.listenTo(stream.input()), stream.output());
      watchdog.pause();
      boolean trusted = hostKeys.verify(hostKey, prompts);
      AuthExchange exchange = new AuthExchange(transport, channels, host, watchdog, messages);
      new SshjLogin(host, exchange, prompts, trusted, canUseOpenSsh).run();
    } catch (IOException e) {
      String why = watchdog.hasTimedOut() ? "it does not answer" : LoginErrors.describe(e);
      // sshj says "Unable to reach a settlement" if it has no algorithm in common with the server.
      if (canUseOpenSsh && prompts.questions() == 0 && why.contains("settlement")) {
        throw new NeedsOpenSshException(why);
      }
      throw new IOException(messages.after((why + " " + stream.errorTail()).strip()), e);
    }
    watchdog.keepAlive(host.aliveSeconds(), host.aliveCount(), this::probe);
  }

  private void probe() {
    try {
      channels.sendGlobalRequest("keepalive@openssh.com", true, new byte[0]);
    } catch (IOException e) {
      close();
    }
  }

  @Override
  public Channel exec(String command) throws IOException {
    if (!isAlive()) {
      throw new IOException("the link to " + host + " is closed");
    }
    return SshjChannel.exec(channels, command);
  }

  @Override
  public boolean isAlive() {
    return !closed && transport.isRunning();
  }

  @Override
  public void close() {
    boolean wasAlive = isAlive();
    closed = true;
    if (wasAlive && !watchdog.hasTimedOut()) {
      sayGoodbye();
    }
    cut();
  }

  /**
   * Disconnects cleanly, so that sshd logs no error. The wait is short, as the link may be dead.
   */
  private void sayGoodbye() {
    transport.setDisconnectListener(null);
    try {
      Waits.isDoneWithin(Threads.run(transport::disconnect), GOODBYE);
    } catch (AbortedException interrupted) {
      // The connection is closed all the same, and the thread keeps its interrupt flag.
    }
  }

  /** Closing the stream frees a blocked writer, and makes sshj's reader fail every channel. */
  private void cut() {
    closed = true;
    watchdog.stop();
    stream.close();
    if (jump != null) {
      jump.close();
    }
  }
}
