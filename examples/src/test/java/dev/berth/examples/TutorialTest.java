package dev.berth.examples;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Types the tutorial's local samples into JShell. Each of their lines is one snippet. */
class TutorialTest {
  private static final Pattern STEP = Pattern.compile("(?s)```java\n(.*?)```\\s+```text\n(.*?)```");

  @Test
  void theLocalPartPrintsWhatItShowsAndFetchesTheBestModel(@TempDir Path folder)
      throws IOException {
    String page = Files.readString(Path.of("../docs/tutorial.md"));
    String localPart = page.substring(0, page.indexOf("## On your cluster"));

    try (JShellTerminal shell = new JShellTerminal(folder)) {
      for (Matcher step = STEP.matcher(localPart); step.find(); ) {
        StringBuilder printed = new StringBuilder();
        for (String snippet : relocate(step.group(1), folder).lines().toList()) {
          printed.append(shell.evaluate(snippet));
        }
        assertPrints(step.group(2), printed.toString());
      }
      assertTrue(shell.all().contains("best ==> Job \"lr=0.03\""), shell.all());
    }
    assertTrue(Files.readString(folder.resolve("target/best/model.json")).contains("hidden"));
  }

  /** The reader starts in the repository's root, and the test must write only in its own folder. */
  private static String relocate(String sample, Path folder) {
    return sample
        .replace("\"examples/", "\"../examples/")
        .replace("\"target/", "\"" + folder + "/target/")
        .replace("Profile.local()", "Profile.local().workDir(\"" + folder + "/work\")");
  }

  private static void assertPrints(String shown, String printed) {
    assertFalse(printed.contains("|  Error") || printed.contains("|  Exception"), printed);
    // Each line is looked for by itself, since a progress line may come between two.
    String screen = words(printed.replaceAll("\\e\\[[\\d;?]*\\p{Alpha}", " "));
    for (String line : shown.replace("...\n", "").lines().toList()) {
      assertTrue(screen.contains(words(line)), () -> line + " in:\n" + printed);
    }
  }

  /** Leaves out numbers, ids and sparklines, which are question marks where there is no UTF-8. */
  private static String words(String text) {
    return text.replaceAll("\\S*[\\d?\\P{ASCII}]\\S*", "").replaceAll("\\s+", " ").strip();
  }
}
