package dev.berth.internal.transport.ssh.sshj;

import dev.berth.internal.transport.Watchdog;
import dev.berth.internal.transport.ssh.auth.ServerMessages;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.util.Waits;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import net.schmizz.sshj.AbstractService;
import net.schmizz.sshj.Service;
import net.schmizz.sshj.common.Buffer.PlainBuffer;
import net.schmizz.sshj.common.Message;
import net.schmizz.sshj.common.SSHException;
import net.schmizz.sshj.common.SSHPacket;
import net.schmizz.sshj.transport.Transport;
import net.schmizz.sshj.transport.TransportException;

/**
 * Turns the user-authentication protocol into calls and replies. sshj's own service would ask the
 * user on the thread that reads the socket, and cannot tell a partial success from a refusal.
 */
final class AuthExchange extends AbstractService {
  /** What the server said. */
  record AuthReply(Message type, PlainBuffer body) {}

  /** A user or a phone may be slow. The server's LoginGraceTime is usually the tighter limit. */
  static final int HUMAN_SECONDS = 600;

  private static final int MOST_UNREAD = 16;
  private static final int POLL_MILLIS = 100;

  private final Service next;
  private final HostConfig host;
  private final Watchdog watchdog;
  private final ServerMessages messages;
  private final BlockingQueue<Object> replies = new LinkedBlockingQueue<>();

  private boolean started;

  AuthExchange(
      Transport transport,
      Service next,
      HostConfig host,
      Watchdog watchdog,
      ServerMessages messages) {
    super("ssh-userauth", transport);
    this.next = next;
    this.host = host;
    this.watchdog = watchdog;
    this.messages = messages;
  }

  ServerMessages messages() {
    return messages;
  }

  SSHPacket newRequest(String method) {
    return new SSHPacket(Message.USERAUTH_REQUEST)
        .putString(host.user())
        .putString(next.getName())
        .putString(method);
  }

  byte[] bytesToSign(SSHPacket request) {
    return new PlainBuffer().putString(trans.getSessionID()).putBuffer(request).getCompactData();
  }

  boolean serverAccepts(String signatureAlgorithm) {
    return trans.getServerSignatureAlgorithms().contains(signatureAlgorithm);
  }

  /**
   * Sends a request and waits for the reply. It throws if the connection fails, and not on a
   * refusal.
   */
  AuthReply call(SSHPacket request) throws TransportException {
    return call(request, 3 * host.connectSeconds());
  }

  /** Like {@link #call}, where the server may be waiting for the user's phone. */
  AuthReply callAllowingForUser(SSHPacket request) throws TransportException {
    return call(request, HUMAN_SECONDS);
  }

  /** The watchdog is paused between calls, when the user may be typing. */
  private AuthReply call(SSHPacket request, int seconds) throws TransportException {
    watchdog.allow(seconds);
    try {
      if (!started) {
        started = true;
        request();
      }
      trans.write(request);
      Object reply = awaitReply();
      if (reply instanceof SSHException failure) {
        throw new TransportException(failure.getMessage(), failure);
      }
      return (AuthReply) reply;
    } catch (InterruptedException e) {
      throw Waits.interrupted(e);
    } finally {
      watchdog.pause();
    }
  }

  private Object awaitReply() throws InterruptedException {
    boolean waitsForUser = false;
    while (true) {
      messages.whileWaiting();
      if (!waitsForUser && messages.mayWaitForBrowser()) {
        waitsForUser = true;
        watchdog.allow(HUMAN_SECONDS);
      }
      Object reply = replies.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
      if (reply != null) {
        return reply;
      }
    }
  }

  @Override
  public void handle(Message type, SSHPacket packet) throws SSHException {
    if (!type.in(50, 79) || replies.size() > MOST_UNREAD) {
      throw new SSHException("unexpected " + type + " during the login");
    }
    if (type == Message.USERAUTH_SUCCESS) {
      trans.setAuthenticated();
      trans.setService(next);
    }
    if (type == Message.USERAUTH_BANNER) {
      messages.add(packet.readString());
    } else {
      replies.add(new AuthReply(type, new PlainBuffer(packet.getCompactData())));
    }
  }

  @Override
  public void notifyError(SSHException error) {
    replies.add(error);
  }
}
