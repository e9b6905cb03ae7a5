package dev.berth.jvm.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import dev.berth.jvm.internal.wire.SlotSetup;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A place for one task at a time, with a JVM that is started again after a crash. */
final class Slot {
  private static final long SECONDS_TO_EXIT = 5;

  /** A task, and the code that it needs. */
  record Work(Message task, long codeId, SlotSetup code, long arrivedNanos) {}

  private final Path socket;
  private final Map<String, String> share;
  private volatile @Nullable Process process;
  private @Nullable Connection connection;

  /** The task that the JVM has been sent and has not answered, or -1. Guarded by this. */
  private long sent = -1;

  private long interrupted = -1;

  private record Connection(
      List<String> argv,
      LocalSocket socket,
      DataInputStream in,
      DataOutputStream out,
      Set<Long> codes) {}

  Slot(Path socket, Map<String, String> share) {
    this.socket = socket;
    this.share = share;
  }

  /** Runs a task, and returns what to tell the client of it. */
  Message run(Work work) throws InterruptedException {
    long id = work.task().id();
    try {
      Connection jvm = connect(work.code().argv());
      synchronized (this) {
        if (interrupted == id) {
          return new Message(Kind.RETURNED, id);
        }
        if (jvm.codes().add(work.codeId())) {
          new Message(Kind.CODE, work.codeId(), work.code().looseClasses()).writeTo(jvm.out());
        }
        new Message(Kind.USE, work.codeId()).writeTo(jvm.out());
        work.task().writeTo(jvm.out());
        jvm.out().flush();
        sent = id;
      }
      return Message.readFrom(jvm.in());
    } catch (IOException e) {
      String ending = process == null ? e.toString() : Integer.toString(endJvm());
      return new Message(Kind.CRASHED, id, ending.getBytes(UTF_8));
    } finally {
      synchronized (this) {
        sent = -1;
      }
    }
  }

  private Connection connect(List<String> argv) throws IOException, InterruptedException {
    Connection known = connection;
    Process running = process;
    // A thread that an earlier task left behind may have ended the JVM since.
    if (known != null && running != null && running.isAlive() && known.argv().equals(argv)) {
      return known;
    }
    endJvm();
    List<String> words = new ArrayList<>(argv);
    words.add(socket.toString());
    ProcessBuilder builder =
        new ProcessBuilder(words).redirectOutput(Redirect.INHERIT).redirectError(Redirect.INHERIT);
    builder.environment().putAll(share);
    try (ServerSocketChannel server = LocalSocket.listen(socket)) {
      Process started = builder.start();
      process = started;
      started.getOutputStream().close();
      CompletableFuture<?> unused = started.onExit().thenRun(() -> close(server));
      LocalSocket accepted = new LocalSocket(server.accept());
      Connection fresh =
          new Connection(
              argv,
              accepted,
              new DataInputStream(new BufferedInputStream(accepted.input())),
              new DataOutputStream(new BufferedOutputStream(accepted.output())),
              new HashSet<>());
      synchronized (this) {
        connection = fresh;
      }
      return fresh;
    }
  }

  private static void close(ServerSocketChannel server) {
    try {
      server.close();
    } catch (IOException e) {
      // This only wakes the thread that waits for the JVM.
    }
  }

  /** Returns the JVM's exit code. It exits by itself once its socket is closed. */
  private int endJvm() throws InterruptedException {
    synchronized (this) {
      if (connection != null) {
        connection.socket().close();
        connection = null;
      }
    }
    Process ending = process;
    if (ending == null) {
      return 0;
    }
    if (!ending.waitFor(SECONDS_TO_EXIT, TimeUnit.SECONDS)) {
      kill();
    }
    process = null;
    return ending.waitFor();
  }

  /** Interrupts the task's thread, or keeps the task from starting. */
  synchronized void interrupt(long id) {
    interrupted = id;
    if (sent == id && connection != null) {
      try {
        new Message(Kind.INTERRUPT, id).writeTo(connection.out());
        connection.out().flush();
      } catch (IOException crashed) {
        // The slot's own thread sees that too.
      }
    }
  }

  /** Ends the JVM if it still runs this task. */
  synchronized void killIfRunning(long id) {
    if (sent == id) {
      kill();
    }
  }

  /** Ends the JVM and what it has started, which may hold the slot's GPU. */
  private void kill() {
    Process running = process;
    if (running != null) {
      List<ProcessHandle> children = running.descendants().toList();
      running.destroyForcibly();
      children.forEach(ProcessHandle::destroyForcibly);
    }
  }
}
