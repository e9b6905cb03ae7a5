package dev.berth.internal.transport.ssh.auth;

import com.hierynomus.sshj.key.KeyAlgorithms;
import java.io.IOException;
import java.util.List;
import net.schmizz.sshj.common.Factory;
import net.schmizz.sshj.common.KeyType;
import net.schmizz.sshj.signature.Signature;
import net.schmizz.sshj.signature.SignatureRSA;

/** The algorithms for host keys and user keys, in order of preference. None uses SHA-1. */
public final class SignatureAlgorithms {
  public static final List<KeyAlgorithms.Factory> ALL =
      List.of(
          KeyAlgorithms.EdDSA25519(),
          KeyAlgorithms.ECDSASHANistp256(),
          KeyAlgorithms.ECDSASHANistp384(),
          KeyAlgorithms.ECDSASHANistp521(),
          KeyAlgorithms.RSASHA512(),
          KeyAlgorithms.RSASHA256(),
          KeyAlgorithms.EdDSA25519CertV01(),
          KeyAlgorithms.ECDSASHANistp256CertV01(),
          KeyAlgorithms.ECDSASHANistp384CertV01(),
          KeyAlgorithms.ECDSASHANistp521CertV01(),
          rsaCertificate(new SignatureRSA.FactoryRSASHA512()),
          rsaCertificate(new SignatureRSA.FactoryRSASHA256()));

  private SignatureAlgorithms() {}

  private static KeyAlgorithms.Factory rsaCertificate(Factory.Named<Signature> signature) {
    return new KeyAlgorithms.Factory(
        signature.getName() + KeyBlob.CERTIFICATE, signature, KeyType.RSA_CERT);
  }

  static Signature signature(String algorithm) throws IOException {
    return ALL.stream()
        .filter(factory -> factory.getName().equals(algorithm))
        .findFirst()
        .orElseThrow(() -> new IOException("only an agent or OpenSSH can sign with " + algorithm))
        .create()
        .newSignature();
  }
}
