package dev.berth;

import static dev.berth.Refusals.assertBadArgument;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.profile.ProfileKey;
import dev.berth.internal.profile.ProfileKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ProfileTest {
  private final Profile profile = Profile.ssh("login");

  @Test
  void printsNoPasswordThatAUrlHolds() {
    Profile profile =
        Profile.local().with("conda.installer", "https://me:hush@example.org/micromamba");
    assertFalse(profile.toString().contains("hush"));
  }

  @Test
  void refusesAWarningThatWouldNeverCome() {
    Profile profile = Profile.local().with("defaults.time", "10m");
    JobSpec warned = JobSpec.of(Berth.cpu(1), "true").warningTime(Duration.ofMinutes(20));
    assertThrows(IllegalArgumentException.class, () -> Berth.preview(profile, warned.resumable()));
    assertThrows(IllegalArgumentException.class, () -> Berth.preview(Profile.local(), warned));
  }

  @Test
  void givesDefaultsUntilAKeyIsSetAndAfterItIsRemoved() {
    Profile quick = profile.idleTimeout(Duration.ofMillis(1500));

    assertEquals(Optional.of(Duration.ofMinutes(30)), profile.settingDuration("idleTimeout"));
    assertEquals(Optional.of(Duration.ofMillis(1500)), quick.settingDuration("idleTimeout"));
    assertEquals(profile, quick.without("idleTimeout"));
    assertEquals(Optional.empty(), profile.setting("scheduler"));
    assertEquals(List.of(), Profile.local().settingList("hosts"));
  }

  @Test
  void keepsAFamilyInOrderAndRemovesItAsAGroup() {
    Profile set = profile.with("env.B", "1").with("env.A", "").with("options.condor.MY.X", "2");

    assertEquals(List.of("B", "A"), List.copyOf(set.settingsUnder("env").keySet()));
    assertEquals(Map.of("MY.X", "2"), set.settingsUnder("options.condor"));
    assertEquals(profile, set.without("env").without("options.condor"));
  }

  @Test
  void namesTheNearestRightKey() {
    assertBadArgument(() -> profile.with("workdir", "/x"), "\"workDir\"");
    assertBadArgument(() -> profile.with("batchTime", "1h"), "\"limits.batchTime\"");
    assertBadArgument(() -> profile.with("loginenv.LANG", "C"), "\"loginEnv.LANG\"");
    assertBadArgument(() -> profile.setting("acount"), "\"account\"");
    assertBadArgument(() -> profile.with("password", "x"), "never stores passwords");
  }

  @Test
  void refusesBadValuesByKey() {
    assertBadArgument(() -> profile.with("port", "70000"), "port", "65535");
    assertBadArgument(() -> profile.with("transport", "telnet"), "auto, sshj, openssh");
    assertBadArgument(() -> profile.with("fileGrace", "90"), "fileGrace", "no unit");
    assertBadArgument(() -> profile.with("jupyter.ports", "5999-5900"), "range");
    assertBadArgument(() -> profile.with("env.A B", "1"), "variable's name");
    assertBadArgument(() -> profile.with("options.exclusive", ""), "a scheduler and an option");
    assertBadArgument(() -> profile.with("user", List.of("a", "b")), "not a list");
    assertBadArgument(() -> profile.idleTimeout(Duration.ZERO), "1s or more");
    assertBadArgument(() -> Profile.ssh("-p 22 login"), "no options");
  }

  @Test
  void printsNoVariablesValue() {
    String text = profile.with("env.HF_TOKEN", "hf_secret").toString();

    assertTrue(text.contains("env.HF_TOKEN"), text);
    assertFalse(text.contains("hf_secret"), text);
  }

  @Test
  void everyDefaultPassesItsOwnCheck() {
    for (ProfileKey key : ProfileKeys.ALL) {
      if (key.fallback() != null) {
        assertFalse(profile.with(key.name(), key.fallback()).equals(profile), key.name());
      }
    }
  }

  @Test
  void theKeysForJavaAreCheckedWhenSet() {
    assertEquals(List.of("java"), Profile.named("narval").settingList("java.modules"));
    assertBadArgument(() -> Profile.local().with("java.maxResult", "64"), "has no unit");
    assertBadArgument(() -> Profile.local().with("java.maxResult", "0M"), "above zero");
    assertBadArgument(() -> Profile.local().with("pool.idleTimeout", "500ms"), "1s or more");
  }

  @Test
  void theDocsListEveryKeyWithItsTypeAndDefault() throws IOException {
    String page = Files.readString(Path.of("../docs/profiles.md"));
    Set<String> documented = new TreeSet<>();
    Pattern.compile("(?m)^\\| `(\\S+)` \\| (\\w+) \\| ?`?(.*?)`? ?\\|")
        .matcher(page.substring(page.indexOf("## Keys")))
        .results()
        .forEach(row -> documented.add(row.group(1) + " " + row.group(2) + " " + row.group(3)));
    Set<String> known = new TreeSet<>();
    for (ProfileKey key : ProfileKeys.ALL) {
      String type = key.type().name().toLowerCase(Locale.ROOT);
      known.add(key.name() + " " + type + " " + (key.fallback() == null ? "" : key.fallback()));
    }

    assertEquals(List.of(), known.stream().filter(key -> !documented.contains(key)).toList());
    assertEquals(List.of(), documented.stream().filter(row -> !known.contains(row)).toList());
  }
}
