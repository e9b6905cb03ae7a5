package dev.berth.jvm.internal.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.jvm.internal.code.ClassFile.Action;
import dev.berth.jvm.internal.code.ClassFile.Use;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClassFileTest {
  private static int read;
  private static int written;

  @Test
  void agreesWithReflectionOnTheClassesOfJavaUtil() throws Exception {
    Path module = Path.of(URI.create("jrt:/java.base"));
    List<Path> files;
    try (Stream<Path> all = Files.walk(module.resolve("java/util"))) {
      files = all.filter(path -> path.toString().endsWith(".class")).toList();
    }
    List<String> wrong = new ArrayList<>();
    for (Path path : files) {
      String name = module.relativize(path).toString().replace(".class", "").replace('/', '.');
      ClassFile file = new ClassFile(Files.readAllBytes(path));
      Set<String> names = file.classNames();
      for (Method method : Class.forName(name, false, null).getDeclaredMethods()) {
        Class<?> result = method.getReturnType();
        String descriptor =
            MethodType.methodType(result, method.getParameterTypes()).toMethodDescriptorString();
        if (file.method(method.getName(), descriptor).isEmpty()
            || !(result.isPrimitive() || result.isArray() || names.contains(result.getName()))) {
          wrong.add(method.toString());
        }
      }
      for (ClassFile.Method method : file.methods()) {
        if (end(method.code()) != method.code().limit()
            || !file.uses(method).stream()
                .allMatch(use -> use.owner().startsWith("[") || names.contains(use.owner()))) {
          wrong.add(name + "." + method.name());
        }
      }
    }

    assertThat(files).hasSizeGreaterThan(1000);
    assertThat(wrong).isEmpty();
  }

  @Test
  void findsWhatAMethodUsesAfterSwitchesAndWideInstructions() {
    ClassFile file = new LocalClass(ClassFileTest.class).file();
    String self = ClassFileTest.class.getName();

    assertThat(file.uses(file.method("sample", "(I)Ljava/util/function/Supplier;").orElseThrow()))
        .contains(
            new Use(Action.READ, self, "read", "I"),
            new Use(Action.WRITE, self, "written", "I"),
            new Use(Action.CREATE, "java.lang.StringBuilder", "<init>", "()V"))
        .doesNotContain(new Use(Action.READ, self, "written", "I"));
  }

  @Test
  void readsAClassFileFromAFutureJava() {
    byte[] bytes = new LocalClass(ClassFileTest.class).bytes();
    bytes[7] = 44 + 60;

    assertThat(ClassFile.javaVersion(bytes)).isEqualTo(60);
    assertThat(new ClassFile(bytes).classNames()).contains(Test.class.getName());
  }

  static Supplier<Object> sample(int value) {
    value += 1000;
    int dense =
        switch (value) {
          case 1 -> 5;
          case 2 -> 7;
          case 3 -> 4;
          default -> 0;
        };
    int sparse =
        switch (dense) {
          case 1 -> 5;
          case 2000 -> 7;
          default -> 0;
        };
    written = read + sparse;
    read = 0;
    return StringBuilder::new;
  }

  static int written() {
    return written;
  }

  private static int end(ByteBuffer code) {
    int at = 0;
    while (at < code.limit()) {
      at = Instructions.next(code, at);
    }
    return at;
  }
}
