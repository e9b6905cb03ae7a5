package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * One long-lived bash that serves many requests at once, in the frames that {@code agent.sh}
 * describes. Its own two threads do all reading and writing.
 */
final class Session {
  private static final Script AGENT = Script.read(Session.class.getResourceAsStream("agent.sh"));
  private static final int LONGEST_HEADER = 80;

  private static final String NO_FORK = "fork: Resource temporarily unavailable";
  private static final String NO_ROOM =
      "%s had no room for a request's input or output. Free some space in /dev/shm or /tmp there.";
  private static final String NO_PROCESS =
      "A request on %s could not start a process, or was killed. If you are at your limit of processes there (ulimit -u), end some.";
  private static final byte PADDING = 0x1e;
  private static final int SLOWEST_BYTES_PER_SECOND = 4096;

  /** The loop of agent.sh answers this itself, so it needs no new process and no file. */
  private static final PendingRequest PROBE =
      new PendingRequest(Script.line("berth_say 0 0"), new CompletableFuture<>());

  private record PendingRequest(Script script, CompletableFuture<Reply> reply) {}

  private final String name;
  private final Channel channel;
  private final CompletableFuture<Session> ready = new CompletableFuture<>();
  private final BlockingQueue<PendingRequest> outbox = new LinkedBlockingQueue<>();
  private final Handshake handshake = new Handshake();
  private final Thread writer;

  // By slot. Slots are reused, and with them the files that the agent keeps for each.
  private final Map<Integer, PendingRequest> sent = new HashMap<>();
  private @Nullable LinkCutException ended;

  /** When a probe went out, if nothing has arrived since. */
  private volatile @Nullable Deadline probeSentAt;

  Session(String name, Channel channel, String setup) {
    this.name = name;
    this.channel = channel;
    this.writer = Threads.start("to-" + name, () -> write(setup));
    Threads.start("from-" + name, this::read);
  }

  /** Completes once bash has answered. */
  CompletableFuture<Session> ready() {
    return ready;
  }

  synchronized boolean isAlive() {
    return ended == null;
  }

  synchronized CompletableFuture<Reply> send(Script script) {
    if (ended != null) {
      return CompletableFuture.failedFuture(ended);
    }
    PendingRequest request = new PendingRequest(script, new CompletableFuture<>());
    outbox.add(request);
    return request.reply;
  }

  /**
   * Waits for a reply, and tells whether it came in time. A slow request is left to run, but the
   * session is ended if bash stops answering probes while its channel stays open.
   *
   * @param probeAfter how long to wait before a probe; its answer may take twice as long
   */
  boolean await(Future<?> reply, Duration timeout, Duration probeAfter) {
    Deadline deadline = Deadline.in(timeout);
    while (!Waits.isDoneWithin(reply, deadline.left(probeAfter))) {
      Deadline since = probeSentAt;
      if (since == null) {
        probeSentAt = Deadline.now();
        outbox.add(PROBE);
      } else if (since.since().compareTo(probeAfter.multipliedBy(2).plus(timeToSend())) >= 0) {
        end("it had stopped answering.", null);
      }
      if (deadline.passed()) {
        return reply.isDone();
      }
    }
    return true;
  }

  /** On a slow link, a probe waits behind the input of earlier requests. */
  private synchronized Duration timeToSend() {
    long bytes = sent.values().stream().mapToLong(request -> request.script.input().length).sum();
    return Duration.ofSeconds(bytes / SLOWEST_BYTES_PER_SECOND);
  }

  void close() {
    end("it was closed", null);
  }

  private void write(String setup) {
    Map<String, String> functions = new HashMap<>();
    try {
      OutputStream out = new BufferedOutputStream(channel.output(), 1 << 15);
      // A new bash drops the aliases, options and traps of the user's start-up files.
      out.write("exec bash --norc\n".getBytes(US_ASCII));
      out.write(handshake.request(setup + "\n" + AGENT.text(), "berth_serve"));
      while (true) {
        if (outbox.isEmpty()) {
          out.flush();
        }
        write(out, outbox.take(), functions);
      }
    } catch (IOException | RuntimeException e) {
      end(errorTail(), e);
    } catch (InterruptedException expected) {
      // The session has ended.
    }
  }

  private String errorTail() {
    try {
      return channel.errorTail();
    } catch (AbortedException interrupted) {
      // The reader thread has ended the session meanwhile, with the same message.
      return "";
    }
  }

