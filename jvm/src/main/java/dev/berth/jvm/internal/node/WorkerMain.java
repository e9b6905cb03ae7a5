package dev.berth.jvm.internal.node;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.berth.jvm.internal.wire.Mailbox;
import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import java.io.File;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A pool's worker: the one command of an allocation. It runs no code of the user's, and outlives
 * the client's link. Its arguments are a folder on the shared disk, the CPUs and the GPUs that were
 * asked for, and the seconds without work after which it leaves.
 */
public final class WorkerMain {
  /** The file in the worker's folder that has the path of its socket. */
  static final String ADDRESS = "address";

  /** A socket's path may have about 100 bytes. */
  private static final int LONGEST_TEMPORARY_FOLDER = 55;

  private WorkerMain() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    // After an error in one of its threads, tasks would wait for ever. The client replaces it.
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, e) -> {
          e.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    Path folder = Files.createDirectories(Path.of(arguments[0]));
    String temporary = System.getProperty("java.io.tmpdir");
    Path sockets =
        Files.createTempDirectory(
            Path.of(temporary.length() > LONGEST_TEMPORARY_FOLDER ? "/tmp" : temporary),
            "berth-pool.");
    sockets.toFile().deleteOnExit();

    List<Slot> slots = new ArrayList<>();
    for (Map<String, String> share :
        Shares.of(
            System.getenv(), Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]))) {
      slots.add(new Slot(socket(sockets, Integer.toString(slots.size())), share));
    }
    Mailbox mailbox = new Mailbox();
    mailbox.send(new Message(Kind.READY, slots.size()));
    TaskRunner runner = new TaskRunner(slots, mailbox);
    SavedResults saved = new SavedResults(folder, mailbox);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  runner.stopReporting();
                  saved.saveAll();
                }));

    Path socket = socket(sockets, "client");
    ServerSocketChannel server = LocalSocket.listen(socket);
    Files.move(
        Files.writeString(folder.resolve(ADDRESS + ".part"), socket.toString()),
        folder.resolve(ADDRESS),
        ATOMIC_MOVE);
    new Thread(() -> serve(server, mailbox, runner)).start();

    Duration idle = Duration.ofSeconds(Long.parseLong(arguments[3]));
    while (!runner.hasBeenIdleFor(idle)) {
      SECONDS.sleep(1);
      runner.returnOverdue();
      saved.saveOverdue();
    }
    System.exit(0);
  }

  private static Path socket(Path folder, String name) {
    File socket = folder.resolve(name).toFile();
    socket.deleteOnExit();
    return socket.toPath();
  }

  /** A new connection replaces the old one, which may not know yet that its link was cut. */
  private static void serve(ServerSocketChannel server, Mailbox mailbox, TaskRunner runner) {
    ExecutorService oneAtATime = Executors.newSingleThreadExecutor();
    LocalSocket last = null;
    try {
      while (true) {
        LocalSocket client = new LocalSocket(server.accept());
        if (last != null) {
          last.close();
        }
        last = client;
        oneAtATime.execute(
            () -> {
              try {
                mailbox.serve(
                    client.input(),
                    client.output(),
                    client::close,
                    writer -> new Thread(writer).start(),
                    runner::take);
              } catch (IOException cut) {
                // The client connects again.
              }
            });
      }
    } catch (IOException e) {
      throw new IllegalStateException("The worker's socket has failed.", e);
    }
  }
}
