package dev.berth.internal.transport.ssh.openssh;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import net.schmizz.sshj.common.IOUtils;

/**
 * An idle connection to an ssh master. It ends the moment the master does, and while it is open the
 * master's ControlPersist time does not run.
 */
record ControlSocket(Path path, SocketChannel channel) {
  /** Returns nothing if no master listens there. */
  static Optional<ControlSocket> open(Path path) {
    if (!Files.exists(path)) {
      return Optional.empty();
    }
    try {
      SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(path));
      channel.configureBlocking(false);
      return Optional.of(new ControlSocket(path, channel));
    } catch (IOException stale) {
      return Optional.empty();
    }
  }

  boolean isOpen() {
    try {
      int count;
      do {
        count = channel.read(ByteBuffer.allocate(256));
      } while (count > 0);
      return count == 0;
    } catch (IOException e) {
      return false;
    }
  }

  void close() {
    IOUtils.closeQuietly(channel);
  }
}
