package dev.berth.internal.transport.ssh.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The host and options as given on the command line of {@code ssh}. They override ssh_config. */
public record SshTarget(
    String alias,
    @Nullable String user,
    @Nullable Integer port,
    @Nullable Path configFile,
    @Nullable String identityFile,
    @Nullable String jumps) {

  // Names end up in a ProxyCommand, so they hold nothing that a shell would act on.
  private static final String USER = "[\\p{L}\\p{N}_][\\p{L}\\p{N}_.@+=:,/\\\\-]*";
  private static final String HOST = "[\\p{L}\\p{N}_][\\p{L}\\p{N}_.+/-]*";
  private static final String IPV6 = "[\\p{XDigit}.]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*(?:%\\w+)?";
  private static final String IN_BRACKETS = "[\\w:.%][\\w:.%-]*";
  private static final Pattern DESTINATION =
      Pattern.compile(
          "(?:(?<user>%s)@)?(?:(?<bare>%s)|(?:(?<host>%s)|\\[(?<boxed>%s)])(?::(?<port>\\d+))?)"
              .formatted(USER, IPV6, HOST, IN_BRACKETS));

  /** Reads {@code [ssh://][user@]host[:port]}. */
  public static SshTarget parse(String destination) {
    String plain = destination.strip().replaceFirst("^ssh://(.*?)/?$", "$1");
    Matcher parts = DESTINATION.matcher(plain);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "\"%s\" is not an SSH host. Give an alias, user@host or ssh://user@host:port."
              .formatted(destination));
    }
    String host = parts.group("host") != null ? parts.group("host") : parts.group("boxed");
    String alias = host != null ? host : parts.group("bare");
    Integer port = parts.group("port") == null ? null : parsePort(parts.group("port"));
    return new SshTarget(alias, parts.group("user"), port, null, null, null);
  }

  public static int parsePort(String text) {
    int port = text.matches("\\d{1,5}") ? Integer.parseInt(text) : 0;
    if (port < 1 || port > 65535) {
      throw new IllegalArgumentException("\"" + text + "\" is not a port. Give 1 to 65535.");
    }
    return port;
  }

  public static String checkUser(String user) {
    if (!user.matches(USER)) {
      throw new IllegalArgumentException("\"" + user + "\" is not a user name.");
    }
    return user;
  }

  /** Returns the last host of a ProxyJump list, which is reached through the others. */
  SshTarget lastJump(String list) {
    int comma = list.lastIndexOf(',');
    SshTarget last = parse(list.substring(comma + 1));
    String earlier = comma < 0 ? null : list.substring(0, comma);
    return new SshTarget(last.alias, last.user, last.port, configFile, null, earlier);
  }

  /** Returns the equivalent options of {@code ssh}, except for the jump hosts. */
  public List<String> options() {
    List<String> options = new ArrayList<>();
    add(options, "-F", configFile);
    add(options, "-l", user);
    add(options, "-p", port);
    add(options, "-i", identityFile);
    return options;
  }

  private static void add(List<String> options, String flag, @Nullable Object value) {
    if (value != null) {
      options.addAll(List.of(flag, value.toString()));
    }
  }
}
