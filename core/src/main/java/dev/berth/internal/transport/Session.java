package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * One long-lived bash that serves many requests at once, in the frames that {@code agent.sh}
 * describes. Its own two threads do all reading and writing.
 */
final class Session {
  private static final Script AGENT = Script.read(Session.class.getResourceAsStream("agent.sh"));
  private static final int LONGEST_HEADER = 80;

  private record Request(Script script, CompletableFuture<Reply> reply) {}

  private final String name;
  private final Channel channel;
  private final CompletableFuture<Session> ready = new CompletableFuture<>();
  private final BlockingQueue<Request> outbox = new LinkedBlockingQueue<>();
  private final Handshake handshake = new Handshake();
  private final Thread writer;

  // Slots are reused, and with them the files that the agent keeps for each.
  private final BitSet busySlots = new BitSet();
  private final Map<Integer, CompletableFuture<Reply>> replies = new HashMap<>();
  private @Nullable LinkCutException ended;

  Session(String name, Channel channel, String setup) {
    this.name = name;
    this.channel = channel;
    // A new bash sheds the aliases, options and traps of the user's start-up files.
    byte[] fresh = "exec bash --norc\n".getBytes(US_ASCII);
    byte[] agent = handshake.request(setup + "\n" + AGENT.text(), "berth_serve");
    this.writer = Threads.start("to-" + name, () -> write(fresh, agent));
    Threads.start("from-" + name, this::read);
  }

  /** Completes once bash has answered. */
  CompletableFuture<Session> ready() {
    return ready;
  }

  synchronized boolean isAlive() {
    return ended == null;
  }

  CompletableFuture<Reply> send(Script script) {
    Request request = new Request(script, new CompletableFuture<>());
    synchronized (this) {
      if (ended != null) {
        request.reply.completeExceptionally(ended);
      } else {
        outbox.add(request);
      }
    }
    return request.reply;
  }

  void close() {
    end("it was closed", null);
  }

  private void write(byte[] fresh, byte[] agent) {
    Map<String, String> functions = new HashMap<>();
    try {
      OutputStream out = new BufferedOutputStream(channel.output(), 1 << 15);
      out.write(fresh);
      out.write(agent);
      while (true) {
        if (outbox.isEmpty()) {
          out.flush();
        }
        write(out, outbox.take(), functions);
      }
    } catch (IOException | RuntimeException e) {
      end(channel.errorTail(), e);
    } catch (InterruptedException expected) {
      // The session has ended.
    }
  }

  private void write(OutputStream out, Request request, Map<String, String> functions)
      throws IOException {
    Script script = request.script;
    int slot = reserve(request.reply);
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

  private synchronized int reserve(CompletableFuture<Reply> reply) {
    if (ended != null) {
      reply.completeExceptionally(ended);
      throw ended;
    }
    int slot = busySlots.nextClearBit(1);
    busySlots.set(slot);
    replies.put(slot, reply);
    return slot;
  }

  private void read() {
    try {
      InputStream in = new BufferedInputStream(channel.input(), 1 << 15);
      handshake.skipNoise(in);
      ready.complete(this);
      while (true) {
        String[] header = line(in).split(" ", -1);
        byte[] out = exactly(in, Integer.parseInt(header[2]));
        String err = new String(exactly(in, Integer.parseInt(header[3])), UTF_8);
        if (!line(in).isEmpty()) {
          throw new IOException("a reply was longer than it said");
        }
        release(Integer.parseInt(header[0]))
            .complete(new Reply(Integer.parseInt(header[1]), out, err));
      }
    } catch (IOException | RuntimeException e) {
      String said = e.getMessage() == null ? "" : e.getMessage();
      end((said + "\n" + channel.errorTail()).strip(), e);
    }
  }

  private synchronized CompletableFuture<Reply> release(int slot) throws IOException {
    CompletableFuture<Reply> reply = replies.remove(slot);
    if (reply == null) {
      throw new IOException("a reply came that nobody asked for");
    }
    busySlots.clear(slot);
    return reply;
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

  private static byte[] exactly(InputStream in, int count) throws IOException {
    byte[] bytes = new byte[count];
    if (in.readNBytes(bytes, 0, count) < count) {
      throw new EOFException();
    }
    return bytes;
  }

  private void end(String why, @Nullable Exception cause) {
    LinkCutException error =
        new LinkCutException(
            "The shell on " + name + " ended" + (why.isEmpty() ? "." : ": " + why), cause);
    List<CompletableFuture<Reply>> unanswered = new ArrayList<>();
    synchronized (this) {
      if (ended != null) {
        return;
      }
      ended = error;
      unanswered.addAll(replies.values());
      replies.clear();
      outbox.forEach(request -> unanswered.add(request.reply));
      outbox.clear();
    }
    ready.completeExceptionally(error);
    unanswered.forEach(reply -> reply.completeExceptionally(error));
    channel.close();
    if (writer != null) {
      writer.interrupt();
    }
  }
}
