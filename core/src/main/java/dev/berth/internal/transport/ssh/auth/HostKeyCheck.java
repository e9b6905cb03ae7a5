package dev.berth.internal.transport.ssh.auth;

import com.hierynomus.sshj.userauth.certificate.Certificate;
import dev.berth.ConnectionException;
import dev.berth.internal.transport.ssh.auth.KnownHosts.KnownKey;
import dev.berth.internal.transport.ssh.config.HostConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.security.PublicKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import net.schmizz.sshj.common.Buffer;
import net.schmizz.sshj.common.KeyType;
import net.schmizz.sshj.common.SSHRuntimeException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a server's host key against known_hosts, by OpenSSH's rules. */
public final class HostKeyCheck {
  private static final Logger LOG = LoggerFactory.getLogger(HostKeyCheck.class);
  private static final int HOST_CERTIFICATE = 2;

  private final HostConfig host;
  private final String bareName;
  private final String name;
  private final List<KnownKey> known;
  private final List<KnownKey> knownWithoutPort;

  public HostKeyCheck(HostConfig host) throws IOException {
    if (host.value("revokedhostkeys").isPresent()) {
      throw LoginErrors.hostKey(
          "Only the system's ssh can check RevokedHostKeys for " + host + ".");
    }
    this.host = host;
    boolean aliased = host.value("hostkeyalias").isPresent();
    bareName = host.keyName().toLowerCase(Locale.ROOT);
    name = aliased || host.port() == 22 ? bareName : "[" + bareName + "]:" + host.port();
    List<Path> files = new ArrayList<>(host.userKnownHosts());
    files.addAll(host.globalKnownHosts());
    known = KnownHosts.find(files, name);
    knownWithoutPort = name.equals(bareName) ? List.of() : KnownHosts.find(files, bareName);
  }

  /** Tells whether the server's key of this type could be checked, and so should be asked for. */
  public boolean knows(String keyType) {
    return (known.isEmpty() ? knownWithoutPort : known)
        .stream()
            .anyMatch(
                entry ->
                    keyType.endsWith(KeyBlob.CERTIFICATE)
                        ? entry.marker().equals(KnownHosts.AUTHORITY)
                        : entry.marker().equals(KnownHosts.PLAIN)
                            && entry.key().type().equals(keyType));
  }

  /**
   * Throws unless the login may go on.
   *
   * @return false if the key has changed and the user allows that: no secret may be sent then
   */
  public boolean verify(PublicKey offered, LoginPrompts prompts) {
    KeyBlob key = KeyBlob.of(offered).plain();
    refuseIfRevoked(key);
    String certificateFault = "";
    if (offered instanceof Certificate<?> certificate) {
      KeyBlob authority = KeyBlob.of(certificate.getSignatureKey());
      refuseIfRevoked(authority);
      if (find(KnownHosts.AUTHORITY, authority).isPresent()) {
        Optional<String> certificateProblem = certificateProblem(certificate);
        if (certificateProblem.isEmpty()) {
          return true;
        }
        certificateFault = " Its certificate is not valid: " + certificateProblem.get() + ".";
      }
    }
    List<KnownKey> plain = known.stream().filter(e -> e.marker().equals(KnownHosts.PLAIN)).toList();
    if (plain.isEmpty()) {
      if (find(KnownHosts.PLAIN, key).isEmpty() && !isExemptLoopback()) {
        addUnknownKey(key, certificateFault, prompts);
      }
      return true;
    }
    if (plain.stream().anyMatch(entry -> entry.key().equals(key)) || isExemptLoopback()) {
      return true;
    }
    if (host.isOn("stricthostkeychecking", true)) {
      throw changed(key, plain.get(0));
    }
    LOG.warn("The host key of {} has changed, so no password or code is sent to it", host);
    return false;
  }

  private boolean isExemptLoopback() {
    return host.isOn("nohostauthenticationforlocalhost", false)
        && host.value("hostkeyalias").isEmpty()
        && host.value("proxyjump").isEmpty()
        && host.value("proxycommand").isEmpty()
        && bareName.matches("localhost|127(\\.\\d+){3}|::1");
  }

  private Optional<KnownKey> find(String marker, KeyBlob key) {
    return Stream.concat(known.stream(), knownWithoutPort.stream())
        .filter(entry -> entry.marker().equals(marker) && entry.key().plain().equals(key))
        .findFirst();
  }

  private void refuseIfRevoked(KeyBlob key) {
    Optional<KnownKey> revoked = find(KnownHosts.REVOKED, key);
    if (revoked.isPresent()) {
      throw LoginErrors.hostKey(
          "The host key of %s (%s) is revoked in %s. Tell the site's administrators."
              .formatted(host, key.fingerprint(), revoked.get().place()));
    }
  }

  /** sshj checks the signature, names and dates, but not that the certificate is a host's. */
  private Optional<String> certificateProblem(Certificate<?> certificate) {
    if (certificate.getType() != HOST_CERTIFICATE || !certificate.getCritOptions().isEmpty()) {
      return Optional.of("it is not a plain host certificate");
    }
    try {
      byte[] signed = KeyBlob.of(certificate).bytes();
      return Optional.ofNullable(
          KeyType.CertUtils.verifyHostCertificate(signed, certificate, bareName));
    } catch (Buffer.BufferException | SSHRuntimeException e) {
      return Optional.of(e.toString());
    }
  }

  private ConnectionException changed(KeyBlob key, KnownKey old) {
    return LoginErrors.hostKey(
        ("The host key of %s has changed: it is now %s, and %s has %s. Someone may be listening in."
                + " If the site confirms the new key, run: ssh-keygen -R \"%s\" -f \"%s\"")
            .formatted(
                host, key.fingerprint(), old.place(), old.key().fingerprint(), name, old.file()));
  }

  private void addUnknownKey(KeyBlob key, String certificateFault, LoginPrompts prompts) {
    String unknown =
        "The host key of %s is unknown: %s %s.%s"
            .formatted(host, key.type(), key.fingerprint(), certificateFault);
    switch (host.value("stricthostkeychecking").orElse("ask").toLowerCase(Locale.ROOT)) {
      case "no", "false", "off", "accept-new" -> LOG.info("{} It is accepted.", unknown);
      case "ask" -> prompts.confirmHostKey(host.hostName(), unknown);
      default ->
          throw LoginErrors.hostKey(
              unknown + " StrictHostKeyChecking is on, so add the site's key to known_hosts.");
    }
    for (Path file : host.userKnownHosts().stream().limit(1).toList()) {
      try {
        KnownHosts.add(file, name, key, host.isOn("hashknownhosts", false));
      } catch (IOException e) {
        LOG.warn("Cannot add the host key of {} to {}: {}", host, file, e.toString());
      }
    }
  }
}
