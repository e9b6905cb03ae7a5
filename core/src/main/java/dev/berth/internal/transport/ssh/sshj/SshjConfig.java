package dev.berth.internal.transport.ssh.sshj;

import com.hierynomus.sshj.key.KeyAlgorithm;
import com.hierynomus.sshj.key.KeyAlgorithms;
import com.hierynomus.sshj.transport.cipher.BlockCiphers;
import com.hierynomus.sshj.transport.cipher.GcmCiphers;
import com.hierynomus.sshj.transport.kex.DHGroups;
import com.hierynomus.sshj.transport.kex.ExtInfoClientFactory;
import com.hierynomus.sshj.transport.mac.Macs;
import dev.berth.internal.transport.ssh.auth.HostKeyCheck;
import dev.berth.internal.transport.ssh.auth.KeyBlob;
import dev.berth.internal.transport.ssh.auth.SignatureAlgorithms;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.Wildcards;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import net.schmizz.keepalive.KeepAliveProvider;
import net.schmizz.sshj.Config;
import net.schmizz.sshj.ConfigImpl;
import net.schmizz.sshj.common.Factory;
import net.schmizz.sshj.common.LoggerFactory;
import net.schmizz.sshj.transport.compression.NoneCompression;
import net.schmizz.sshj.transport.kex.Curve25519SHA256;
import net.schmizz.sshj.transport.kex.DHGexSHA256;
import net.schmizz.sshj.transport.kex.ECDHNistP;
import net.schmizz.sshj.transport.kex.KeyExchange;
import net.schmizz.sshj.transport.random.JCERandom;
import net.schmizz.sshj.transport.random.SingletonRandomFactory;
import org.slf4j.Logger;
import org.slf4j.helpers.NOPLogger;

/** Sets sshj up with the JDK's cryptography, and with none of its SHA-1 or CBC defaults. */
public final class SshjConfig {
  private SshjConfig() {}

  private static ConfigImpl basics() {
    ConfigImpl config = new ConfigImpl();
    config.setVersion("Berth");
    config.setLoggerFactory(new DebugOnly());
    config.setRandomFactory(new SingletonRandomFactory(new JCERandom.Factory()));
    config.setKeepAliveProvider(KeepAliveProvider.HEARTBEAT);
    config.setCompressionFactories(List.of(new NoneCompression.Factory()));
    // HostKeyCheck verifies certificates, against the real host name.
    config.setVerifyHostKeyCertificates(false);
    // The Watchdog handles timeouts instead.
    config.setTimeoutMs(0);
    return config;
  }

  /**
   * For a server that Berth started with a key of its own. Every OpenSSH has these, also under
   * FIPS.
   */
  public static Config forOwnServer() {
    ConfigImpl config = basics();
    config.setKeyExchangeFactories(List.of(new ECDHNistP.Factory256()));
    config.setKeyAlgorithms(List.of(KeyAlgorithms.ECDSASHANistp256()));
    config.setCipherFactories(List.of(GcmCiphers.AES128GCM(), BlockCiphers.AES128CTR()));
    config.setMACFactories(List.of(Macs.HMACSHA2256()));
    return config;
  }

  static Config config(HostConfig host, HostKeyCheck hostKeys) {
    ConfigImpl config = basics();
    config.setKeyExchangeFactories(keyExchanges(host));
    config.setKeyAlgorithms(hostKeyAlgorithms(host, hostKeys));
    config.setCipherFactories(
        allowed(
            host,
            "ciphers",
            List.of(
                GcmCiphers.AES128GCM(),
                GcmCiphers.AES256GCM(),
                BlockCiphers.AES128CTR(),
                BlockCiphers.AES192CTR(),
                BlockCiphers.AES256CTR(),
                ChaChaPoly.FACTORY)));
    config.setMACFactories(
        allowed(
            host,
            "macs",
            List.of(
                Macs.HMACSHA2256Etm(),
                Macs.HMACSHA2512Etm(),
                Macs.HMACSHA2256(),
                Macs.HMACSHA2512())));
    return config;
  }

  private static List<Factory.Named<KeyExchange>> keyExchanges(HostConfig host) {
    List<Factory.Named<KeyExchange>> exchanges =
        allowed(
            host,
            "kexalgorithms",
            List.of(
                new Curve25519SHA256.Factory(),
                new Curve25519SHA256.FactoryLibSsh(),
                new ECDHNistP.Factory256(),
                new ECDHNistP.Factory384(),
                new ECDHNistP.Factory521(),
                DHGroups.Group16SHA512(),
                DHGroups.Group18SHA512(),
                DHGroups.Group14SHA256(),
                new DHGexSHA256.Factory()));
    exchanges.add(new ExtInfoClientFactory());
    return exchanges;
  }

  /**
   * Puts first the key types that known_hosts has for the host, and keeps the configured order
   * among those.
   */
  private static List<Factory.Named<KeyAlgorithm>> hostKeyAlgorithms(
      HostConfig host, HostKeyCheck hostKeys) {
    String list = host.value("hostkeyalgorithms").orElse("");
    // A list that adds or removes algorithms sets no order.
    List<String> wanted =
        list.matches("[+-].*") ? List.of() : List.of(list.replace("^", "").split(",", -1));
    List<KeyAlgorithms.Factory> ordered = new ArrayList<>(SignatureAlgorithms.ALL);
    ordered.sort(
        Comparator.comparingInt((KeyAlgorithms.Factory key) -> rank(key, hostKeys))
            .thenComparingInt(key -> position(key.getName(), wanted))
            .thenComparing(key -> !key.getName().endsWith(KeyBlob.CERTIFICATE)));
    return allowed(host, "hostkeyalgorithms", List.copyOf(ordered));
  }

  private static int rank(KeyAlgorithms.Factory algorithm, HostKeyCheck hostKeys) {
    String type = algorithm.getKeyType().toString();
    return hostKeys.knows(type) ? 0 : type.endsWith(KeyBlob.CERTIFICATE) ? 2 : 1;
  }

  private static int position(String name, List<String> patterns) {
    return (int) patterns.stream().takeWhile(each -> !Wildcards.matchList(each, name)).count();
  }

  private static <T> List<Factory.Named<T>> allowed(
      HostConfig host, String keyword, List<Factory.Named<T>> supported) {
    String list = host.value(keyword).orElse("*");
    String patterns =
        switch (list.charAt(0)) {
          case '+', '^' -> "*";
          case '-' -> "*,!" + list.substring(1).replace(",", ",!");
          default -> list;
        };
    List<Factory.Named<T>> allowed = new ArrayList<>(supported);
    allowed.removeIf(factory -> !Wildcards.matchList(patterns, factory.getName()));
    return allowed;
  }

  /** sshj logs each lost link as an error with a stack trace, which Berth reports by itself. */
  private static final class DebugOnly implements LoggerFactory {
    @Override
    public Logger getLogger(String name) {
      Logger logger = DEFAULT.getLogger(name);
      return logger.isDebugEnabled() ? logger : NOPLogger.NOP_LOGGER;
    }

    @Override
    public Logger getLogger(Class<?> type) {
      return getLogger(type.getName());
    }
  }
}
