package dev.berth.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.ClusterException;
import dev.berth.internal.access.ConfigFolder.Credentials;
import dev.berth.internal.access.ConfigFolder.Entry;
import dev.berth.internal.access.HostNames.Target;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Random;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigFolderTest {
  private static final String A = "20260101-000000-aaaaaa";
  private static final String B = "20260101-000000-bbbbbb";

  @TempDir Path home;

  private static Entry add(ConfigFolder config, String allocation, String environment, int port) {
    Credentials login = new Credentials(port, "lab user", new ClientKey(), "type key");
    return config.add("Narval", new Target(allocation, environment), login, id -> true);
  }

  private static String output(String... words) throws Exception {
    assumeTrue(LocalMachine.program(words[0]).isPresent(), "This needs OpenSSH's client.");
    Process process = new ProcessBuilder(words).redirectErrorStream(true).start();
    String text = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), text);
    return text;
  }

  private static List<String> settings(Path config, String host) throws Exception {
    return output("ssh", "-G", "-F", config.toString(), host).lines().toList();
  }

  @Test
  void opensshReadsTheIncludeLineAndTheKeyUnderOddFolders() throws Exception {
    Random random = new Random(17);
    for (int i = 0; i < 10; i++) {
      StringBuilder name = new StringBuilder("a ");
      random.ints(8, 0, 16).forEach(at -> name.append(" '#=$&()~!,;]}+x".charAt(at)));
      ConfigFolder config = new ConfigFolder(home.resolve(name.toString()));
      Credentials login = new Credentials(2000 + i, "lab user", new ClientKey(), "type key");
      Entry entry = config.add("narval", new Target(A, "e"), login, id -> true);
      String own = "\nHost *\n User me\n StrictHostKeyChecking no\n ProxyJump gate\n";
      Path users = home.resolve("config");
      Files.writeString(users, ConfigText.include(config.file(), home, false) + own);

      Path key = entry.folder().resolve("key");
      List<String> settings = settings(users, "berth-narval");
      List<String> expected =
          List.of(
              "port " + (2000 + i),
              "user lab user",
              "stricthostkeychecking true",
              "identityfile " + key);
      assertTrue(settings.containsAll(expected), settings::toString);
      assertFalse(settings.contains("proxyjump gate"));
      assertTrue(settings(users, "other").contains("user me"));
      assertEquals(login.key().authorizedKey() + " berth\n", output("ssh-keygen", "-yf", "" + key));
      assertEquals(
          "rwx------",
          PosixFilePermissions.toString(Files.getPosixFilePermissions(entry.folder())));
      config.remove(entry);
      assertFalse(Files.exists(entry.folder()));
    }
  }

  @Test
  void whatAKilledProgramLeftIsRemovedAndItsNameLeadsNowhere() throws Exception {
    ConfigFolder living = new ConfigFolder(home.resolve("living"));
    Entry entry = add(living, A, "e", 2000);
    // A copy has the files and no lock, as after a kill.
    PathUtils.copyDirectory(home.resolve("living"), home.resolve("killed"));
    living.remove(entry);

    ConfigFolder config = new ConfigFolder(home.resolve("killed"));
    Entry next = add(config, B, "e", 2001);
    assertEquals("berth-narval-2", next.name());
    assertFalse(Files.exists(home.resolve("killed").resolve(entry.folder().getFileName())));
    assertTrue(
        settings(config.file(), "berth-narval").stream()
            .anyMatch(line -> line.matches("hostname .*\\.invalid")));
    config.remove(next);
  }

  @Test
  void anotherEnvironmentHasAnotherNameOnlyWhileBothAreOpen() {
    ConfigFolder config = new ConfigFolder(home);
    config.remove(add(config, A, "bare", 2000));
    Entry venv = add(config, A, "venv", 2001);
    Entry conda = add(config, A, "conda", 2002);
    assertEquals(List.of("berth-narval", "berth-narval-2"), List.of(venv.name(), conda.name()));
    config.remove(venv);
    config.remove(conda);

    Entry again = add(config, A, "conda", 2003);
    assertEquals("berth-narval-2", again.name());
    config.remove(again);
  }

  @Test
  void anyProfileGivesAPlainHostName() {
    assertEquals("berth-me-login-example-org", HostNames.first("Me@login.example.org"));
    Random random = new Random(17);
    for (int i = 0; i < 1000; i++) {
      StringBuilder profile = new StringBuilder();
      random.ints(random.nextInt(60), 0, 300).forEach(profile::appendCodePoint);
      String name = HostNames.first(profile.toString());
      assertTrue(name.matches("berth(-[a-z0-9]+)+"), name);
    }
  }

  @Test
  void onWindowsTheIncludeLineStartsAtHome() {
    assertEquals(
        "Include \"~/AppData/Roaming/berth/ssh/config\"",
        ConfigText.include(home.resolve("AppData/Roaming/berth/ssh/config"), home, true));
  }

  @Test
  void refusesAFolderThatSshWouldMisread() {
    String message =
        assertThrows(ClusterException.class, () -> new ConfigFolder(home.resolve("100%d")))
            .getMessage();
    assertTrue(message.contains("BERTH_CONFIG_DIR"), message);
  }
}
