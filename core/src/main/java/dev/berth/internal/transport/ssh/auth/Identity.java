package dev.berth.internal.transport.ssh.auth;

import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A key or certificate to offer, and what signs for it.
 *
 * @param signsSilently whether signing needs no prompt or touch, so that the server need not first
 *     be asked whether it accepts the key
 * @param needsPassphrase whether it takes a passphrase
 */
public record Identity(
    String name,
    PublicKeySource key,
    Signer signer,
    boolean signsSilently,
    boolean needsPassphrase) {
  /** Gives the public key, which in an old key format takes the passphrase. */
  public interface PublicKeySource {
    KeyBlob get() throws IOException;
  }

  /** Gives a signature in SSH's wire form. */
  public interface Signer {
    byte[] sign(String algorithm, byte[] data) throws IOException;
  }

  /**
   * Lists what to offer. Configured keys come first, because an agent with many keys can use up the
   * server's MaxAuthTries. A key that cannot be read stays in the list, and says why when it is
   * tried.
   */
  public static List<Identity> all(HostConfig host, LoginPrompts prompts) {
    Map<KeyBlob, Identity> inAgent =
        SshAgentClient.of(host).map(SshAgentClient::identities).orElseGet(LinkedHashMap::new);
    List<Identity> first = new ArrayList<>();
    List<Identity> last = new ArrayList<>();
    for (Path path : host.identityFiles()) {
      Path file = Files.exists(path) ? path : Path.of(path + ".pub");
      if (!Files.exists(file)) {
        if (!isDefault(path)) {
          first.add(broken(path, new IOException("there is no such file")));
        }
        continue;
      }
      try {
        for (Identity identity : ofFile(file, host, prompts, inAgent)) {
          // Try the agent's keys before asking for the passphrase of a default key.
          (identity.needsPassphrase && isDefault(path) ? last : first).add(identity);
        }
      } catch (IOException e) {
        first.add(broken(path, e));
      }
    }
    if (!host.isOn("identitiesonly", false)) {
      first.addAll(inAgent.values());
    }
    first.addAll(last);
    return first;
  }

  private static boolean isDefault(Path path) {
    return LocalMachine.home().resolve(".ssh").equals(path.getParent())
        && path.getFileName().toString().matches("id_(rsa|dsa|xmss|(ecdsa|ed25519)(_sk)?)");
  }

  private static Identity broken(Path path, IOException why) {
    PublicKeySource key =
        () -> {
          throw why;
        };
    return new Identity(path.toString(), key, (algorithm, data) -> new byte[0], false, false);
  }

  /** Returns a file's key and its certificates, and takes them out of the agent's list. */
  private static List<Identity> ofFile(
      Path path, HostConfig host, LoginPrompts prompts, Map<KeyBlob, Identity> inAgent)
      throws IOException {
    KeyFile file = new KeyFile(path, host.hostName(), prompts);
    Optional<KeyBlob> key = file.clearPublicKey();
    boolean encrypted = file.isEncrypted();
    Identity onDisk =
        new Identity(path.toString(), file::publicKey, file::sign, !encrypted, encrypted);
    Identity plain = key.map(inAgent::remove).map(held -> held.as(path, held.key)).orElse(onDisk);
    List<Identity> identities = new ArrayList<>();
    Path sibling = Path.of(path.toString().replaceFirst("\\.pub$", "") + "-cert.pub");
    for (Path named :
        Stream.concat(host.certificateFiles().stream(), Stream.of(sibling)).distinct().toList()) {
      KeyBlob.read(named)
          .filter(certificate -> key.map(certificate.plain()::equals).orElse(named.equals(sibling)))
          .ifPresent(certificate -> identities.add(plain.as(named, () -> certificate)));
    }
    for (KeyBlob held : List.copyOf(inAgent.keySet())) {
      if (key.equals(Optional.of(held.plain()))) {
        identities.add(inAgent.remove(held));
      }
    }
    identities.add(plain);
    return identities;
  }

  private Identity as(Path file, PublicKeySource offered) {
    return new Identity(file.toString(), offered, signer, signsSilently, needsPassphrase);
  }
}
