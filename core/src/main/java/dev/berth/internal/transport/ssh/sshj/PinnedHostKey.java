package dev.berth.internal.transport.ssh.sshj;

import dev.berth.internal.transport.ssh.auth.KeyBlob;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.PublicKey;
import java.util.List;
import net.schmizz.sshj.transport.Transport;
import net.schmizz.sshj.transport.verification.HostKeyVerifier;
import org.jspecify.annotations.Nullable;

/** Accepts any host key in the first key exchange, and only that key in later ones. */
public final class PinnedHostKey implements HostKeyVerifier {
  private volatile @Nullable PublicKey first;

  private PinnedHostKey() {}

  /**
   * Runs the first key exchange and returns the server's key, which the caller must check before it
   * sends anything. A check in the verifier would make the socket's reader wait for the user.
   */
  public static PublicKey exchangeKeys(
      Transport transport, int port, InputStream in, OutputStream out) throws IOException {
    PinnedHostKey verifier = new PinnedHostKey();
    transport.addHostKeyVerifier(verifier);
    // sshj looks this name up, only to name a thread. The real one may not resolve from here.
    transport.init("127.0.0.1", port, new BufferedInputStream(in, 64 * 1024), out);
    transport.doKex();
    PublicKey key = verifier.first;
    if (key == null) {
      throw new IOException("it showed no host key");
    }
    return key;
  }

  @Override
  public boolean verify(String unusedHost, int unusedPort, PublicKey key) {
    PublicKey earlier = first;
    if (earlier == null) {
      first = key;
      return true;
    }
    return KeyBlob.of(earlier).plain().equals(KeyBlob.of(key).plain());
  }

  @Override
  public List<String> findExistingAlgorithms(String unusedHost, int unusedPort) {
    return List.of();
  }
}
