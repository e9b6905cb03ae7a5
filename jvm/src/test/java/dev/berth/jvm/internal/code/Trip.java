package dev.berth.jvm.internal.code;

import dev.berth.jvm.Task;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

/** Both ends of a task's trip, for tests whose ends are in different JVMs and share a folder. */
public final class Trip {
  private static final TaskPacker PACKER = new TaskPacker();

  private final Path folder;

  public Trip(String folder) {
    this.folder = Path.of(folder);
  }

  public LocalCode send(Task<?> task) throws Exception {
    PackedTask packed = PACKER.pack(task);
    Files.write(folder.resolve("task"), packed.bytes());
    Files.write(folder.resolve("loose"), packed.code().loose().toBytes());
    Files.writeString(folder.resolve("class-path"), join(packed.code().classPath()));
    Files.writeString(folder.resolve("module-path"), join(packed.code().modulePath()));
    Files.writeString(folder.resolve("modules"), join(packed.code().modules()));
    return packed.code();
  }

  /** Runs what was last sent in a new loader, where no variable is set. */
  Object run() throws Exception {
    ClassLoader loader =
        LooseClasses.loader(
            Files.readAllBytes(folder.resolve("loose")), ClassLoader.getSystemClassLoader());
    Object task = TaskPacker.unpack(Files.readAllBytes(folder.resolve("task")), loader);
    return ((Callable<?>) task).call();
  }

  String sent(String part) throws Exception {
    return Files.readString(folder.resolve(part));
  }

  /** Returns the folders of Berth's jvm classes and of this one. */
  static String classPath() throws Exception {
    return join(List.of(folderOf(Task.class), folderOf(Trip.class)));
  }

  static Path folderOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toRealPath();
  }

  private static String join(List<?> parts) {
    return parts.stream().map(Object::toString).collect(Collectors.joining(File.pathSeparator));
  }

  public static void main(String[] args) throws Exception {
    System.out.print(new Trip(args[0]).run());
  }
}
