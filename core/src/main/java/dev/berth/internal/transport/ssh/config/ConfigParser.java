package dev.berth.internal.transport.ssh.config;

import dev.berth.ClusterException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads ssh_config as OpenSSH does, for a machine that has no {@code ssh} to ask. */
final class ConfigParser {
  private static final int DEEPEST_INCLUDE = 16;
  private static final int MOST_INCLUDES = 10_000;

  private int included;
  private final SshTarget target;
  private final Map<String, List<String>> options = new HashMap<>();
  private final HostConfig soFar;
  private boolean wantsFinalPass;
  private boolean finalPass;

  private ConfigParser(SshTarget target) {
    this.target = target;
    this.soFar = new HostConfig(target, options);
  }

  static HostConfig resolve(SshTarget target) {
    return new ConfigParser(target).resolve();
  }

  private HostConfig resolve() {
    set("user", target.user());
    set("port", target.port());
    set("identityfile", target.identityFile());
    set("proxyjump", target.jumps());
    readFiles();
    options.put("hostname", List.of(hostName().toLowerCase(Locale.ROOT)));
    if (wantsFinalPass) {
      finalPass = true;
      readFiles();
    }
    return new HostConfig(target, Map.copyOf(options));
  }

  private String hostName() {
    return finalPass
        ? soFar.hostName()
        : soFar.hostName().replace("%h", target.alias()).replace("%%", "%");
  }

  private void readFiles() {
    Path userFolder = LocalMachine.home().resolve(".ssh");
    if (target.configFile() != null) {
      read(target.configFile(), userFolder, 0, true);
    } else {
      Path systemFolder = LocalMachine.systemSshFolder();
      read(userFolder.resolve("config"), userFolder, 0, true);
      read(systemFolder.resolve("ssh_config"), systemFolder, 0, true);
    }
  }

  /** A file included from a block that does not apply sets nothing, but its Match final counts. */
  private void read(Path file, Path includeBase, int depth, boolean applies) {
    if (!Files.isRegularFile(file)) {
      return;
    }
    int number = 0;
    try {
      boolean active = applies;
      for (String text : LocalMachine.readText(file).lines().toList()) {
        number++;
        Optional<ConfigLine> parsed = ConfigLine.parse(text);
        if (parsed.isEmpty()) {
          continue;
        }
        ConfigLine line = parsed.get();
        switch (line.keyword()) {
          case "host" ->
              active =
                  applies
                      && Wildcards.matchAny(line.words(), finalPass ? hostName() : target.alias());
          case "match" -> active = matches(line.words(), applies);
          case "include" -> include(line.words(), includeBase, depth + 1, active);
          default -> {
            if (active) {
              apply(line);
            }
          }
        }
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new ClusterException(
          "Cannot use " + file + " line " + number + ": " + e.getMessage(), e);
    }
  }

  private void apply(ConfigLine line) {
    String keyword = line.keyword();
    switch (keyword) {
      case "proxycommand" -> set(keyword, line.rest());
      case "port" -> set(keyword, SshTarget.parsePort(line.words().get(0)));
      case "challengeresponseauthentication" ->
          set("kbdinteractiveauthentication", line.words().get(0));
      case "userknownhostsfile", "globalknownhostsfile" ->
          options.putIfAbsent(keyword, line.words());
      default -> set(keyword, String.join(" ", line.words()));
    }
  }

  /**
   * The first value wins. Key files accumulate, and only the first of ProxyJump and ProxyCommand
   * counts.
   */
  private void set(String keyword, @Nullable Object value) {
    if (value == null
        || (keyword.equals("proxyjump") && options.containsKey("proxycommand"))
        || (keyword.equals("proxycommand") && options.containsKey("proxyjump"))) {
      return;
    }
    List<String> values = options.computeIfAbsent(keyword, unused -> new ArrayList<>());
    boolean addsUp = keyword.equals("identityfile") || keyword.equals("certificatefile");
    if (values.isEmpty() || (addsUp && !values.contains(value.toString()))) {
      values.add(value.toString());
    }
  }

  private boolean matches(List<String> criteria, boolean applies) throws IOException {
    boolean all = applies;
    for (Iterator<String> words = criteria.iterator(); words.hasNext(); ) {
      String word = words.next();
      boolean negated = word.startsWith("!");
      String[] parts = word.substring(negated ? 1 : 0).split("=", 2);
      String name = parts[0].toLowerCase(Locale.ROOT);
      if (name.equals("final") || name.equals("canonical")) {
        wantsFinalPass |= name.equals("final");
        all &= finalPass != negated;
      } else if (name.equals("all")) {
        all &= !negated;
      } else if (parts.length == 1 && !words.hasNext()) {
        throw new IllegalArgumentException("Match " + name + " has no value");
      } else {
        String argument = parts.length == 2 ? parts[1] : words.next();
        all = all && holds(name, argument) != negated;
      }
    }
    return all;
  }

  private boolean holds(String criterion, String argument) throws IOException {
    return switch (criterion) {
      case "host" -> Wildcards.matchHost(argument, hostName());
      case "originalhost" -> Wildcards.matchHost(argument, target.alias());
      case "user" -> Wildcards.matchList(argument, soFar.user());
      case "localuser" -> Wildcards.matchList(argument, LocalMachine.user());
      case "tagged" -> Wildcards.matchList(argument, soFar.value("tag").orElse(""));
      case "exec" -> succeeds(argument);
      default -> throw new IllegalArgumentException("Match " + criterion + " needs OpenSSH");
    };
  }

  private boolean succeeds(String command) throws IOException {
    Map<String, List<String>> named = new HashMap<>(options);
    named.put("hostname", List.of(hostName()));
    String line = new HostConfig(target, named).expand(command);
    return LocalProcess.run(LocalMachine.shellCommand(line)).succeeded();
  }

  private void include(List<String> patterns, Path base, int depth, boolean applies)
      throws IOException {
    if (depth > DEEPEST_INCLUDE) {
      throw new IllegalArgumentException("files include each other in a circle");
    }
    for (String pattern : patterns) {
      for (Path file : glob(pattern, base)) {
        if (++included > MOST_INCLUDES) {
          throw new IllegalArgumentException("Include names more than 10,000 files, the most");
        }
        read(file, base, depth, applies);
      }
    }
  }

  /** Expands one path element at a time, because a Path cannot hold a wildcard on Windows. */
  private static List<Path> glob(String pattern, Path base) throws IOException {
    String slashed = LocalMachine.WINDOWS ? pattern.replace('\\', '/') : pattern;
    String plainStart = slashed.replaceFirst("[^/]*[*?\\[].*", "");
    List<Path> found = List.of(base.resolve(LocalMachine.path(plainStart)));
    for (String name : slashed.substring(plainStart.length()).split("/", -1)) {
      if (!name.isEmpty()) {
        found = children(found, name);
      }
    }
    return found;
  }

  private static List<Path> children(List<Path> folders, String glob) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path folder : folders.stream().filter(Files::isDirectory).toList()) {
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, glob)) {
        entries.forEach(found::add);
      }
    }
    found.removeIf(path -> path.getFileName().toString().startsWith(".") && !glob.startsWith("."));
    found.sort(null);
    return found;
  }
}
