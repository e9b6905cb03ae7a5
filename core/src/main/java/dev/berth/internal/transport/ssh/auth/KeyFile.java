package dev.berth.internal.transport.ssh.auth;

import com.hierynomus.sshj.userauth.keyprovider.OpenSSHKeyV1KeyFile;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.security.KeyPair;
import java.util.Base64;
import java.util.Optional;
import net.schmizz.sshj.common.Buffer.PlainBuffer;
import net.schmizz.sshj.signature.Signature;
import net.schmizz.sshj.userauth.keyprovider.FileKeyProvider;
import net.schmizz.sshj.userauth.keyprovider.PKCS8KeyFile;
import net.schmizz.sshj.userauth.keyprovider.PuTTYKeyFile;
import net.schmizz.sshj.userauth.password.PasswordUtils;
import org.jspecify.annotations.Nullable;

/** A private key on disk. Its passphrase is asked for as late as its format allows. */
final class KeyFile {
  private static final String OPENSSH = "-----BEGIN OPENSSH PRIVATE KEY-----";
  private static final int MAGIC_LENGTH = "openssh-key-v1\0".length();
  private static final int TRIES = 3;

  private final Path path;
  private final String text;
  private final String host;
  private final LoginPrompts prompts;
  private final boolean encrypted;
  private final Optional<KeyBlob> clearPublicKey;
  private @Nullable KeyPair pair;

  KeyFile(Path path, String host, LoginPrompts prompts) throws IOException {
    this.path = path;
    this.text = LocalMachine.readText(path).strip();
    this.host = host;
    this.prompts = prompts;
    if (text.startsWith(OPENSSH)) {
      PlainBuffer header = decode(text.replaceAll("-----[A-Z ]+-----", ""));
      header.readRawBytes(new byte[MAGIC_LENGTH]);
      encrypted = !header.readString().equals("none");
      header.readString(); // the key derivation function
      header.readBytes(); // its salt and rounds
      header.readUInt32(); // the number of keys
      clearPublicKey = Optional.of(KeyBlob.of(header.readBytes()));
    } else {
      encrypted = text.contains("ENCRYPTED") || text.contains("Encryption: aes");
      clearPublicKey = KeyBlob.read(path).or(() -> KeyBlob.read(Path.of(path + ".pub")));
    }
  }

  private static PlainBuffer decode(String base64) throws IOException {
    try {
      return new PlainBuffer(Base64.getMimeDecoder().decode(base64));
    } catch (IllegalArgumentException e) {
      throw new IOException("it is damaged", e);
    }
  }

  boolean isEncrypted() {
    return encrypted;
  }

  /** Returns the public key, if that can be had without a passphrase. */
  Optional<KeyBlob> clearPublicKey() throws IOException {
    return clearPublicKey.isPresent() || encrypted ? clearPublicKey : Optional.of(publicKey());
  }

  KeyBlob publicKey() throws IOException {
    return clearPublicKey.isPresent() ? clearPublicKey.get() : KeyBlob.of(pair().getPublic());
  }

  byte[] sign(String algorithm, byte[] data) throws IOException {
    Signature signature = SignatureAlgorithms.signature(algorithm);
    signature.initSign(pair().getPrivate());
    signature.update(data);
    byte[] signed = signature.encode(signature.sign());
    return new PlainBuffer().putString(algorithm).putBytes(signed).getCompactData();
  }

  private KeyPair pair() throws IOException {
    if (pair == null) {
      pair = encrypted ? unlock() : load("");
    }
    return pair;
  }

  private KeyPair unlock() throws IOException {
    IOException failure = new IOException("it needs its passphrase");
    for (int i = 0; i < TRIES && prompts.canUnlock(path.toString()); i++) {
      String passphrase = prompts.passphrase(host, path.toString());
      if (passphrase.isEmpty()) {
        break;
      }
      try {
        KeyPair unlocked = load(passphrase);
        prompts.unlocked(path.toString());
        return unlocked;
      } catch (IOException e) {
        failure = new IOException("the passphrase is wrong", e);
      }
    }
    throw failure;
  }

  private KeyPair load(String passphrase) throws IOException {
    FileKeyProvider provider;
    if (text.startsWith(OPENSSH)) {
      provider = new OpenSSHKeyV1KeyFile();
    } else if (text.startsWith("PuTTY-User-Key-File-")) {
      provider = new PuTTYKeyFile();
    } else if (text.contains("PRIVATE KEY-----")) {
      provider = new PKCS8KeyFile();
    } else {
      throw new IOException("it is not a private key");
    }
    try {
      provider.init(new StringReader(text), PasswordUtils.createOneOff(passphrase.toCharArray()));
      return new KeyPair(provider.getPublic(), provider.getPrivate());
    } catch (RuntimeException e) {
      throw new IOException("it cannot be read: " + LoginErrors.describe(e), e);
    }
  }
}
