package dev.berth.internal.transport.ssh.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.ClusterException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigParserTest {
  private static final String[] ALIASES = {"cedar", "cdr1", "cdr23", "Narval", "gpu.lab", "x"};
  private static final String[] PATTERNS = {
    "*", "cedar", "cdr?", "cdr??", "c*", "!cedar", "!cdr*", "narval", "Narval", "*.lab", "*.test",
    "?"
  };
  private static final String[] OPTIONS = {
    "HostName %h.site.test",
    "hostname=Login.Site.test",
    "HostName cedar",
    "User ann",
    "user = \"bo\"",
    "User cy # the lab's",
    "Port 2200",
    "PORT\t2201",
    "IdentityFile /keys/%r-%h",
    "IdentityFile=/keys/a",
    "IdentityFile \"/keys/with space\"",
    "IdentityFile /keys/with\\ slash",
    "CertificateFile '/keys/c-%n'",
    "ProxyJump none",
    "ProxyJump me@gate:2022",
    "ProxyJump gate,door",
    "ProxyCommand nc \"%h\" %p",
    "ProxyCommand none",
    "IdentitiesOnly yes",
    "IdentitiesOnly no",
    "ServerAliveInterval 1m5s",
    "ServerAliveInterval 7",
    "ConnectTimeout 9",
    "UserKnownHostsFile /kh/a \"/kh/b c\"",
    "UserKnownHostsFile /kh/%k-%p",
    "HostKeyAlias other",
    "StrictHostKeyChecking no",
    "ChallengeResponseAuthentication no",
    "PreferredAuthentications password,publickey",
    "# note",
    ""
  };

  @TempDir Path folder;

  @Test
  void agreesWithOpenSshOnRandomFiles() throws IOException {
    Optional<Path> ssh = LocalMachine.program("ssh");
    assumeTrue(ssh.isPresent() || Boolean.parseBoolean(System.getenv("CI")), "There is no ssh.");
    Files.createDirectory(folder.resolve("conf.d"));
    Random random = new Random(1);
    for (int i = 0; i < Integer.getInteger("berth.cases", 150); i++) {
      String included = text(random, 4, false);
      String alsoIncluded = text(random, 3, false);
      // The jump hosts end every chain, and the last line stands in for the user's own keys.
      String main =
          "Host gate door\nProxyJump none\nHost *\n"
              + text(random, 14, true)
              + "Host *\nIdentityFile /keys/last\n";
      Files.writeString(folder.resolve("conf.d/1.conf"), included);
      Files.writeString(folder.resolve("conf.d/2.conf"), alsoIncluded);
      SshTarget target =
          new SshTarget(
              pick(random, ALIASES),
              random.nextInt(4) == 0 ? "ann" : null,
              random.nextInt(4) == 0 ? 2022 : null,
              Files.writeString(folder.resolve("config"), main),
              null,
              null);
      assertEquals(
          summary(JumpRoute.to(target, ssh.orElseThrow())),
          summary(JumpRoute.to(target, null)),
          target + "\n" + main + "--- 1.conf\n" + included + "--- 2.conf\n" + alsoIncluded);
    }
  }

  private String text(Random random, int lines, boolean includes) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < lines; i++) {
      String line =
          switch (random.nextInt(10)) {
            case 0, 1 -> "Host " + pick(random, PATTERNS) + " " + pick(random, PATTERNS);
            case 2 ->
                "Match "
                    + criterion(random)
                    + (random.nextBoolean() ? "" : " " + criterion(random));
            case 3 ->
                includes
                    ? "Include " + folder + pick(random, "/conf.d/*.conf", "/c*/2.conf", "/no")
                    : "Match all";
            default -> "  " + pick(random, OPTIONS);
          };
      text.append(line).append(random.nextInt(5) == 0 ? "\r\n" : "\n");
    }
    return text.toString();
  }

  private static String criterion(Random random) {
    String hosts = pick(random, PATTERNS) + "," + pick(random, PATTERNS);
    return pick(random, "", "", "!")
        + pick(
            random,
            "host " + hosts,
            "originalhost " + hosts,
            "user a*,cy",
            "localuser *",
            "final",
            "canonical",
            "exec \"test %p = 22\"");
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private static List<String> summary(JumpRoute route) {
    return route.hops().map(ConfigParserTest::summary).toList();
  }

  private static String summary(HostConfig host) {
    return List.of(
            host.user() + "@" + host,
            host.identityFiles(),
            host.certificateFiles(),
            host.userKnownHosts().stream().filter(file -> file.startsWith("/kh")).toList(),
            host.value("proxycommand").map(host::expand),
            host.value("hostkeyalias"),
            host.value("preferredauthentications"),
            host.isOn("identitiesonly", false),
            host.isOn("stricthostkeychecking", true),
            host.isOn("kbdinteractiveauthentication", true),
            host.aliveSeconds(),
            host.connectSeconds())
        .toString();
  }

  @Test
  void reachesComputeNodesThroughTheLoginNode() throws IOException {
    String config =
        """
        Host cedar
          Hostname %h.site.test
        Host !cedar cdr? cdr??
          ProxyJump cedar
        Host *
          User me
        """;
    assertEquals(
        List.of("me@cedar.site.test", "me@cdr12"),
        route("cdr12", config.getBytes(UTF_8))
            .hops()
            .map(h -> h.user() + "@" + h.hostName())
            .toList());
  }

  @Test
  void readsFilesAsWindowsEditorsSaveThem() throws IOException {
    String config = "Host lab\r\n  Port 2222\r\n";
    for (byte[] bytes :
        List.of(
            ("\uFEFF" + config).getBytes(UTF_8),
            ("\uFEFF" + config).getBytes(UTF_16LE),
            config.getBytes(UTF_16))) {
      assertEquals(2222, route("lab", bytes).host().port());
      assertTrue(LocalMachine.markedCharset(folder.resolve("config")).isPresent());
    }
  }

  @Test
  void saysWhatIsWrongWithAFile() {
    assertFault("line 2: \"ssh\" is not a port", "Host lab\nPort ssh");
    assertFault("line 1: a quote is not closed", "User \"me");
    assertFault("line 1: Match host has no value", "Match host");
    assertFault("include each other in a circle", "Include " + folder.resolve("config"));
    assertFault("ProxyJump goes in a circle at gate", "ProxyJump gate");
    assertFault("is not an SSH host", "ProxyJump a;b");
  }

  @Test
  void refusesIncludesThatMultiplyWithoutEnd() throws IOException {
    for (int level = 0; level < 15; level++) {
      String line = "Include " + folder.resolve("level" + (level + 1)) + "\n";
      Files.writeString(folder.resolve("level" + level), line.repeat(10));
    }
    assertFault("10,000 files", "Include " + folder.resolve("level0"));
  }

  private void assertFault(String expected, String config) {
    String message =
        assertThrows(ClusterException.class, () -> route("lab", config.getBytes(UTF_8)))
            .getMessage();
    assertTrue(message.contains(expected), message);
  }

  @Test
  void readsUtf8BesideACommentInAnotherEncoding() throws IOException {
    byte[] config = "# ?\nUser zoë\n".getBytes(UTF_8);
    config[2] = (byte) 0xe9;

    assertThat(route("lab", config).host().user()).isEqualTo("zoë");
  }

  private JumpRoute route(String alias, byte[] config) throws IOException {
    Path file = Files.write(folder.resolve("config"), config);
    return JumpRoute.to(new SshTarget(alias, null, null, file, null, null), null);
  }
}
