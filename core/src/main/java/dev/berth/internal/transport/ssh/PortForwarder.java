package dev.berth.internal.transport.ssh;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.ssh.auth.KeyBlob;
import dev.berth.internal.transport.ssh.sshj.PinnedHostKey;
import dev.berth.internal.transport.ssh.sshj.SshjChannel;
import dev.berth.internal.transport.ssh.sshj.SshjConfig;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.spec.ECGenParameterSpec;
import java.util.List;
import java.util.Optional;
import net.schmizz.sshj.connection.ConnectionImpl;
import net.schmizz.sshj.connection.channel.OpenFailException;
import net.schmizz.sshj.transport.TransportImpl;
import net.schmizz.sshj.userauth.UserAuthImpl;
import net.schmizz.sshj.userauth.keyprovider.KeyPairWrapper;
import net.schmizz.sshj.userauth.method.AuthPublickey;

/**
 * Carries many TCP connections over one stream to an SSH server that Berth started itself. It logs
 * in once, with a key that never leaves this object.
 */
public final class PortForwarder implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 60_000;

  private final TransportImpl transport = new TransportImpl(SshjConfig.forOwnServer());
  private final ConnectionImpl channels =
      new ConnectionImpl(transport, transport.getConfig().getKeepAliveProvider());
  private final KeyPair key = newKey();
  private volatile Optional<Channel> wire = Optional.empty();
  private volatile boolean closed;

  /** Returns the line that the server needs among its authorized keys. */
  public String authorizedKey() {
    KeyBlob blob = KeyBlob.of(key.getPublic());
    return blob.type() + " " + blob.base64();
  }

  /**
   * Logs in over a stream, which this then owns. {@link #close()} ends a login that hangs.
   *
   * @param hostKey the server's public key, as in a {@code .pub} file
   */
  public void logIn(Channel stream, String user, String hostKey) throws IOException {
    wire = Optional.of(stream);
    if (closed) {
      stream.close();
    }

    transport.setDisconnectListener((reason, message) -> close());
    PublicKey shown = PinnedHostKey.exchangeKeys(transport, 22, stream.input(), stream.output());
    if (!List.of(hostKey.split(" ", -1)).contains(KeyBlob.of(shown).base64())) {
      close();
      throw new IOException("the server showed another host key");
    }
    AuthPublickey method = new AuthPublickey(new KeyPairWrapper(key));
    if (!new UserAuthImpl(transport).authenticate(user, channels, method, TIMEOUT_MILLIS)) {
      throw new IOException("the server refused the key of " + user);
    }
    channels.setTimeoutMs(TIMEOUT_MILLIS);
  }

  /** Connects from the server's side, or returns nothing if the connection is refused there. */
  public Optional<Channel> connect(String address, int port) throws IOException {
    try {
      return Optional.of(SshjChannel.forward(channels, address, port));
    } catch (OpenFailException refused) {
      return Optional.empty();
    }
  }

  /** Starts a command through the user's shell. */
  public Channel exec(String command) throws IOException {
    return SshjChannel.exec(channels, command);
  }

  public boolean isAlive() {
    return !closed && transport.isRunning();
  }

  @Override
  public void close() {
    closed = true;
    wire.ifPresent(Channel::close);
  }

  private static KeyPair newKey() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
