package dev.berth.jvm.internal.code;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import jdk.jshell.EvalException;
import jdk.jshell.JShell;
import jdk.jshell.Snippet;
import jdk.jshell.SnippetEvent;
import jdk.jshell.VarSnippet;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tasks are packed in JShell's own JVM and run in this one. The tests share one shell. */
class JShellTaskTest {
  private static JShell shell;
  private static Trip trip;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    shell = JShell.builder().remoteVMOptions("-XX:TieredStopAtLevel=1").build();
    shell.addToClasspath(Trip.classPath());
    trip = new Trip(folder.toString());
    type(
        "import java.io.Serializable;",
        "import java.util.*;",
        "import dev.berth.jvm.Task;",
        "var trip = new %s(\"%s\");"
            .formatted(Trip.class.getName(), folder.toString().replace('\\', '/')));
  }

  @AfterAll
  static void stop() {
    shell.close();
  }

  @Test
  void carriesVariablesOfEveryKindWithTheirCurrentValues() throws Exception {
    type(
        "int count = 1;",
        "final String unit = \"kg\";",
        "var sizes = new ArrayList<>(List.of(2));");
    String scratch = ((VarSnippet) type("6 * 7").snippet()).name();
    type("<T> String show(T value) { return value + unit; }", "{ count = 5; sizes.add(3); }");

    assertThat(run("() -> show(count) + sizes + " + scratch)).isEqualTo("5kg[2, 3]42");
  }

  @Test
  void keepsIdentityBetweenVariablesAndWhatIsCaptured() throws Exception {
    type(
        "int[] one = {1}, same = one;",
        "Task<Boolean> compare(int[] captured) { return () -> captured == one && one == same; }");

    assertThat(run("compare(one)")).isEqualTo(true);
  }

  @Test
  void followsValuesThatHoldFurtherCode() throws Exception {
    type(
        "int a = 1, b = 20, c = 300, d = 4000;",
        "interface Source extends Serializable { default int get() { return a; } }",
        "record Plain() implements Source {}",
        "enum Kind implements Source { ONLY { public int get() { return b; } } }",
        "var anonymous = new Source() { public int get() { return c; } };",
        "Task<Integer> inner = () -> d;",
        "List<Object> all = List.of(new Plain(), Kind.ONLY, anonymous, inner);");

    assertThat(
            run(
                "() -> { int sum = 0; for (Object o : all)"
                    + " sum += o instanceof Source s ? s.get() : (int) ((Task<?>) o).call();"
                    + " return sum; }"))
        .isEqualTo(4321);
  }

  @Test
  void followsConstructorsInheritedMethodsAndMethodReferences() throws Exception {
    type(
        "String first = \"x\", second = \"y\";",
        "class Base { public String toString() { return first; }"
            + " static String of(Object o) { return o + second; } }",
        "class Derived extends Base {}");

    assertThat(
            run(
                "() -> Optional.<Base>empty().or(() -> Optional.of(new Derived())).map(Derived::of).get()"))
        .isEqualTo("xy");
    assertThat(run("Derived::new")).hasToString("x");
  }

  @Test
  void setsVariablesBeforeStaticInitializersReadThem() throws Exception {
    type(
        "record Rate(int value) implements Serializable {}",
        "Rate rate = new Rate(7);",
        "class Model implements Serializable { static final int RATE = rate.value(); }",
        "class Settings { static int epochs = 1; static final int TWICE = 2 * rate.value(); }",
        "Object model = new Model();",
        "Settings.epochs = 3;");

    assertThat(run("() -> List.of(model != null, Settings.epochs, Settings.TWICE, Model.RATE)"))
        .isEqualTo(List.of(true, 3, 14, 7));
  }

  @Test
  void setsWhatAnInitializerReadsFirstAlsoWhereValuesReadEachOther() throws Exception {
    type(
        "Object conf, net;",
        "class Conf implements Serializable { public String toString() { return \"conf\"; }"
            + " String show() { return net.toString(); } }",
        "class Net implements Serializable { static final String NAME = \"n-\" + conf;"
            + " public String toString() { return NAME; } }",
        "{ conf = new Conf(); net = new Net(); }");

    assertThat(run("() -> ((Conf) conf).show()")).isEqualTo("n-conf");
  }

  @Test
  void refusesWhatTheNodeWouldSilentlySeeOtherwise() {
    type(
        "double lr;",
        "class Optimizer { static { lr = 0.5; } static int two() { return 2; } }",
        "Object only;",
        "class Only implements Serializable { static final Object FIRST = only; }",
        "only = new Only();",
        "class Weighted { double weight; }",
        "class Layer extends Weighted implements Serializable {}",
        "var layer = new Layer();");

    assertThat(refusal("() -> Optimizer.two() * lr")).contains("sets the JShell variable lr");
    assertThat(refusal("() -> only")).contains("variable only", "would find null");
    assertThat(refusal("() -> layer.weight")).contains("superclass Weighted Serializable");
  }

  @Test
  void seesARedefinitionFromATaskThatWasPackedBefore() throws Exception {
    type(
        "int later = 9;",
        "int answer() { return 1; }",
        "class Greeter { String greet() { return \"hi\"; } }",
        "Task<String> ask = () -> new Greeter().greet() + answer();");
    assertThat(run("ask")).isEqualTo("hi1");
    assertThat(type("trip.send(ask) == trip.send(ask)").value()).isEqualTo("true");

    type("int answer() { return later; }", "class Greeter { String greet() { return \"ho\"; } }");

    assertThat(run("ask")).isEqualTo("ho9");
  }

  @Test
  void leavesOutAVariableThatIsOnlyAssigned() throws Exception {
    type("Object sink = new Object();");

    assertThat(run("() -> sink = \"set\"")).isEqualTo("set");
  }

  @Test
  void refusesAVariableThatIsNotSerializableByNameAndType() {
    type(
        "record Point(int x) {}",
        "List<Point> points = List.of(new Point(1));",
        "int many() { return points.size(); }");

    assertThat(refusal("() -> many()"))
        .isEqualTo(
            "The task uses the JShell variable points (java.util.List<Point>) through many(), but it"
                + " holds a Point, which is not serializable, in an element. Have it implement"
                + " java.io.Serializable, or create it inside the task.");
  }

  @Test
  void refusesAVariableThatHoldsAPlainLambda() {
    type("Runnable plain = () -> {};");

    assertThat(refusal("() -> plain"))
        .contains("variable plain", "a java.lang.Runnable lambda", "& Serializable");
  }

  @Test
  void refusesAForwardReferenceUntilItIsDeclared() throws Exception {
    type("int early() { return missing + 1; }");
    assertThat(refusal("() -> early()")).contains("early()", "not declared yet");

    type("int missing = 2;");

    assertThat(run("() -> early()")).isEqualTo(3);
  }

  @Test
  void leavesTheWorkingDirectoryOffTheClassPath() throws Exception {
    assertThat(run("() -> 1")).isEqualTo(1);
    assertThat(trip.sent("class-path")).isEqualTo(Trip.classPath());
  }

  private static Object run(String task) throws Exception {
    type("trip.send(" + task + ");");
    return trip.run();
  }

  private static String refusal(String task) {
    EvalException thrown =
        (EvalException) shell.eval("trip.send(" + task + ");").get(0).exception();
    assertThat(thrown.getExceptionClassName()).isEqualTo(IllegalArgumentException.class.getName());
    return thrown.getMessage();
  }

  private static SnippetEvent type(String... snippets) {
    SnippetEvent event = null;
    for (String snippet : snippets) {
      event = shell.eval(snippet).get(0);
      assertThat(event.status())
          .as(
              "%s: %s",
              snippet,
              shell.diagnostics(event.snippet()).map(d -> d.getMessage(Locale.ROOT)).toList())
          .isNotEqualTo(Snippet.Status.REJECTED);
      assertThat(event.exception()).as(snippet).isNull();
    }
    return event;
  }
}
