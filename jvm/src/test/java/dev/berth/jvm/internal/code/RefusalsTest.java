package dev.berth.jvm.internal.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIllegalArgumentException;

import dev.berth.jvm.Task;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class RefusalsTest {
  private final TaskPacker packer = new TaskPacker();

  record Config(String name, Map<String, Object> extras) implements Serializable {}

  static final class Link implements Serializable {
    Link next;
    Object payload;
  }

  static class Base {
    Base(int unused) {}
  }

  static final class Derived extends Base implements Serializable {
    Derived() {
      super(1);
    }
  }

  static final class Closed implements Serializable {
    private void writeObject(ObjectOutputStream out) throws IOException {
      throw new IOException("already closed");
    }
  }

  @Test
  void namesACapturedVariableAndItsType() {
    long seed = System.nanoTime();
    Thread worker = Thread.currentThread();
    Object lock = new Object();

    assertThat(refusalOf(() -> seed + lock.toString() + worker))
        .isEqualTo(
            "The task holds a java.lang.Object, which is not serializable, in the captured variable"
                + " lock. Pass what it is made from, such as a string, and create it inside the"
                + " task.");
  }

  @Test
  void givesTheWayToAValueInsideAnother() {
    Config config = new Config("a", Map.of("base", new Base(1)));

    assertThat(refusalOf(() -> config))
        .contains(
            "RefusalsTest$Base",
            "in an element, in the field",
            "Config.extras, in the captured variable config");
  }

  @Test
  void findsTheValueBehindACycle() {
    Link first = new Link();
    first.next = new Link();
    first.next.next = first;
    first.next.payload = new Object();

    assertThat(refusalOf(() -> first))
        .containsPattern(
            "Link.payload, in the field \\S+Link.next, in the captured variable first");
  }

  @Test
  void saysThatALambdaCapturedThis() {
    assertThat(refusalOf(() -> packer))
        .contains(
            "RefusalsTest, which", "the captured `this`", "Copy the fields to local variables");
  }

  @Test
  void saysThatAnInnerClassHoldsTheObjectAroundIt() {
    Task<Object> inner =
        new Task<>() {
          @Override
          public Object call() {
            return packer;
          }
        };

    assertThat(refusal(inner)).contains("the object around the inner class", "static");
  }

  @Test
  void namesTheObjectOfAMethodReference() {
    assertThat(refusalOf(new Object()::toString)).contains("the object before ::toString");
  }

  @Test
  void tellsToDeclareAPlainLambdaAsATask() {
    List<Object> tasks = new ArrayList<>(List.of((Callable<Integer>) () -> 1, (Runnable) () -> {}));
    CompletableFuture<Integer> unused = CompletableFuture.supplyAsync(() -> 1, tasks::add);

    assertThat(tasks)
        .hasSize(3)
        .allSatisfy(
            task -> assertThat(refusal(task)).contains("dev.berth.jvm.Task and return a value"));
  }

  @Test
  void namesATaskClassThatIsNotSerializable() {
    assertThat(refusal(new FutureTask<>(() -> 1))).contains("FutureTask", "dev.berth.jvm.Task");
  }

  @Test
  void refusesAGraphThatIsTooDeep() {
    Link head = new Link();
    Link last = head;
    for (int i = 0; i < 100_000; i++) {
      last.next = new Link();
      last = last.next;
    }

    assertThat(refusalOf(() -> head)).contains("linked too deeply");
  }

  @Test
  void refusesWhatCouldBeWrittenButNotRead() {
    Derived derived = new Derived();

    assertThat(refusalOf(() -> derived)).contains("Derived", "superclass", "Base Serializable");
  }

  @Test
  void keepsTheWordsOfAWriteObjectThatFails() {
    Closed closed = new Closed();

    assertThat(refusalOf(() -> closed)).contains("already closed");
  }

  private String refusalOf(Task<?> task) {
    return refusal(task);
  }

  private String refusal(Object task) {
    return catchIllegalArgumentException(() -> packer.pack(task)).getMessage();
  }
}
