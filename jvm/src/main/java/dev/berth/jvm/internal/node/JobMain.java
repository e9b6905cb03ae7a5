package dev.berth.jvm.internal.node;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.berth.jvm.TaskContext;
import dev.berth.jvm.internal.code.LooseClasses;
import dev.berth.jvm.internal.code.TaskPacker;
import dev.berth.jvm.internal.wire.Outcome;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Runs a task as a batch job. It reads it from the file in its argument, or else from its input.
 */
public final class JobMain {
  /** The folder, inside the job's output folder, that holds {@link #RESULT}. */
  public static final String FOLDER = ".berth-java";

  public static final String RESULT = "result";

  private JobMain() {}

  /** Returns what {@link #main} reads. */
  public static byte[] input(byte[] looseClasses, byte[] task) {
    return ByteBuffer.allocate(Integer.BYTES + looseClasses.length + task.length)
        .putInt(looseClasses.length)
        .put(looseClasses)
        .put(task)
        .array();
  }

  @SuppressWarnings("CatchAndPrintStackTrace") // Standard error is the job's log.
  public static void main(String[] arguments) {
    int exitCode = 1;
    try {
      Warning.listen();
      Path result =
          Files.createDirectories(TaskContext.outputDirectory().resolve(FOLDER)).resolve(RESULT);
      // An earlier attempt's exception must not pass for this one's.
      Files.deleteIfExists(result);
      try {
        Object value = run(arguments);
        store(result, out -> Outcome.writeValue(value, out));
        exitCode = 0;
      } catch (ExecutionException e) {
        Throwable thrown = e.getCause() == null ? e : e.getCause();
        thrown.printStackTrace();
        store(result, out -> out.write(Outcome.ofFailure(thrown)));
      }
    } catch (IOException | ExecutionException e) {
      System.err.println("berth: the task's result cannot be stored: " + e);
    } catch (RuntimeException | Error e) {
      e.printStackTrace();
    } finally {
      // A thread that the task has left running would otherwise hold the node.
      System.exit(exitCode);
    }
  }

  private static @Nullable Object run(String[] arguments) throws ExecutionException {
    try {
      return load(arguments).call();
    } catch (Throwable e) {
      throw new ExecutionException(e);
    } finally {
      boolean unused = Thread.interrupted();
    }
  }

  private static Callable<?> load(String[] arguments)
      throws IOException, ReflectiveOperationException {
    ByteBuffer input =
        ByteBuffer.wrap(
            arguments.length == 0
                ? System.in.readAllBytes()
                : Files.readAllBytes(Path.of(arguments[0])));
    byte[] classes = new byte[input.getInt()];
    byte[] task = new byte[input.get(classes).remaining()];
    input.get(task);
    ClassLoader loader = LooseClasses.loader(classes, ClassLoader.getSystemClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
    return (Callable<?>) TaskPacker.unpack(task, loader);
  }

  private interface Content {
    void writeTo(OutputStream out) throws IOException, ExecutionException;
  }

  private static void store(Path result, Content content) throws IOException, ExecutionException {
    Path part = result.resolveSibling(RESULT + ".part");
    try (FileOutputStream file = new FileOutputStream(part.toFile())) {
      OutputStream out = new BufferedOutputStream(file, 1 << 16);
      content.writeTo(out);
      out.flush();
      file.getFD().sync();
    }
    Files.move(part, result, ATOMIC_MOVE);
  }
}
