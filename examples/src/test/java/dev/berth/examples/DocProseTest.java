package dev.berth.examples;

import static java.util.stream.Collectors.flatMapping;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks what the manual says outside its blocks of code. */
class DocProseTest {
  private static final Pattern TABLE_HEAD = Pattern.compile("(?m)^ *(\\|.*)\\R *\\|[-:| ]+$");
  private static final Pattern EMPTY_CELL = Pattern.compile("\\| *\\|");
  private static final Pattern CODE = Pattern.compile("`[^`]+`");
  private static final Pattern CALL = Pattern.compile("(?:\\b([A-Z]\\w*)\\.)?\\b([a-z]\\w*)\\(");

  /** Calls of the JDK and of Python, a stand-in for the reader's code, and one internal call. */
  private static final Set<String> OUTSIDE_THE_API =
      Set.of("System.exit", "subList", "breakpoint", "makedirs", "work", "ClusterContext.clock");

  @Test
  void everyColumnOfATableHasAHeading() throws IOException {
    List<String> heads = new ArrayList<>();
    for (Path page : DocSamplesTest.pages()) {
      for (MatchResult head : matches(TABLE_HEAD, prose(page))) {
        heads.add(page.getFileName() + ": " + head.group(1));
      }
    }
    assertThat(heads).isNotEmpty().filteredOn(EMPTY_CELL.asPredicate()).isEmpty();
  }

  @Test
  void everyCallThatIsNamedExists() throws IOException {
    Map<String, Set<String>> api = publicMethodsByClass();
    Set<String> all = api.values().stream().flatMap(Set::stream).collect(toSet());
    List<String> unknown = new ArrayList<>();
    int calls = 0;
    for (Path page : DocSamplesTest.pages()) {
      for (MatchResult code : matches(CODE, prose(page))) {
        for (MatchResult call : matches(CALL, code.group())) {
          calls++;
          String owner = call.group(1);
          String method = call.group(2);
          Set<String> known = owner == null ? all : api.getOrDefault(owner, Set.of());
          String name = owner == null ? method : owner + "." + method;
          if (!known.contains(method) && !OUTSIDE_THE_API.contains(name)) {
            unknown.add(page.getFileName() + ": " + name + " in " + code.group());
          }
        }
      }
    }
    assertThat(calls).isPositive();
    assertThat(unknown).isEmpty();
  }

  private static Map<String, Set<String>> publicMethodsByClass() {
    return new ClassFileImporter()
            .importPaths(
                Stream.of("core", "slurm", "condor", "apptainer", "jvm", "testkit")
                    .map(module -> Path.of("..", module, "target/classes"))
                    .toList())
            .stream()
            .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
            .filter(type -> !type.getPackageName().contains(".internal"))
            .collect(
                groupingBy(
                    JavaClass::getSimpleName,
                    flatMapping(
                        type -> Stream.of(type.reflect().getMethods()).map(Method::getName),
                        toSet())));
  }

  private static String prose(Path page) throws IOException {
    return Files.readString(page).replaceAll("(?ms)^ *```.*?^ *```", "");
  }

  private static List<MatchResult> matches(Pattern pattern, String text) {
    return pattern.matcher(text).results().toList();
  }
}
