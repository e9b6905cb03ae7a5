package dev.berth.examples;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules for which package may use which. */
class LayersTest {
  private static final String INTERNAL = "dev.berth.internal..";
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .importPaths(
              Stream.of("core", "slurm", "condor", "apptainer", "jvm", "testkit", "examples")
                  .map(module -> Path.of("..", module, "target/classes"))
                  .toList());

  @Test
  void coresInternalPackagesFormNoCycle() {
    slices()
        .matching("dev.berth.(**)")
        .should()
        .beFreeOfCycles()
        .check(MAIN.that(resideInAPackage(INTERNAL)));
  }

  @Test
  void theTopPackageHoldsTheApiAlone() {
    classes()
        .that()
        .resideInAPackage("dev.berth")
        .and()
        .areTopLevelClasses()
        .and()
        // It is what Environment.then returns.
        .haveNameNotMatching(".*\\.(NestedEnvironment|package-info)")
        .should()
        .bePublic()
        .check(MAIN);
  }

  @Test
  void theApiUsesOnlyTheInternalsForTextJsonProfilesTheTerminalAndItsEntryPoints() {
    DescribedPredicate<JavaClass> forbidden =
        resideInAPackage(INTERNAL)
            .and(
                resideOutsideOfPackages(
                    "..internal.text",
                    "..internal.json",
                    "..internal.profile",
                    "..internal.terminal"))
            .and(DescribedPredicate.not(nameMatching("dev.berth.internal.(Clusters|Previews)")));
    noClasses()
        .that()
        .resideInAPackage("dev.berth")
        .should()
        .dependOnClassesThat(forbidden)
        .check(MAIN);
  }

  @Test
  void otherModulesKeepOutOfCoresInternals() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.berth", "dev.berth.env", "dev.berth.spi", INTERNAL)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(INTERNAL)
        .check(MAIN);
  }

  @Test
  void noTwoPublishedClassesShareAName() {
    Map<String, List<JavaClass>> byName =
        MAIN.stream()
            .filter(type -> type.isTopLevelClass() && !type.getSimpleName().endsWith("-info"))
            .filter(resideOutsideOfPackages("dev.berth.examples.."))
            .collect(groupingBy(JavaClass::getSimpleName));
    assertThat(byName.values().stream().filter(namesakes -> namesakes.size() > 1)).isEmpty();
  }

  // This reads the sources, because ArchUnit does not see string constants.
  @Test
  void coreNeverBranchesOnASchedulersName() throws IOException {
    Pattern branch =
        Pattern.compile(
            "(equals\\(|case )\"(slurm|condor|direct)\"|\"(slurm|condor|direct)\"\\.equals");
    try (Stream<Path> files = Files.walk(Path.of("../core/src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String code = Files.readString(file).replaceAll("(?s)/\\*\\*.*?\\*/", "");
        assertThat(branch.matcher(code).find()).as("a branch in %s", file).isFalse();
      }
    }
  }
}
