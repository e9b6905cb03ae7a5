package dev.berth.internal.transport;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A connected login node, with what Berth learned of it at login. */
public final class Host implements Shell {
  private static final Script HELLO = Scripts.load("transport/hello.sh");
  private static final List<String> NEEDED =
      List.of("cat", "date", "dd", "head", "ln", "mkdir", "mv", "rm", "sleep", "tail", "tar", "wc");

  private final String name;
  private final Profile profile;
  private final Transport transport;
  private final Link link;
  private final String home;
  private final String user;
  private final String scratch;
  private final String start;
  private volatile String machine;
  private final String temporary;
  private final List<String> tools;
  private final String workDir;

  private Host(String name, Profile profile, Transport transport, Link link, List<String> facts) {
    this.name = name;
    this.profile = profile;
    this.transport = transport;
    this.link = link;
    this.home = facts.get(0);
    this.user = facts.get(1);
    this.scratch = facts.get(2);
    this.start = facts.get(3);
    this.machine = facts.get(4);
    this.temporary = facts.get(5);
    this.tools = facts.subList(6, facts.size());
    this.workDir = expand(profile.workDir());
  }

  /**
   * Logs in, with a single try.
   *
   * @param name the host as the profile names it
   * @param sought the schedulers' commands, which {@link #has} will be asked about
   */
  public static Host connect(
      String name, Profile profile, Transport transport, List<String> sought) {
    Duration outage = profile.settingDuration("outageTimeout").orElseThrow();
    Link link =
        new Link(name, transport, !(transport instanceof LocalTransport), setup(profile), outage);
    boolean reached = false;
    try {
      link.connect();
      List<String> tools = new ArrayList<>(NEEDED);
      tools.addAll(sought);
      String facts = link.run(HELLO.with(tools)).stdout();
      Host host = new Host(name, profile, transport, link, List.of(facts.split("\0", -1)));
      List<String> missing = NEEDED.stream().filter(tool -> !host.has(tool)).toList();
      if (!missing.isEmpty()) {
        throw new ClusterException(
            "%s lacks %s. Install or put on PATH what it lacks."
                .formatted(name, String.join(", ", missing)));
      }
      reached = true;
      return host;
    } finally {
      if (!reached) {
        link.close(new ClusterException("The login to " + name + " was given up."));
      }
    }
  }

  private static String setup(Profile profile) {
    StringBuilder lines = new StringBuilder();
    profile
        .settingsUnder("loginEnv")
        .forEach(
            (key, value) ->
                lines.append("export " + key + "=" + PathTemplate.asWord(value) + "\n"));
    List<String> path = profile.settingList("path").stream().map(PathTemplate::asWord).toList();
    if (!path.isEmpty()) {
      lines.append("export PATH=").append(String.join(":", path)).append(":\"$PATH\"\n");
    }
    return lines.toString();
  }

  /** Returns the host as the profile names it. */
  public String name() {
    return name;
  }

  /** Keeps a renamed machine's old name, which its queue and its jobs' records use. */
  public void keepMachineName(String earlier) {
    machine = earlier;
  }

  public Link link() {
    return link;
  }

  public Transport transport() {
    return transport;
  }

  /** Returns a folder on the host's own disk for files that last no longer than a login. */
  public String temporary() {
    return temporary;
  }

  public boolean has(String tool) {
    return tools.contains(tool);
  }

  @Override
  public boolean hasScheduler() {
    return tools.stream().anyMatch(tool -> !tool.isEmpty() && !NEEDED.contains(tool));
  }

  @Override
  public Reply run(Script script) {
    return link.run(script);
  }

  @Override
  public Profile profile() {
    return profile;
  }

  @Override
  public String user() {
    return user;
  }

  @Override
  public String workDir() {
    return workDir;
  }

  @Override
  public String machine() {
    return machine;
  }

  @Override
  public String expand(String path) {
    String expanded = PathTemplate.expand(path, this::variable);
    if (!expanded.startsWith("/")) {
      expanded = expanded.equals(".") ? start : start + "/" + expanded;
    }
    return expanded.replaceFirst("(?<=[^/])/+\\z", "");
  }

  private String variable(String variable) {
    return switch (variable) {
      case "HOME" -> home;
      case "USER" -> user;
      default ->
          profile
              .setting("scratch")
              .map(path -> PathTemplate.expand(path, this::sessionVariable))
              .orElseGet(() -> sessionVariable(variable));
    };
  }

  private String sessionVariable(String variable) {
    if (!variable.equals("SCRATCH")) {
      return variable(variable);
    }
    if (scratch.isEmpty()) {
      throw new ClusterException(
          "A path uses $SCRATCH, which is not set on %s. Set the profile's \"scratch\" to that folder."
              .formatted(name));
    }
    return scratch;
  }
}
