package dev.berth.jvm.internal.wire;

import dev.berth.jvm.internal.code.LoaderInput;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.NotSerializableException;
import java.io.ObjectInputFilter;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * How a task ended, as bytes. A job stores them, so docs/run-directory.md has the format.
 *
 * <p>An exception is written twice: as text, in classes that every JVM has, and then as itself.
 */
public final class Outcome {
  /** Java reads each level in a few nested calls, and this many fit a thread's default stack. */
  public static final int DEEPEST = 500;

  private static final int VALUE = 'V';
  private static final int FAILURE = 'E';
  private static final int MOST_CAUSES = 50;
  private static final int LONGEST_TEXT = 10_000;

  private Outcome() {}

  public static boolean isFailure(byte[] outcome) {
    return outcome.length > 0 && outcome[0] == FAILURE;
  }

  /** Writes a value. After an {@code ExecutionException}, write its cause in place of the value. */
  public static void writeValue(@Nullable Object value, OutputStream out)
      throws IOException, ExecutionException {
    out.write(VALUE);
    try {
      serialize(value, out);
    } catch (NotSerializableException | RuntimeException | StackOverflowError e) {
      String why =
          e instanceof NotSerializableException
              ? e.getMessage() + " is not Serializable"
              : e instanceof StackOverflowError ? "it is nested too deeply" : e.toString();
      // The text may be all that is left of hours of work.
      throw new ExecutionException(
          new IllegalStateException(
              "The task ran, but its result cannot be sent: %s. Return plain serializable data, or write a file. The result was: %s"
                  .formatted(why, text(value))));
    }
  }

  public static byte[] ofFailure(Throwable failure) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(FAILURE);
    try {
      serialize(asText(failure, Collections.newSetFromMap(new IdentityHashMap<>())), out);
      serialize(failure, out);
    } catch (IOException | RuntimeException | StackOverflowError e) {
      // The reader stumbles at the same place, and takes the text.
    }
    return out.toByteArray();
  }

  private static void serialize(@Nullable Object value, OutputStream out) throws IOException {
    ObjectOutputStream objects = new ObjectOutputStream(out);
    objects.writeObject(value);
    objects.flush();
  }

  private static RuntimeException asText(Throwable failure, Set<Throwable> seen) {
    seen.add(failure);
    RuntimeException copy = new RuntimeException(text(failure));
    copy.setStackTrace(failure.getStackTrace());
    Throwable cause = failure.getCause();
    if (cause != null && !seen.contains(cause) && seen.size() < MOST_CAUSES) {
      copy.initCause(asText(cause, seen));
    }
    return copy;
  }

  private static String text(@Nullable Object value) {
    String text;
    try {
      text = String.valueOf(value);
    } catch (RuntimeException | StackOverflowError e) {
      text = value == null ? "null" : value.getClass().getName();
    }
    return text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text;
  }

  /** Returns what to say of a result of more than {@code limit} bytes. */
  public static String tooLarge(long limit) {
    return "The task's result is over the profile's java.maxResult of %,d bytes. Raise that key, or have the task write a file and return its path."
        .formatted(limit);
  }

  /**
   * Returns the task's value.
   *
   * @param limit the most elements that an array in it may claim to have
   * @throws ExecutionException with what the task threw
   * @throws IOException if the outcome cannot be read; its message is for the user
   */
  public static @Nullable Object read(byte[] outcome, List<ClassLoader> loaders, long limit)
      throws ExecutionException, IOException {
    InputStream in = new ByteArrayInputStream(outcome);
    int kind = in.read();
    if (kind == VALUE) {
      return deserialize(in, loaders, limit);
    }
    if (kind != FAILURE || !(deserialize(in, List.of(), limit) instanceof Throwable text)) {
      throw new IOException("The task's result is damaged, or a later Berth wrote it.");
    }
    try {
      throw new ExecutionException(
          deserialize(in, loaders, limit) instanceof Throwable thrown ? thrown : text);
    } catch (IOException missingOrUnfit) {
      throw new ExecutionException(text);
    }
  }

  private static @Nullable Object deserialize(InputStream in, List<ClassLoader> loaders, long limit)
      throws IOException {
    Limits limits = new Limits(limit);
    LoaderInput objects = null;
    try {
      objects = new LoaderInput(in, loaders);
      ObjectInputFilter programs = objects.getObjectInputFilter();
      objects.setObjectInputFilter(
          programs == null ? limits : ObjectInputFilter.merge(limits, programs));
      return objects.readObject();
    } catch (IOException
        | ClassNotFoundException
        | RuntimeException
        | LinkageError
        | VirtualMachineError e) {
      String missing = objects == null ? "" : objects.missingClass().orElse("");
      if (!missing.isEmpty()) {
        throw new IOException(
            "The task's result needs the class %s, which this program lacks. Put it on the class path."
                .formatted(missing),
            e);
      }
      throw new IOException(
          limits.breach.isEmpty() ? "The task's result cannot be read: " + e : limits.breach, e);
    }
  }

  private static final class Limits implements ObjectInputFilter {
    private final long longestArray;
    private String breach = "";

    Limits(long longestArray) {
      this.longestArray = longestArray;
    }

    @Override
    public Status checkInput(FilterInfo next) {
      if (next.depth() > DEEPEST) {
        breach =
            "The task's result is nested more than %d objects deep. Return a flat form, such as a list or an array."
                .formatted(DEEPEST);
      } else if (next.arrayLength() > longestArray) {
        breach = tooLarge(longestArray);
      }
      return breach.isEmpty() ? Status.UNDECIDED : Status.REJECTED;
    }
  }
}
