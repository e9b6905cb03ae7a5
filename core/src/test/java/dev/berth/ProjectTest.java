package dev.berth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProjectTest {
  private final Project project = Project.at(Path.of("no-such-folder"));

  @Test
  void spellingAndOrderMakeNoDifference() {
    Project one = project.keep("./out//models/").keep("logs").link("data/", "a").link("data", "b");
    assertEquals(project.link("data", "b").keep("logs").keep("out/models").keep("logs"), one);
    assertEquals(Map.of("data", "b"), one.links());
    assertEquals(List.of("logs", "out/models"), one.kept());
    assertEquals(List.of(), project.kept());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", ".", "/data", "..", "a/../../b", "a\\b", "a\nb", "a\0"})
  void refusesANameThatIsNoFolderInside(String name) {
    assertThrows(IllegalArgumentException.class, () -> project.keep(name));
    assertThrows(IllegalArgumentException.class, () -> project.link(name, "data"));
  }

  @Test
  void refusesNamesThatOverlapAndAnEmptyTarget() {
    Project both = project.link("in/data", "x").keep("out").keep("outer");
    assertThrows(IllegalArgumentException.class, () -> both.keep("in/data"));
    assertThrows(IllegalArgumentException.class, () -> both.keep("in"));
    assertThrows(IllegalArgumentException.class, () -> both.link("out", "x"));
    assertThrows(IllegalArgumentException.class, () -> both.link("out/data", "x"));
    assertThrows(IllegalArgumentException.class, () -> both.link("data", ""));
  }
}
