package dev.berth.jvm.internal.call;

import static java.util.Objects.requireNonNull;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.jvm.Call;
import dev.berth.jvm.Task;
import dev.berth.jvm.internal.code.PackedTask;
import dev.berth.jvm.internal.launch.Launcher;
import dev.berth.jvm.internal.launch.RemoteCode;
import dev.berth.jvm.internal.node.JobMain;
import dev.berth.jvm.internal.node.Warning;
import dev.berth.jvm.internal.wire.TemporaryFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.nio.file.Files;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Submits tasks as batch jobs, and finds them again. */
public final class BatchCalls {
  /** A larger task travels as a stored file, since a command's fixed input is limited. */
  private static final int MOST_AS_INPUT = 1 << 20;

  private final Cluster cluster;
  private final Launcher launcher;

  public BatchCalls(Cluster cluster, Launcher launcher) {
    this.cluster = cluster;
    this.launcher = launcher;
  }

  public <T extends @Nullable Object> Call<T> submit(
      Resources resources, Task<T> task, UnaryOperator<JobSpec> change) {
    requireNonNull(resources, "resources");
    PackedTask packed = launcher.pack(requireNonNull(task, "task"));
    RemoteCode code = launcher.push(packed.code());
    byte[] input = JobMain.input(packed.code().loose().toBytes(), packed.bytes());
    Command command =
        input.length <= MOST_AS_INPUT
            ? code.forTasks(JobMain.class).stdin(input).env("BERTH_TASK", digest(input))
            : code.forTasks(JobMain.class, store(input));

    JobSpec spec = change.apply(JobSpec.of(resources, command).warningSignal(Warning.SIGNAL));
    if (!spec.command().argv().equals(command.argv())
        || !spec.warningSignal().equals(Warning.SIGNAL)) {
      throw new IllegalArgumentException(
          "A task's job must keep its command and its warning signal. Return a changed copy of the spec, as in spec -> spec.name(\"train\").");
    }
    return new BatchCall<>(
        cluster, cluster.submit(spec), Object.class, packed.loaders(), launcher.maxResult());
  }

  /** With this in the command, a key that is used again for another task gives a notice. */
  private static String digest(byte[] input) {
    return UUID.nameUUIDFromBytes(input).toString();
  }

  private String store(byte[] input) {
    try (TemporaryFile file = new TemporaryFile("task")) {
      return cluster.files().store(List.of(Files.write(file.path(), input)), path -> true).get(0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public <T> Call<T> attach(String id, Class<T> resultType) {
    List<ClassLoader> loaders =
        Stream.of(
                resultType.getClassLoader(),
                callersLoader(),
                Thread.currentThread().getContextClassLoader())
            .filter(Objects::nonNull)
            .toList();
    Job job = cluster.job(id);
    if (job.isAllocation()) {
      throw new IllegalArgumentException(id + " is an allocation. Give the id() of a Call.");
    }
    Class<?> boxed = MethodType.methodType(resultType).wrap().returnType();
    return new BatchCall<>(cluster, job, boxed, loaders, launcher.maxResult());
  }

  /** A list's elements may be of classes that only the caller sees, as in a single source file. */
  private static @Nullable ClassLoader callersLoader() {
    String own = Call.class.getPackageName();
    return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(
            frames ->
                frames
                    .map(StackWalker.StackFrame::getDeclaringClass)
                    .filter(type -> !type.getPackageName().startsWith(own))
                    .findFirst())
        .map(Class::getClassLoader)
        .orElse(null);
  }
}
