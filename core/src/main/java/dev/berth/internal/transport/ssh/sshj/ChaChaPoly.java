package dev.berth.internal.transport.ssh.sshj;

import com.hierynomus.sshj.transport.cipher.ChachaPolyCipher;
import java.security.GeneralSecurityException;
import java.security.Provider;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import net.schmizz.sshj.common.Factory;
import net.schmizz.sshj.common.SSHRuntimeException;
import net.schmizz.sshj.transport.cipher.Cipher;
import org.jspecify.annotations.Nullable;

/**
 * sshj's chacha20-poly1305. The JDK lacks its two parts, and sshj looks for them in a registered
 * BouncyCastle. This takes them from one that is not registered, and so changes nothing in the JVM.
 */
final class ChaChaPoly extends ChachaPolyCipher {
  static final Factory.Named<Cipher> FACTORY =
      new Factory.Named<>() {
        @Override
        public String getName() {
          return "chacha20-poly1305@openssh.com";
        }

        @Override
        public Cipher create() {
          return new ChaChaPoly();
        }
      };

  private static final String NAME = "ChaCha";
  private static final int TAG_BYTES = 16;
  private static final int KEY_BYTES = 32;

  private static @Nullable Provider bouncyCastle;

  private ChaChaPoly() {
    super(TAG_BYTES, 2 * KEY_BYTES, NAME);
  }

  @Override
  public void init(Mode direction, byte[] keys, byte[] unusedIv) {
    try {
      Provider provider = bouncyCastle();
      cipher = javax.crypto.Cipher.getInstance(NAME, provider);
      aadCipher = javax.crypto.Cipher.getInstance(NAME, provider);
      mac = Mac.getInstance("Poly1305", provider);
    } catch (GeneralSecurityException | ReflectiveOperationException | SecurityException e) {
      throw new SSHRuntimeException(
          "chacha20-poly1305 needs BouncyCastle. Allow an AES cipher in ssh_config: " + e, e);
    }
    mode = direction;
    cipherKey = new SecretKeySpec(keys, 0, KEY_BYTES, NAME);
    aadCipherKey = new SecretKeySpec(keys, KEY_BYTES, KEY_BYTES, NAME);
    setSequenceNumber(0);
  }

  /** It comes with sshj, at run time only, and is slow to load. */
  private static synchronized Provider bouncyCastle() throws ReflectiveOperationException {
    if (bouncyCastle == null) {
      bouncyCastle =
          Class.forName("org.bouncycastle.jce.provider.BouncyCastleProvider")
              .asSubclass(Provider.class)
              .getConstructor()
              .newInstance();
    }
    return bouncyCastle;
  }
}
