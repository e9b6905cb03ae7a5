package dev.berth.internal.transport.ssh.sshj;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.util.Threads;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import net.schmizz.sshj.common.Buffer.PlainBuffer;
import net.schmizz.sshj.common.Message;
import net.schmizz.sshj.common.SSHException;
import net.schmizz.sshj.common.SSHPacket;
import net.schmizz.sshj.connection.Connection;
import net.schmizz.sshj.connection.channel.direct.AbstractDirectChannel;

/**
 * An SSH channel with its own flow control. With sshj's streams, a writer that waits for window
 * holds a lock that the socket's reader needs to close the channel, which freezes the connection;
 * they also renew the window too late for a distant server, and close() waits for a reply.
 */
public final class SshjChannel extends AbstractDirectChannel implements Channel {
  private static final int PACKET = 32 * 1024;

  private final PlainBuffer openArguments;
  private final ChannelState state = new ChannelState();
  private final InputStream input = new Input();
  private final OutputStream output = new BufferedOutputStream(new Output(), PACKET);
  private final Object sending = new Object();
  private boolean closeSent;

  private SshjChannel(Connection connection, String type, PlainBuffer openArguments) {
    super(connection, type);
    this.openArguments = openArguments;
  }

  /**
   * Starts a command. It does not wait for the server to confirm; if the server refuses, the
   * channel closes.
   */
  public static Channel exec(Connection connection, String command) throws IOException {
    SshjChannel channel = new SshjChannel(connection, "session", new PlainBuffer());
    channel.open();
    channel.send(
        channel
            .newBuffer(Message.CHANNEL_REQUEST)
            .putString("exec")
            .putBoolean(true)
            .putString(command));
    return channel;
  }

  public static Channel forward(Connection connection, String host, int port) throws IOException {
    PlainBuffer ends =
        new PlainBuffer().putString(host).putUInt32(port).putString("127.0.0.1").putUInt32(65535);
    SshjChannel channel = new SshjChannel(connection, "direct-tcpip", ends);
    channel.open();
    return channel;
  }

  @Override
  protected SSHPacket buildOpenReq() {
    return new SSHPacket(Message.CHANNEL_OPEN)
        .putString(getType())
        .putUInt32(getID())
        .putUInt32(ChannelState.WINDOW)
        .putUInt32(PACKET)
        .putBuffer(openArguments);
  }

  /** Runs on the socket's reader, which must never wait for a writer. */
  @Override
  public void handle(Message type, SSHPacket packet) throws SSHException {
    switch (type) {
      case CHANNEL_DATA -> {
        int length = packet.readUInt32AsInt();
        Objects.checkFromIndexSize(0, length, packet.available());
        state.received(packet.array(), packet.rpos(), length);
        CipherWarmUp.sawPacket(length);
      }
      case CHANNEL_EXTENDED_DATA -> {
        packet.readUInt32(); // standard error is the only kind
        byte[] bytes = new byte[Math.min(packet.readUInt32AsInt(), packet.available())];
        packet.readRawBytes(bytes);
        state.receivedError(bytes);
        int due = state.consume(bytes.length);
        if (due > 0) {
          sendLater(windowAdjustment(due));
        }
      }
      case CHANNEL_WINDOW_ADJUST -> state.granted(packet.readUInt32());
      case CHANNEL_REQUEST -> {
        packet.readString();
        if (packet.readBoolean()) {
          sendLater(newBuffer(Message.CHANNEL_FAILURE));
        }
      }
      case CHANNEL_EOF -> state.endInput();
      case CHANNEL_SUCCESS -> {}
      case CHANNEL_FAILURE -> close();
      case CHANNEL_CLOSE -> {
        close();
        finishOff();
      }
      case CHANNEL_OPEN_CONFIRMATION -> {
        super.handle(type, packet);
        state.granted(getRemoteWinSize());
      }
      default -> super.handle(type, packet);
    }
  }

  @Override
  public void notifyError(SSHException error) {
    state.close(error);
    super.notifyError(error);
  }

  @Override
  public InputStream input() {
    return input;
  }

  @Override
  public OutputStream output() {
    return output;
  }

  @Override
  public String errorTail() {
    return state.errorTail();
  }

  @Override
  public void close() {
    state.close(null);
    sendLater(newBuffer(Message.CHANNEL_CLOSE));
  }

  private SSHPacket windowAdjustment(int bytes) {
    return newBuffer(Message.CHANNEL_WINDOW_ADJUST).putUInt32(bytes);
  }

  /** A server hangs up on a packet for a channel that has been closed, so those are dropped. */
  private void send(SSHPacket packet) throws IOException {
    synchronized (sending) {
      if (!closeSent) {
        closeSent = packet.array()[packet.rpos()] == Message.CHANNEL_CLOSE.toByte();
        trans.write(packet);
      }
    }
  }

  private void sendLater(SSHPacket packet) {
    Threads.execute(() -> sendOrFail(packet));
  }

  private void sendOrFail(SSHPacket packet) {
    try {
      send(packet);
    } catch (IOException e) {
      state.close(e);
    }
  }

  private final class Input extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = length == 0 ? 0 : state.read(bytes, offset, length);
      int due = state.consume(Math.max(count, 0));
      if (due > 0) {
        sendOrFail(windowAdjustment(due));
      }
      return count;
    }

    @Override
    public int available() {
      return state.available();
    }
  }

  /** The buffer in front of this lets one thread in at a time. */
  private final class Output extends OutputStream {
    // sshj puts the packet's length and padding length before the payload.
    private static final int HEADER = 5;

    private final SSHPacket packet = new SSHPacket();
    private boolean ended;

    @Override
    public void write(int b) throws IOException {
      write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      if (ended) {
        throw new IOException("standard input is closed");
      }
      for (int sent = 0; sent < length; ) {
        int count =
            state.reserve(Math.min(length - sent, Math.min(PACKET, getRemoteMaxPacketSize())));
        packet.wpos(HEADER);
        packet.rpos(HEADER);
        packet.putMessageID(Message.CHANNEL_DATA).putUInt32FromInt(getRecipient());
        send(packet.putBytes(bytes, offset + sent, count));
        sent += count;
        CipherWarmUp.sawPacket(count);
      }
    }

    @Override
    public void close() throws IOException {
      if (!ended) {
        ended = true;
        send(newBuffer(Message.CHANNEL_EOF));
      }
    }
  }
}
