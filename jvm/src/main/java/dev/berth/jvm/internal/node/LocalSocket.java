package dev.berth.jvm.internal.node;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A Unix socket, which only those who may enter its folder can reach. It hides the {@code
 * SocketChannel}, whose own streams in Java 17 cannot write while a read waits.
 */
final class LocalSocket implements ByteChannel {
  private final SocketChannel channel;

  LocalSocket(SocketChannel channel) {
    this.channel = channel;
  }

  static ServerSocketChannel listen(Path path) throws IOException {
    Files.deleteIfExists(path);
    return ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(path));
  }

  static LocalSocket connect(Path path) throws IOException {
    return new LocalSocket(SocketChannel.open(UnixDomainSocketAddress.of(path)));
  }

  InputStream input() {
    return Channels.newInputStream(this);
  }

  OutputStream output() {
    return Channels.newOutputStream(this);
  }

  @Override
  public int read(ByteBuffer into) throws IOException {
    return channel.read(into);
  }

  @Override
  public int write(ByteBuffer from) throws IOException {
    return channel.write(from);
  }

  @Override
  public boolean isOpen() {
    return channel.isOpen();
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      // Nothing more is wanted of it.
    }
  }
}
