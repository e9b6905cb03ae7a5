package dev.berth.internal.tunnel;

import dev.berth.internal.transport.Channel;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.ProxyOutputStream;

/** The ports of a node that is this machine. */
public record LocalPorts(String host) implements NodePorts {
  @Override
  public Optional<Channel> connect(int port) throws IOException {
    for (String address : NodePorts.addresses(host)) {
      Socket socket = new Socket(Proxy.NO_PROXY);
      try {
        socket.setTcpNoDelay(true);
        socket.connect(new InetSocketAddress(address, port));
        return Optional.of(new SocketChannel(socket, socket.getInputStream(), halfClosing(socket)));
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
      IOUtils.closeQuietly(socket);
    }
  }

  /** Closing a socket's own output stream would close its input too. */
  private static OutputStream halfClosing(Socket socket) throws IOException {
    return new ProxyOutputStream(socket.getOutputStream()) {
      @Override
      public void close() throws IOException {
        socket.shutdownOutput();
      }
    };
  }
}
