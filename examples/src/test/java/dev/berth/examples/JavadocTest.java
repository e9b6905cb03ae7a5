package dev.berth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

class JavadocTest {
  @Test
  void everyPublicTypeAndMemberHasAComment() throws IOException {
    List<Path> sources = new ArrayList<>();
    for (String module : List.of("core", "slurm", "condor", "apptainer", "jvm", "testkit")) {
      try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/java/dev"))) {
        files.filter(JavadocTest::isApiSource).forEach(sources::add);
      }
    }
    assertFalse(sources.isEmpty());

    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    var found = new DiagnosticCollector<JavaFileObject>();
    try (var files = compiler.getStandardFileManager(null, Locale.ROOT, UTF_8)) {
      var options = List.of("-proc:none", "-Xdoclint:missing/protected", "-Xmaxwarns", "100000");
      var units = files.getJavaFileObjectsFromPaths(sources);
      ((JavacTask) compiler.getTask(null, files, found, options, null, units)).analyze();
    }
    List<String> faults =
        found.getDiagnostics().stream()
            .filter(
                fault ->
                    fault.getKind() == Diagnostic.Kind.ERROR
                        || fault.getMessage(Locale.ROOT).equals("no comment"))
            .map(Object::toString)
            .toList();
    assertEquals("", String.join("\n", faults));
  }

  private static boolean isApiSource(Path file) {
    return file.toString().endsWith(".java")
        && !file.toUri().getPath().matches(".*/berth/(jvm/)?internal/.*");
  }
}
