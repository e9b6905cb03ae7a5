package dev.berth.jvm.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Profile;
import dev.berth.jvm.internal.launch.JavaProbe.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JavaFinderTest {
  private static final OwnJava ON_A_MAC =
      new OwnJava(Path.of("/no/such/jdk"), "Mac OS X aarch64", 17);

  private final List<String> heard = new CopyOnWriteArrayList<>();
  @TempDir private Path folder;

  private void program(String name, String body) throws IOException {
    Path file = Files.createDirectories(folder.resolve("bin")).resolve(name);
    Files.writeString(file, "#!/bin/sh\n" + body + "\n").toFile().setExecutable(true);
  }

  private Cluster withOldJava() throws IOException {
    program("java", "echo 'openjdk version \"11.0.2\" 2019-01-15' >&2");
    return Cluster.connect(
        Profile.local()
            .workDir(folder + "/work")
            .with("path", folder + "/bin")
            .with("env.JAVA_HOME", "")
            .with("conda.home", folder.toString()),
        ConnectOptions.defaults().progress(progress -> heard.add(progress.message())));
  }

  @ParameterizedTest
  @CsvSource({
    "openjdk version \"1.8.0_292\", 8",
    "openjdk version \"17.0.9\" 2023-10-17 LTS, 17",
    "java version \"25\" 2025-09-16, 25",
    "openjdk version \"26-ea\", 26",
    "java: /lib64/libc.so.6: version `GLIBC_2.34' not found, 0"
  })
  void readsTheVersion(String said, int version) {
    assertThat(new Program("java", "/bin/java", said).version()).isEqualTo(version);
  }

  @Test
  void anOldJavaOnThePathIsPassedOverForThisOneWhereItIsInReach() throws IOException {
    try (Cluster cluster = withOldJava()) {
      JavaFinder.Found found = new JavaFinder(cluster, Optional.empty()).atLeast(17);

      assertThat(found.program()).isEqualTo(OwnJava.current().program());
      assertThat(found.isBrought()).isFalse();
    }
  }

  @Test
  void thisMachinesJavaIsSentOnlyToItsOwnSystemWithALibcThatIsNewEnough() throws IOException {
    Path library = Files.createDirectories(folder.resolve("lib/server")).resolve("libjvm.so");
    Files.writeString(library, "\0GLIBC_2.2.5\0GLIBCXX_3.4.40\0GLIBC_2.34\0GLIBC_2.4\0");
    OwnJava own = new OwnJava(folder, "Linux x86_64", 17);

    assertThat(own.mayRunOn(new JavaProbe("Linux x86_64", "glibc 2.34", List.of()))).isTrue();
    assertThat(own.mayRunOn(new JavaProbe("Linux x86_64", "glibc 2.28", List.of()))).isFalse();
    assertThat(own.mayRunOn(new JavaProbe("Linux x86_64", "", List.of()))).isFalse();
    assertThat(own.mayRunOn(new JavaProbe("Linux aarch64", "glibc 2.40", List.of()))).isFalse();
  }

  @Test
  void whereNoJavaCanBeHadTheErrorNamesTheMends() throws IOException {
    program("micromamba", "echo 'no route to the channel' >&2; exit 1");
    try (Cluster cluster = withOldJava()) {
      assertThatThrownBy(() -> new JavaFinder(cluster, Optional.empty(), ON_A_MAC).atLeast(17))
          .hasMessageContainingAll("java.modules", "jvm.in", "no route to the channel");
    }
  }

  /** It downloads some hundred megabytes. */
  @Test
  @Tag("real")
  void anotherPlatformGetsJavaFromCondaForgeOnce() throws IOException {
    try (Cluster cluster = withOldJava()) {
      JavaFinder.Found found = new JavaFinder(cluster, Optional.empty(), ON_A_MAC).atLeast(17);

      assertThat(found.program()).startsWith(folder + "/work/envs/conda-");
      assertThat(found.version()).isEqualTo(17);
      assertThat(heard).anyMatch(message -> message.contains("openjdk=17 from conda-forge"));
      assertThat(new JavaFinder(cluster, Optional.empty(), ON_A_MAC).atLeast(17)).isEqualTo(found);
      cluster.storage().reclaim();
      assertThat(Path.of(found.program())).doesNotExist();
    }
  }
}
