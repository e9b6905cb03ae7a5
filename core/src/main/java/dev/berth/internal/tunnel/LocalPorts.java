package dev.berth.internal.tunnel;

import dev.berth.internal.transport.Channel;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.List;
import java.util.Optional;

/** The ports of a node that is this machine. */
public final class LocalPorts implements NodePorts {
  private final List<String> addresses;

  public LocalPorts(String host) {
    this.addresses = NodePorts.addresses(host);
  }

  @Override
  public Optional<Channel> connect(int port) throws IOException {
    for (String address : addresses) {
      Socket socket = new Socket(Proxy.NO_PROXY);
      try {
        socket.setTcpNoDelay(true);
        socket.connect(new InetSocketAddress(address, port));
        return Optional.of(
            new SocketChannel(socket, socket.getInputStream(), new HalfClosing(socket)));
      } catch (IOException refused) {
        socket.close();
      }
    }
    return Optional.empty();
  }

  private record SocketChannel(Socket socket, InputStream input, OutputStream output)
      implements Channel {
    @Override
    public String errorTail() {
      return "";
    }

    @Override
    public void close() {
      PortListener.closeQuietly(socket);
    }
  }

  private static final class HalfClosing extends FilterOutputStream {
    private final Socket socket;

    HalfClosing(Socket socket) throws IOException {
      super(socket.getOutputStream());
      this.socket = socket;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
    }

    @Override
    public void close() throws IOException {
      socket.shutdownOutput();
    }
  }
}
