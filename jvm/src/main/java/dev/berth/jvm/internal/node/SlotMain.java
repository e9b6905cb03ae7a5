package dev.berth.jvm.internal.node;

import dev.berth.jvm.internal.code.LooseClasses;
import dev.berth.jvm.internal.code.TaskPacker;
import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import dev.berth.jvm.internal.wire.Outcome;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * The JVM in which a pool's tasks run, one at a time. Its arguments are the size of the largest
 * result, and the socket of its {@link Slot}.
 */
public final class SlotMain {
  private final Executor taskThread = Executors.newSingleThreadExecutor();
  private final Map<Long, ClassLoader> loaders = new HashMap<>();
  private final DataOutputStream out;
  private final long maxResult;
  private ClassLoader loader = ClassLoader.getSystemClassLoader();
  private @Nullable FutureTask<byte[]> current;

  private SlotMain(DataOutputStream out, long maxResult) {
    this.out = out;
    this.maxResult = maxResult;
  }

  @SuppressWarnings("CatchAndPrintStackTrace") // Standard error reaches the user.
  public static void main(String[] arguments) {
    try (LocalSocket slot = LocalSocket.connect(Path.of(arguments[1]))) {
      DataInputStream in = new DataInputStream(new BufferedInputStream(slot.input()));
      DataOutputStream out = new DataOutputStream(new BufferedOutputStream(slot.output()));
      SlotMain self = new SlotMain(out, Long.parseLong(arguments[0]));
      while (true) {
        self.take(Message.readFrom(in));
      }
    } catch (IOException workerHasGone) {
      System.exit(0);
    } catch (RuntimeException | Error e) {
      e.printStackTrace();
    } finally {
      System.exit(1);
    }
  }

  private void take(Message message) {
    switch (message.kind()) {
      case CODE ->
          loaders.put(
              message.id(),
              LooseClasses.loader(message.body(), ClassLoader.getSystemClassLoader()));
      case USE -> loader = Objects.requireNonNull(loaders.get(message.id()));
      case TASK -> start(message, loader);
      default -> Objects.requireNonNull(current).cancel(true);
    }
  }

  private void start(Message task, ClassLoader classes) {
    FutureTask<byte[]> running = new FutureTask<>(() -> run(task.body(), classes));
    current = running;
    taskThread.execute(
        () -> {
          running.run();
          // An interrupt that is left over would close the socket.
          boolean unused = Thread.interrupted();
          try {
            new Message(Kind.RESULT, task.id(), outcome(running)).writeTo(out);
            out.flush();
          } catch (IOException | Error e) {
            System.err.println("berth: a task's result cannot be sent: " + e);
            System.exit(1);
          }
        });
  }

  private byte[] outcome(FutureTask<byte[]> ended) {
    byte[] outcome;
    try {
      outcome = ended.get();
    } catch (ExecutionException e) {
      outcome = Outcome.ofFailure(Objects.requireNonNull(e.getCause()));
    } catch (InterruptedException | RuntimeException cancelled) {
      outcome = Outcome.ofFailure(cancelled);
    }
    return outcome.length > maxResult ? Outcome.ofFailure(tooLarge()) : outcome;
  }

  private byte[] run(byte[] packed, ClassLoader classes) throws Exception {
    Thread.currentThread().setContextClassLoader(classes);
    Object task = TaskPacker.unpack(packed, classes);
    Callable<?> work =
        task instanceof Callable<?> call ? call : Executors.callable((Runnable) task);
    Object value = work.call();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      Outcome.writeValue(value, bytes);
    } catch (ExecutionException unfit) {
      return Outcome.ofFailure(Objects.requireNonNull(unfit.getCause()));
    }
    return bytes.size() > maxResult ? Outcome.ofFailure(tooLarge()) : bytes.toByteArray();
  }

  private IllegalStateException tooLarge() {
    return new IllegalStateException(Outcome.tooLarge(maxResult));
  }
}
