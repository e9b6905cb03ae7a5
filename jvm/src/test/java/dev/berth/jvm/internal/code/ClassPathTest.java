package dev.berth.jvm.internal.code;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClassPathTest {
  private Path folder;

  @BeforeEach
  void resolveLinks(@TempDir Path temporary) throws Exception {
    folder = temporary.toRealPath();
  }

  @Test
  void expandsManifestsInOrderAndLeavesOutTheLauncher() throws Exception {
    Path classes = Files.createDirectory(folder.resolve("my classes"));
    Path last = jar("last.jar", "", "c.txt");
    Path second = jar("second.jar", "first.jar", "b.txt");
    Path first = jar("first.jar", "second.jar gone.jar", "a.txt");
    Path launcher = jar("launcher.jar", first.toUri() + " my%20classes/");

    assertThat(entries(launcher, last, first)).containsExactly(first, second, classes, last);
  }

  @Test
  void leavesOutTheFolderThatAJarLiesInAlthoughItsManifestNamesIt() throws Exception {
    Path app = jar("app.jar", ". ../", "a.txt");

    assertThat(entries(app)).containsExactly(app);
  }

  @Test
  void leavesOutWhatIsMissingOrNoJar() throws Exception {
    Path pom = Files.writeString(folder.resolve("pom.xml"), "<project/>");

    assertThat(entries(folder.resolve("gone"), pom, folder)).containsExactly(folder);
  }

  @Test
  void leavesOutTheWorkingDirectoryTheHomeFolderAndThoseAbove() throws Exception {
    Path work = Path.of("").toAbsolutePath();
    Path home = Path.of(System.getProperty("user.home"));
    Path link = Files.createSymbolicLink(folder.resolve("link"), work);

    assertThat(entries(work, work.getParent(), work.getRoot(), home, link)).isEmpty();
    // JUnit warns of a link that leads out of its folder.
    Files.delete(link);
  }

  @Test
  void noticesAnEntryThatIsAddedLater() throws Exception {
    class Growing extends URLClassLoader {
      Growing() {
        super(new URL[0]);
      }

      void add(URI entry) throws Exception {
        addURL(entry.toURL());
      }
    }
    try (Growing loader = new Growing()) {
      ClassPath before = new ClassPath(loader);
      assertThat(before.isCurrent()).isTrue();

      loader.add(folder.toUri());

      assertThat(before.isCurrent()).isFalse();
    }
  }

  @Test
  void runsAClassOfTheWorkingDirectoryWithOneThatItsModuleHides() throws Exception {
    Path work = folder.resolve("work");
    Path module = folder.resolve("lab");
    compile(
        "-d",
        module.toString(),
        source("module-info", "module lab { exports lab; }"),
        source(
            "Lab",
            "package lab; public class Lab { public static java.util.concurrent.Callable<String>"
                + " make() { return new lab.hidden.Secret(\"hidden\").task(); } }"),
        source(
            "Secret",
            "package lab.hidden; import java.io.Serializable; import java.util.concurrent.Callable;"
                + " public record Secret(String word) implements Serializable {"
                + " public Callable<String> task() { return (Callable<String> & Serializable)"
                + " () -> word + \" in \" + getClass().getModule(); } }"));
    String berth = Trip.classPath();
    compile(
        "-d",
        work.toString(),
        "-cp",
        berth + File.pathSeparator + module,
        source(
            "Main",
            "public class Main { public static void main(String[] args) throws Exception {"
                + " var inner = lab.Lab.make(); new %s(args[0]).send(() -> inner.call()); } }"
                    .formatted(Trip.class.getName())));
    Trip trip = new Trip(folder.toString());

    java(work, "." + File.pathSeparator + berth, module.toString(), "lab", "Main");

    assertThat(trip.sent("class-path")).isEqualTo(berth);
    assertThat(
            java(
                folder,
                berth,
                trip.sent("module-path"),
                trip.sent("modules"),
                Trip.class.getName()))
        .isEqualTo("hidden in module lab");
  }

  private String source(String name, String text) throws Exception {
    return Files.writeString(folder.resolve(name + ".java"), text).toString();
  }

  private static void compile(String... arguments) {
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
  }

  private String java(Path work, String classPath, String modulePath, String modules, String main)
      throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process process =
        new ProcessBuilder(
                java,
                "-cp",
                classPath,
                "-p",
                modulePath,
                "--add-modules",
                modules,
                main,
                folder.toString())
            .directory(work.toFile())
            .redirectError(folder.resolve("errors").toFile())
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(Files.readString(folder.resolve("errors"))).isZero();
    return output;
  }

  private Path jar(String name, String classPath, String... files) throws Exception {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, classPath);
    Path jar = folder.resolve(name);
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
      for (String file : files) {
        out.putNextEntry(new JarEntry(file));
      }
    }
    return jar;
  }

  private static List<Path> entries(Path... paths) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (Path path : paths) {
      urls.add(path.toUri().toURL());
    }
    try (URLClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new))) {
      return new ClassPath(loader).entries();
    }
  }
}