  private void write(OutputStream out, PendingRequest request, Map<String, String> functions)
      throws IOException {
    Script script = request.script;
    int slot = request.equals(PROBE) ? 0 : reserve(request);
    String arguments = Sh.join(script.arguments());
    if (!script.reusable()) {
      frame(out, slot, "set -- " + arguments + "\n" + script.text(), script.input());
      return;
    }
    String function = functions.get(script.text());
    if (function == null) {
      function = "berth_script_" + functions.size();
      functions.put(script.text(), function);
      frame(out, 0, function + "() {\n" + script.text() + "\n}", new byte[0]);
    }
    frame(out, slot, function + " " + arguments, script.input());
  }

  private static void frame(OutputStream out, int slot, String code, byte[] input)
      throws IOException {
    byte[] bytes = code.getBytes(UTF_8);
    out.write((slot + " " + bytes.length + " " + input.length + "\n").getBytes(US_ASCII));
    out.write(bytes);
    out.write(0);
    out.write(input);
  }

  private synchronized int reserve(PendingRequest request) {
    if (ended != null) {
      request.reply.completeExceptionally(ended);
      throw ended;
    }
    int slot = 1;
    while (sent.putIfAbsent(slot, request) != null) {
      slot++;
    }
    return slot;
  }

  private void read() {
    try {
      // Any bytes answer a probe, since its own reply may wait behind a long one.
      InputStream watched = Watchdog.onEachRead(channel.input(), () -> probeSentAt = null);
      DataInputStream in = new DataInputStream(new BufferedInputStream(watched, 1 << 15));
      handshake.skipNoise(in);
      ready.complete(this);
      while (true) {
        String[] header = line(in).split(" ", -1);
        byte[] out = readUnpadded(in, Integer.parseInt(header[2]));
        String err = new String(readUnpadded(in, Integer.parseInt(header[3])), UTF_8);
        if (!line(in).isEmpty()) {
          throw new IOException("a reply was longer than it said");
        }
        int slot = Integer.parseInt(header[0]);
        if (slot > 0) {
          answer(release(slot), header[1], out, err);
        }
      }
    } catch (IOException | RuntimeException e) {
      String said = e.getMessage() == null ? "" : e.getMessage();
      end((said + "\n" + channel.errorTail()).strip(), e);
    }
  }

  private void answer(CompletableFuture<Reply> reply, String status, byte[] out, String err) {
    if (status.equals("no-room")) {
      reply.completeExceptionally(new LinkCutException(NO_ROOM.formatted(name), null));
    } else if (status.equals("no-process") || (!status.equals("0") && err.contains(NO_FORK))) {
      reply.completeExceptionally(new LinkCutException(NO_PROCESS.formatted(name), null));
    } else {
      reply.complete(new Reply(Integer.parseInt(status), out, err));
    }
  }

  private synchronized CompletableFuture<Reply> release(int slot) throws IOException {
    PendingRequest request = sent.remove(slot);
    if (request == null) {
      throw new IOException("a reply came that nobody asked for");
    }
    return request.reply;
  }

  private static String line(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next; (next = in.read()) != '\n'; line.append((char) next)) {
      if (next < 0 || line.length() > LONGEST_HEADER) {
        throw new EOFException(line.toString());
      }
    }
    return line.toString();
  }

  /** The padding byte is missing if the script reopened /dev/stdout, which overwrites it. */
  private static byte[] readUnpadded(DataInputStream in, int count) throws IOException {
    in.mark(1);
    boolean padded = count > 0 && in.read() == PADDING;
    if (!padded) {
      in.reset();
    }
    byte[] bytes = new byte[padded ? count - 1 : count];
    in.readFully(bytes);
    return bytes;
  }

  private void end(String why, @Nullable Exception cause) {
    LinkCutException error =
        new LinkCutException(
            "The shell on " + name + " ended" + (why.isEmpty() ? "." : ": " + why), cause);
    List<PendingRequest> unanswered = new ArrayList<>();
    synchronized (this) {
      if (ended != null) {
        return;
      }
      ended = error;
      unanswered.addAll(sent.values());
      sent.clear();
      outbox.drainTo(unanswered);
    }
    ready.completeExceptionally(error);
    unanswered.forEach(request -> request.reply.completeExceptionally(error));
    channel.close();
    if (writer != null) {
      writer.interrupt();
    }
  }
}
