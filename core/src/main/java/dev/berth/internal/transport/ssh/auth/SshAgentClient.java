package dev.berth.internal.transport.ssh.auth;

import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.util.Threads;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import net.schmizz.sshj.common.Buffer.PlainBuffer;
import net.schmizz.sshj.common.IOUtils;
import org.slf4j.LoggerFactory;

/**
 * A client of ssh-agent. sshj has one, but it cannot reach Windows' named pipe and waits for ever
 * on a forwarded agent whose link has gone.
 */
record SshAgentClient(String address) {
  private static final String WINDOWS_PIPE = "\\\\.\\pipe\\openssh-ssh-agent";
  private static final byte LIST = 11;
  private static final byte SIGN = 13;
  private static final int LONGEST_REPLY = 256 * 1024;
  private static final int LIST_SECONDS = 15;
  // Signing may wait for a touch or a confirmation.
  private static final int SIGN_SECONDS = 120;

  static Optional<SshAgentClient> of(HostConfig host) {
    if (!host.isOn("identityagent", true)) {
      return Optional.empty();
    }
    String named = host.value("identityagent").orElse("SSH_AUTH_SOCK");
    String address =
        named.matches("SSH_AUTH_SOCK|\\$\\w+")
            ? LocalMachine.variable(
                named.replace("$", ""), LocalMachine.WINDOWS ? WINDOWS_PIPE : "")
            : host.path(named).toString();
    return address.isEmpty() ? Optional.empty() : Optional.of(new SshAgentClient(address));
  }

  /** Returns a new map of the agent's keys in its order, or of none if it does not answer. */
  Map<KeyBlob, Identity> identities() {
    Map<KeyBlob, Identity> held = new LinkedHashMap<>();
    try {
      PlainBuffer reply = call(LIST, new PlainBuffer(), LIST_SECONDS);
      for (long left = reply.readUInt32(); left > 0; left--) {
        KeyBlob key = KeyBlob.of(reply.readBytes());
        String comment = reply.readString();
        String name = "the agent's " + (comment.isEmpty() ? key.fingerprint() : comment);
        Identity.Signer signer = (algorithm, data) -> sign(key, algorithm, data);
        held.put(key, new Identity(name, () -> key, signer, false, false));
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(Identity.class).debug("No agent at {}", address, e);
      held.clear();
    }
    return held;
  }

  private byte[] sign(KeyBlob key, String algorithm, byte[] data) throws IOException {
    int flags = algorithm.equals("rsa-sha2-512") ? 4 : algorithm.equals("rsa-sha2-256") ? 2 : 0;
    PlainBuffer request = new PlainBuffer().putBytes(key.bytes()).putBytes(data).putUInt32(flags);
    return call(SIGN, request, SIGN_SECONDS).readBytes();
  }

  private PlainBuffer call(byte type, PlainBuffer body, int seconds) throws IOException {
    byte[] request = new PlainBuffer().putByte(type).putBuffer(body).getCompactData();
    try (ByteChannel agent = open()) {
      closeLater(agent, seconds);
      Channels.newOutputStream(agent).write(new PlainBuffer().putBytes(request).getCompactData());
      DataInputStream in = new DataInputStream(Channels.newInputStream(agent));
      int length = in.readInt();
      if (length < 1 || length > LONGEST_REPLY || in.readByte() != type + 1) {
        throw new IOException("the agent declined");
      }
      return new PlainBuffer(in.readNBytes(length - 1));
    }
  }

  private ByteChannel open() throws IOException {
    return LocalMachine.WINDOWS && address.startsWith("\\\\")
        ? new RandomAccessFile(address, "rw").getChannel()
        : SocketChannel.open(UnixDomainSocketAddress.of(address));
  }

  private static void closeLater(Closeable agent, int seconds) {
    CompletableFuture.delayedExecutor(seconds, TimeUnit.SECONDS, Threads::execute)
        .execute(() -> IOUtils.closeQuietly(agent));
  }
}
