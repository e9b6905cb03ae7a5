package dev.berth.internal.transport.ssh.sshj;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.ProcessChannel;
import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.config.DnsErrors;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import net.schmizz.sshj.common.IOUtils;

/** Opens the byte stream to the first hop: a socket, or a ProxyCommand. */
final class FirstHop {
  private static final int LEAST_SECONDS_PER_ADDRESS = 3;

  private FirstHop() {}

  static Channel to(HostConfig host, LoginPrompts prompts) throws IOException {
    Optional<String> proxy = host.value("proxycommand");
    return proxy.isPresent() ? start(host.expand(proxy.get()), prompts) : connectSocket(host);
  }

  private static Channel start(String proxyCommand, LoginPrompts prompts) throws IOException {
    ProcessBuilder proxy =
        new ProcessBuilder(
            LocalMachine.shellCommand((LocalMachine.WINDOWS ? "" : "exec ") + proxyCommand));
    if (!prompts.mayPrompt()) {
      // The command is often an ssh, which would ask on the terminal.
      proxy.environment().put("SSH_ASKPASS", "false");
      proxy.environment().put("SSH_ASKPASS_REQUIRE", "force");
    }
    return new ProcessChannel(proxy.start());
  }

  /** Tries each address, because one of a site's login nodes, or IPv6, is often down. */
  private static Channel connectSocket(HostConfig host) throws IOException {
    List<InetAddress> addresses = addresses(host);
    int seconds = host.connectSeconds();
    int each =
        Math.max(
            seconds / Math.max(1, addresses.size()), Math.min(seconds, LEAST_SECONDS_PER_ADDRESS));
    IOException failure = new IOException("it has no address in the configured AddressFamily");
    for (InetAddress address : addresses) {
      Socket socket = new Socket(Proxy.NO_PROXY);
      try {
        socket.setTcpNoDelay(true);
        socket.connect(new InetSocketAddress(address, host.port()), each * 1000);
        return new TcpChannel(socket, socket.getInputStream(), socket.getOutputStream());
      } catch (IOException e) {
        socket.close();
        failure = e;
      }
    }
    throw failure;
  }

  private static List<InetAddress> addresses(HostConfig host) {
    String family = host.value("addressfamily").orElse("any");
    try {
      return Stream.of(InetAddress.getAllByName(host.hostName()))
          .filter(address -> !family.equals(address instanceof Inet4Address ? "inet6" : "inet"))
          .toList();
    } catch (UnknownHostException e) {
      throw DnsErrors.unknownHost(host, e);
    }
  }

  private record TcpChannel(Socket socket, InputStream input, OutputStream output)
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
}
