package dev.berth.jvm.internal.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.jvm.Task;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.InvalidObjectException;
import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Public, since the classes that it compiles use one of its own. */
public class TaskPackerTest {
  private static final ClassLoader SYSTEM = ClassLoader.getSystemClassLoader();

  /** Class files that are on no class path, by file name. */
  private static final Map<String, byte[]> FILES = new HashMap<>();

  private final TaskPacker packer = new TaskPacker();

  @BeforeAll
  static void compile(@TempDir Path folder) throws Exception {
    Path source = folder.resolve("Main.java");
    Files.writeString(
        source,
        """
        import dev.berth.jvm.Task;
        public class Main implements java.util.function.Supplier<Object> {
          public Object get() {
            Named named = (Named) java.lang.reflect.Proxy.newProxyInstance(
                Main.class.getClassLoader(), new Class<?>[] {Named.class}, new %s());
            Object value = new Value();
            Task<String> inner = () -> Helper.greet(null) + named.name() + value;
            return (Task<String>) () -> inner.call();
          }
        }
        interface Named { String name(); }
        class Value implements java.io.Serializable { public String toString() { return "!"; } }
        class Helper { static String greet(OnlyInDescriptor[] none) { return "hello "; } }
        class OnlyInDescriptor {}
        class Unrelated {}
        """
            .formatted(MethodName.class.getCanonicalName()));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-cp", Trip.classPath(), source.toString()))
        .isZero();
    try (var files = Files.newDirectoryStream(folder, "*.class")) {
      for (Path file : files) {
        FILES.put(file.getFileName().toString(), Files.readAllBytes(file));
      }
    }
  }

  public static final class MethodName implements InvocationHandler, Serializable {
    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) {
      return method.getName();
    }
  }

  static final class Holder implements Serializable {
    final Task<Object> task = () -> this;
  }

  @Test
  void sendsALambdaOnTheClassPathWithNoLooseClass() throws Exception {
    PackedTask packed = packer.pack(square(7));

    assertThat(call(packed, SYSTEM)).isEqualTo(49);
    assertThat(packed.code().classPath())
        .contains(Trip.folderOf(Task.class), Trip.folderOf(TaskPackerTest.class))
        .doesNotHaveDuplicates();
    assertThat(packed.code().loose().toBytes()).isEmpty();
    assertThat(packed.code().javaVersion()).isEqualTo(17);
    assertThat(packed.loaders()).containsExactly(SYSTEM);
  }

  @Test
  void givesTasksThatNeedTheSameCodeTheSameInstance() {
    assertThat(packer.pack(square(1)).code())
        .isSameAs(packer.pack(square(2)).code())
        .isSameAs(packer.pack((Runnable & Serializable) System::gc).code());
  }

  @Test
  void sendsTheValuesAsTheyWereWhenPacked() throws Exception {
    int[] box = {1};
    PackedTask packed = packer.pack((Task<Integer>) () -> box[0]);
    box[0] = 2;

    assertThat(call(packed, SYSTEM)).isEqualTo(1);
  }

  @Test
  void sendsTheLooseClassesThatATaskRefersToAndNoOthers() throws Exception {
    InMemory origin = new InMemory("");
    PackedTask packed = packer.pack(origin.task());
    ClassLoader node = LooseClasses.loader(packed.code().loose().toBytes(), SYSTEM);

    assertThat(call(packed, node)).isEqualTo("hello name!");
    assertThat(node.getResourceAsStream("OnlyInDescriptor.class"))
        .hasBinaryContent(FILES.get("OnlyInDescriptor.class"));
    assertThat(node.resources("Helper.class")).hasSize(1);
    assertThat(node.getResource("Unrelated.class")).isNull();
    assertThat(packed.code().javaVersion()).isEqualTo(Runtime.version().feature());
    assertThat(packed.loaders()).containsExactly(origin, SYSTEM);
  }

  @Test
  void readsNoClassFileForAKindOfTaskThatItHasSeen() throws Exception {
    InMemory origin = new InMemory("");
    packer.pack(origin.task());
    int reads = origin.reads;

    packer.pack(origin.task());

    assertThat(origin.reads).isPositive().isEqualTo(reads);
  }

  @Test
  void makesEqualCodeOfEqualClasses() throws Exception {
    LocalCode one = packer.pack(new InMemory("").task()).code();
    LocalCode other = new TaskPacker().pack(new InMemory("").task()).code();

    assertThat(one).isEqualTo(other).hasSameHashCodeAs(other);
    assertThat(one.loose().toBytes()).isEqualTo(other.loose().toBytes());
  }

  @Test
  void refusesAClassWhoseBytesCannotBeHad() throws Exception {
    Object task = new InMemory("Helper.class").task();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> packer.pack(task))
        .withMessageContaining("the class Helper");
  }

  @Test
  void refusesTwoClassesOfOneName() throws Exception {
    List<Object> both = List.of(new InMemory("").task(), new InMemory("").task());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> packer.pack((Task<Object>) () -> both))
        .withMessageContaining("two classes named Named");
  }

  @Test
  void refusesWhenBerthItselfIsInNoEntry() throws Exception {
    Map<String, byte[]> berth = new HashMap<>();
    Path classes = Trip.folderOf(Task.class);
    try (var files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        berth.put(classes.relativize(file).toString().replace('\\', '/'), Files.readAllBytes(file));
      }
    }
    Class<?> nested = new LooseLoader(berth, SYSTEM).loadClass(TaskPacker.class.getName());
    Object other = nested.getConstructor().newInstance();

    assertThatExceptionOfType(ReflectiveOperationException.class)
        .isThrownBy(() -> nested.getMethod("pack", Object.class).invoke(other, square(1)))
        .havingCause()
        .isInstanceOf(IllegalArgumentException.class)
        .withMessageContaining("shaded jar");
  }

  @Test
  void namesAClassThatIsMissingOnTheNode() throws Exception {
    PackedTask packed = packer.pack(new InMemory("").task());

    for (String missing : List.of("Main", "Value", "Named")) {
      Map<String, byte[]> rest = new HashMap<>(FILES);
      rest.remove(missing + ".class");
      assertThatExceptionOfType(ClassNotFoundException.class)
          .isThrownBy(() -> call(packed, new LooseLoader(rest, SYSTEM)))
          .withMessage(missing);
    }
  }

  @Test
  void explainsALambdaThatIsKeptInWhatItCaptures() {
    PackedTask packed = packer.pack(new Holder().task);

    assertThatExceptionOfType(InvalidObjectException.class)
        .isThrownBy(() -> call(packed, SYSTEM))
        .withMessageContaining("kept in an object that it captures");
  }

  private static Task<Integer> square(int value) {
    return () -> value * value;
  }

  private static Object call(PackedTask packed, ClassLoader loader) throws Exception {
    return ((Callable<?>) TaskPacker.unpack(packed.bytes(), loader)).call();
  }

  /** Defines the compiled classes, as the launcher of a source file does. */
  private static final class InMemory extends ClassLoader {
    private final String withheld;
    int reads;

    InMemory(String withheld) {
      super(SYSTEM);
      this.withheld = withheld;
    }

    Object task() throws Exception {
      return ((Supplier<?>) loadClass("Main").getConstructor().newInstance()).get();
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      byte[] bytes = FILES.get(name + ".class");
      return bytes == null ? super.findClass(name) : defineClass(name, bytes, 0, bytes.length);
    }

    @Override
    public InputStream getResourceAsStream(String name) {
      reads++;
      return name.equals(withheld) ? null : new ByteArrayInputStream(FILES.get(name));
    }
  }
}
