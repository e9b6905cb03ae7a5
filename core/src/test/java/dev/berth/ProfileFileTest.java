package dev.berth;

import static dev.berth.Refusals.assertBadArgument;
import static dev.berth.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.profile.ProfileFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProfileFileTest {
  @TempDir Path folder;

  @Test
  void readsFormatOne() throws IOException {
    Profile lab = load(formatOne(), "lab");

    assertEquals("lab", lab.name());
    assertEquals(List.of("login.lab.test"), lab.settingList("hosts"));
    assertEquals(OptionalInt.of(2222), lab.settingInt("port"));
    assertEquals(Optional.of(folder.resolve("keys/lab").toString()), lab.setting("identityFile"));
    assertEquals(List.of("/opt/slurm/bin", "~/bin"), lab.settingList("path"));
    assertEquals(Map.of("GREETING", "grüß dich"), lab.settingsUnder("env"));
    assertTrue(lab.settingFlag("rules.noPartition"));
    assertEquals(
        Map.of("condor.MY.Project", "\"vision\"", "slurm.exclusive", ""),
        lab.settingsUnder("options"));
  }

  @Test
  void laysTheUsersProfilesOverTheBuiltInOnes() throws IOException {
    Profile quick = load(formatOne(), "quick");

    assertEquals(List.of("narval.alliancecan.ca"), quick.settingList("hosts"));
    assertEquals(Optional.of("def-lab"), quick.setting("account"));
    assertEquals(Optional.of(Duration.ofMinutes(30)), quick.settingDuration("defaults.time"));
    assertEquals(Optional.of(Duration.ofDays(7)), quick.settingDuration("limits.batchTime"));
    assertEquals(OptionalInt.empty(), quick.settingInt("limits.jobs"));
  }

  @Test
  void aProfileMayExtendTheBuiltInOneOfItsOwnName() throws IOException {
    assertEquals(
        load(profiles("fir: {user: 'me'}"), "fir"),
        load(profiles("fir: {extends: 'fir', user: 'me'}"), "fir"));
  }

  @Test
  void nullRemovesAnInheritedGroupAndSparesTheProfilesOwnKeys() throws IOException {
    Profile own = load(profiles("a: {extends: 'nibi', 'limits.nodes': 2, limits: null}"), "a");

    assertEquals(Map.of("nodes", "2"), own.settingsUnder("limits"));
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8, true",
    "UTF-16LE, true",
    "UTF-16BE, true",
    "UTF-16LE, false",
    "UTF-16BE, false",
    "windows-1252, false"
  })
  void readsFilesAsEditorsSaveThem(Charset charset, boolean mark) throws IOException {
    Profile expected = load(formatOne(), "lab");
    String typed =
        "// mine\n" + formatOne().replace("\"~/bin\"]", "\"~/bin\", /* more */]") + "# end\n";
    Path file = folder.resolve("saved.json");
    Files.writeString(file, (mark ? "\uFEFF" : "") + typed.replace("\n", "\r\n"), charset);

    assertEquals(expected, Profile.load(file, "lab"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          acount: 'x'                           | Did you mean "account"
          limit: {jobs: 1}                      | Did you mean "limits"
          limits: {job: 1}                      | Did you mean "limits.jobs"
          extend: 'fir'                         | Did you mean "extends"
          extends: 'narvl'                      | Did you mean "narval"
          extends: ['fir']                      | the name of one profile
          gpu: 'a100'                           | is a group
          password: 'hunter2'                   | never stores passwords
          idleTimeout: 30                       | no unit
          user: ['a', 'b']                      | one plain value
          path: [{}]                            | a list of plain values
          user: 'a', user: 'b'                  | already set on line 3
          host: 'a', hosts: ['b']               | already set on line 3
          'gpu.model': 'a', gpu: {model: 'b'}   | already set on line 3
          sshConfig: 'C:\\Users\\me'            | backslash must be doubled
          sshConfig: 'C:\\temp'                 | backslash must be doubled
          user: me                              | must be in quotes
          user: “me”                            | curly quote
          user: 'a' port: 22                    | comma
          """)
  void reportsAMistakeWithItsLine(String mistake, String words) {
    assertRefused(
        () -> load(profiles("\r\na: {\n" + mistake + "}"), "a"), "profiles.json, line 3: ", words);
  }

  @Test
  void readsAFencedSampleAndAWholeNumberWithAPoint() throws IOException {
    String fenced = "```json\n" + formatOne().replace("2222", "2222.0") + "```\n";

    assertEquals(load(formatOne(), "lab"), load(fenced, "lab"));
  }

  @Test
  void aMistakeInOneProfileLeavesTheOthersUsable() throws IOException {
    assertEquals(
        Optional.of("me"), load(profiles("a: {x: 1}, b: {user: 'me'}"), "b").setting("user"));
  }

  @Test
  void refusesFilesThatItCannotUse() {
    assertRefused(() -> load("{other: 1, version: 2}", "a"), "format version 2", "newer Berth");
    assertRefused(() -> load("{a: {host: 'x'}}", "a"), "line 1", "\"profiles\"");
    assertRefused(() -> load("[]", "a"), "looks like");
    assertRefused(() -> load("{profiles: {a: {}}", "a"), "closing bracket");
    assertRefused(() -> load("[".repeat(100_000), "a"), "not JSON");
    assertRefused(() -> load(" ".repeat(1 << 20) + "{}", "a"), "over 1 MB");
    assertRefused(
        () -> load(profiles("a: {extends: 'b'}, b: {extends: 'c'}, c: {extends: 'b'}"), "a"),
        "circle: b -> c -> b");
    assertRefused(() -> load(profiles("a: {extends: 'a'}"), "a"), "circle: a -> a");
    assertBadArgument(() -> load("", "narvel"), "Did you mean \"narval\"", "Profile.ssh");
    assertBadArgument(() -> Profile.load(folder.resolve("none.json"), "a"), "none.json");
  }

  @Test
  void aDamagedFileIsReadOrRefusedWithItsName() throws IOException {
    Random random = new Random(3);
    String whole = formatOne();
    for (int i = 0; i < 300; i++) {
      StringBuilder damaged = new StringBuilder(whole);
      damaged.setCharAt(
          random.nextInt(whole.length()), "{}[],:\"\\/ 0n\0".charAt(random.nextInt(13)));
      try {
        assertEquals("lab", load(damaged.toString(), "lab").name());
      } catch (ClusterException | IllegalArgumentException refused) {
        assertTrue(refused.getMessage().contains("profiles.json"), refused.getMessage());
      }
    }
  }

  @Test
  void everyBuiltInProfileLoadsAndSurvivesAnEmptyFile() throws IOException {
    for (String name : ProfileFile.builtIn().profiles().keySet()) {
      assertFalse(load("// nothing yet", name).setting("scheduler").isEmpty(), name);
    }
    assertEquals(Profile.local(), load("", "local"));
  }

  @Test
  void findsTheConfigFolderOfEachSystem() {
    assertEquals(Path.of("/h/.config/berth"), configFolder("Linux", Map.of()));
    assertEquals(Path.of("/x/berth"), configFolder("Linux", Map.of("XDG_CONFIG_HOME", "/x")));
    assertEquals(
        Path.of("/h/Library/Application Support/berth"), configFolder("Mac OS X", Map.of()));
    assertEquals(Path.of("/a/berth"), configFolder("Windows 11", Map.of("APPDATA", "/a")));
    assertEquals(Path.of("/v"), configFolder("Linux", Map.of("BERTH_CONFIG_DIR", "/v")));
    assertEquals(
        Path.of("/p/profiles.json"),
        ProfileFile.usersPath(
            Map.of("berth.configDir", "/p")::get, Map.of("BERTH_CONFIG_DIR", "/v")::get));
  }

  private static Path configFolder(String system, Map<String, String> variables) {
    return ProfileFile.usersPath(Map.of("os.name", system, "user.home", "/h")::get, variables::get)
        .getParent();
  }

  private Profile load(String json, String name) throws IOException {
    return Profile.load(Files.writeString(folder.resolve("profiles.json"), json), name);
  }

  private static String profiles(String members) {
    return "{profiles: {" + members + "}}";
  }

  private static String formatOne() throws IOException {
    try (InputStream in = ProfileFileTest.class.getResourceAsStream("profiles-format-1.json")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
