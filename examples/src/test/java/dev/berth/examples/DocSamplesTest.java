package dev.berth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

class DocSamplesTest {
  private static final Pattern SAMPLE = Pattern.compile("(?ms)^ *```java\n(.*?)^ *```");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");
  private static final String IMPORTS =
      "import static dev.berth.Berth.*; import dev.berth.*; import dev.berth.env.*;"
          + " import dev.berth.apptainer.*; import dev.berth.slurm.*; import dev.berth.condor.*;"
          + " import dev.berth.jvm.*; import java.util.concurrent.*;"
          + " import java.io.*; import java.net.URI; import java.nio.file.*; import java.time.*; import java.util.*;";

  @Test
  void everyJavaSampleCompiles() throws IOException {
    List<JavaFileObject> samples = new ArrayList<>();
    for (Path page : pages()) {
      for (Matcher sample = SAMPLE.matcher(Files.readString(page)); sample.find(); ) {
        samples.add(source(page, samples.size(), sample.group(1)));
      }
    }
    assertTrue(samples.size() > 10);

    var compiler = ToolProvider.getSystemJavaCompiler();
    var found = new DiagnosticCollector<JavaFileObject>();
    try (var files = compiler.getStandardFileManager(null, Locale.ROOT, UTF_8)) {
      ((JavacTask) compiler.getTask(null, files, found, List.of("-proc:none"), null, samples))
          .analyze();
    }
    assertEquals(
        "",
        found.getDiagnostics().stream()
            .filter(fault -> fault.getKind() == Diagnostic.Kind.ERROR)
            .map(Object::toString)
            .collect(Collectors.joining("\n")));
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    List<String> broken = new ArrayList<>();
    for (Path page : pages()) {
      for (Matcher link = LINK.matcher(Files.readString(page)); link.find(); ) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        if (!Files.exists(target)
            || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
          broken.add(page + ": " + link.group());
        }
      }
    }
    assertEquals(List.of(), broken);
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.toLowerCase(Locale.ROOT)
                    .replaceAll("[^a-z0-9 _-]", "")
                    .strip()
                    .replace(' ', '-'))
        .toList();
  }

  static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
      return Stream.concat(Stream.of(Path.of("../README.md")), docs).toList();
    }
  }

  /** A sample that declares a type is a file. Any other is the body of a method. */
  private static JavaFileObject source(Path page, int number, String sample) {
    String imports =
        sample.lines().filter(line -> line.startsWith("import ")).collect(Collectors.joining(" "));
    String body = sample.replaceAll("(?m)^import .*$", "");
    String code =
        Pattern.compile("(?m)^(public |final )*(class|interface|record) ").matcher(body).find()
            ? body
            : "class Sample { Profile profile; Cluster cluster; Allocation node; Job job; Sweep sweep;"
                + " void run() throws Exception {"
                + body
                + "}}";
    URI name = URI.create("sample:///" + page.getFileName() + "/" + number);
    return new SimpleJavaFileObject(name, JavaFileObject.Kind.SOURCE) {
      @Override
      public CharSequence getCharContent(boolean ignoreEncodingErrors) {
        return "package sample" + number + ";" + IMPORTS + imports + code;
      }

      @Override
      public boolean isNameCompatible(String simpleName, Kind kind) {
        return !simpleName.endsWith("-info");
      }
    };
  }
}
