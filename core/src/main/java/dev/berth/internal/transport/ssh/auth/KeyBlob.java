package dev.berth.internal.transport.ssh.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.util.Digests;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.PublicKey;
import java.util.Base64;
import java.util.Optional;
import net.schmizz.sshj.common.Buffer;

/** A public key or a certificate in SSH's wire form, which is how keys are compared. */
public record KeyBlob(String base64) {
  public static final String CERTIFICATE = "-cert-v01@openssh.com";

  static KeyBlob of(byte[] bytes) {
    return new KeyBlob(Base64.getEncoder().encodeToString(bytes));
  }

  public static KeyBlob of(PublicKey key) {
    return of(new Buffer.PlainBuffer().putPublicKey(key).getCompactData());
  }

  /** Returns nothing unless the text is a key of the given type. */
  static Optional<KeyBlob> parse(String type, String base64) {
    try {
      return Optional.of(of(Base64.getDecoder().decode(base64)))
          .filter(key -> key.type().equals(type));
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
  }

  /** Reads a {@code .pub} file, or returns nothing if it is missing or is something else. */
  static Optional<KeyBlob> read(Path file) {
    try {
      String[] fields = LocalMachine.readText(file).strip().split("\\s+", 3);
      return fields.length < 2 ? Optional.empty() : parse(fields[0], fields[1]);
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  public byte[] bytes() {
    return Base64.getDecoder().decode(base64);
  }

  public String type() {
    byte[] bytes = bytes();
    int length = bytes.length < 4 ? 0 : ByteBuffer.wrap(bytes).getInt();
    return length <= 0 || length > bytes.length - 4 ? "" : new String(bytes, 4, length, US_ASCII);
  }

  /** Returns the key that a certificate is for, or this if it is no certificate. */
  public KeyBlob plain() {
    if (!type().endsWith(CERTIFICATE)) {
      return this;
    }
    String type = type().replace(CERTIFICATE, type().startsWith("sk-") ? "@openssh.com" : "");
    int fields = (type.contains("ed25519") ? 1 : 2) + (type.startsWith("sk-") ? 1 : 0);
    try {
      Buffer.PlainBuffer certificate = new Buffer.PlainBuffer(bytes());
      certificate.readString();
      certificate.readBytes(); // the nonce
      Buffer.PlainBuffer key = new Buffer.PlainBuffer().putString(type);
      for (int i = 0; i < fields; i++) {
        key.putBytes(certificate.readBytes());
      }
      return of(key.getCompactData());
    } catch (Buffer.BufferException cutShort) {
      return this;
    }
  }

  String fingerprint() {
    byte[] digest = Digests.start().digest(plain().bytes());
    return "SHA256:" + Base64.getEncoder().withoutPadding().encodeToString(digest);
  }
}
