package dev.berth.internal.access;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.berth.internal.transport.ssh.auth.KeyBlob;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.interfaces.ECPrivateKey;
import java.security.spec.ECGenParameterSpec;
import java.util.Base64;
import net.schmizz.sshj.common.Buffer.PlainBuffer;

/** A new key for the user's ssh. It is ECDSA, which a node in FIPS mode takes too. */
final class ClientKey {
  private static final int BLOCK = 8;
  private static final int LINE = 70;

  private final KeyPair pair;

  ClientKey() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      pair = generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the line that the server needs among its authorized keys. */
  String authorizedKey() {
    KeyBlob blob = KeyBlob.of(pair.getPublic());
    return blob.type() + " " + blob.base64();
  }

  /** Returns the private key, unencrypted, in the format of OpenSSH's PROTOCOL.key. */
  String file() {
    byte[] publicKey = KeyBlob.of(pair.getPublic()).bytes();
    PlainBuffer secret =
        new PlainBuffer()
            .putUInt32(0)
            .putUInt32(0)
            .putRawBytes(publicKey)
            .putMPInt(((ECPrivateKey) pair.getPrivate()).getS())
            .putString("berth");
    for (byte padding = 1; secret.available() % BLOCK != 0; padding++) {
      secret.putByte(padding);
    }
    PlainBuffer whole =
        new PlainBuffer()
            .putRawBytes("openssh-key-v1\0".getBytes(US_ASCII))
            .putString("none")
            .putString("none")
            .putString("")
            .putUInt32(1)
            .putBytes(publicKey)
            .putBytes(secret.getCompactData());
    return "-----BEGIN OPENSSH PRIVATE KEY-----\n"
        + Base64.getMimeEncoder(LINE, new byte[] {'\n'}).encodeToString(whole.getCompactData())
        + "\n-----END OPENSSH PRIVATE KEY-----\n";
  }
}
