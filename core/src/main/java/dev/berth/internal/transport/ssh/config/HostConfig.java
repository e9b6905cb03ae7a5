package dev.berth.internal.transport.ssh.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The options that hold for one host, by lower-case keyword, as {@code ssh -G} prints them. It
 * supplies the defaults that the built-in parser leaves out.
 */
public record HostConfig(SshTarget target, Map<String, List<String>> options) {
  private static final Pattern TOKEN = Pattern.compile("%(.)");
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");
  private static final Pattern TIME = Pattern.compile("(\\d{1,6})([smh]?)");
  // ssh -G does not quote, so a space separates two files only where a path starts after it.
  private static final Pattern BETWEEN_FILES = Pattern.compile(" (?=[/~%$]|\\w:|__PROGRAMDATA__)");
  private static final Set<String> OFF = Set.of("no", "false", "off", "none");

  public List<String> all(String keyword) {
    return options.getOrDefault(keyword, List.of());
  }

  /** Returns the option's value, unless it is missing or {@code none}. */
  public Optional<String> value(String keyword) {
    return all(keyword).stream().findFirst().filter(value -> !value.equalsIgnoreCase("none"));
  }

  public boolean isOn(String keyword, boolean otherwise) {
    return all(keyword).isEmpty()
        ? otherwise
        : !OFF.contains(all(keyword).get(0).toLowerCase(Locale.ROOT));
  }

  /** Returns a count or a number of seconds, where 0 stands for "not set". */
  public int positive(String keyword, int otherwise) {
    int total = 0;
    for (Matcher part = TIME.matcher(value(keyword).orElse("")); part.find(); ) {
      int unit = part.group(2).equals("h") ? 3600 : part.group(2).equals("m") ? 60 : 1;
      total += Integer.parseInt(part.group(1)) * unit;
    }
    return total > 0 ? total : otherwise;
  }

  public String hostName() {
    return value("hostname").orElse(target.alias());
  }

  /** Returns the name that the host has in known_hosts. */
  public String keyName() {
    return value("hostkeyalias").orElse(hostName());
  }

  public String user() {
    return value("user").orElseGet(LocalMachine::user);
  }

  public int port() {
    return value("port").map(SshTarget::parsePort).orElse(22);
  }

  public int connectSeconds() {
    return positive("connecttimeout", 20);
  }

  public boolean setsKeepAlive() {
    return positive("serveraliveinterval", 0) > 0;
  }

  public int aliveSeconds() {
    return positive("serveraliveinterval", 10);
  }

  public int aliveCount() {
    return positive("serveralivecountmax", 3);
  }

  public List<Path> identityFiles() {
    Stream<String> defaults =
        Stream.of("rsa", "ecdsa", "ecdsa_sk", "ed25519", "ed25519_sk").map("~/.ssh/id_"::concat);
    return paths(all("identityfile").isEmpty() ? defaults : all("identityfile").stream());
  }

  public List<Path> certificateFiles() {
    return paths(all("certificatefile").stream());
  }

  public List<Path> userKnownHosts() {
    return files("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2");
  }

  public List<Path> globalKnownHosts() {
    String file = LocalMachine.systemSshFolder().resolve("ssh_known_hosts").toString();
    return files("globalknownhostsfile", file, file + "2");
  }

  private List<Path> files(String keyword, String... defaults) {
    return paths(
        all(keyword).isEmpty()
            ? Stream.of(defaults)
            : all(keyword).stream().flatMap(BETWEEN_FILES::splitAsStream));
  }

  private List<Path> paths(Stream<String> names) {
    return names.filter(name -> !name.equalsIgnoreCase("none")).map(this::path).distinct().toList();
  }

  public Path path(String name) {
    return LocalMachine.path(
        VARIABLE
            .matcher(expand(name))
            .replaceAll(v -> Matcher.quoteReplacement(LocalMachine.variable(v.group(1), ""))));
  }

  /** Replaces tokens such as {@code %h}. */
  public String expand(String text) {
    return TOKEN.matcher(text).replaceAll(t -> Matcher.quoteReplacement(token(t.group())));
  }

  private String token(String token) {
    return switch (token.charAt(1)) {
      case '%' -> "%";
      case 'C' -> sha1(expand("%l%h%p%r"));
      case 'd' -> LocalMachine.home().toString();
      case 'h' -> hostName();
      case 'j' -> value("proxyjump").orElse("");
      case 'k' -> value("hostkeyalias").orElse(target.alias());
      case 'L' -> LocalMachine.hostName().replaceFirst("\\..*", "");
      case 'l' -> LocalMachine.hostName();
      case 'n' -> target.alias();
      case 'p' -> Integer.toString(port());
      case 'r' -> user();
      case 'u' -> LocalMachine.user();
      default -> token;
    };
  }

  private static String sha1(String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-1").digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Names the host in a message: {@code narval (login.example.org port 22)}. */
  @Override
  public String toString() {
    String address = hostName() + " port " + port();
    return target.alias().equals(hostName()) ? address : target.alias() + " (" + address + ")";
  }
}
