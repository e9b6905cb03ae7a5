package dev.berth.jvm.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.berth.jvm.internal.wire.Message.Kind;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MailboxTest {
  private static final int COUNT = 500;

  private final Mailbox asking = new Mailbox();
  private final Mailbox answering = new Mailbox();
  private final List<Long> answers = new CopyOnWriteArrayList<>();

  @Test
  void eachMessageArrivesOnceAndInOrderWhereverConnectionsBreak() throws Exception {
    Random random = new Random(1);
    LongStream.range(0, COUNT)
        .forEach(id -> asking.send(new Message(Kind.TASK, id, new byte[random.nextInt(40)])));
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      for (int cut = 0; cut < 1000 && answers.size() < COUNT / 2; cut++) {
        Socket near = new Socket(server.getInetAddress(), server.getLocalPort());
        for (Thread end :
            connect(near, server.accept(), random.nextInt(800), random.nextInt(800))) {
          end.join();
        }
      }
      assertThat(asking.connections()).isGreaterThan(10);

      try (Socket near = new Socket(server.getInetAddress(), server.getLocalPort())) {
        connect(near, server.accept(), Integer.MAX_VALUE, Integer.MAX_VALUE);
        await()
            .atMost(Duration.ofMinutes(1))
            .until(
                () ->
                    asking.undelivered().isEmpty()
                        && answering.undelivered().isEmpty()
                        && answers.size() >= COUNT);
      }
    }
    assertThat(answers).isEqualTo(LongStream.range(0, COUNT).boxed().toList());
  }

  private List<Thread> connect(Socket near, Socket far, int nearBytes, int farBytes) {
    return List.of(
        serve(asking, near, nearBytes, message -> answers.add(message.id())),
        serve(
            answering,
            far,
            farBytes,
            message -> answering.send(new Message(Kind.RESULT, message.id()))));
  }

  private static Thread serve(
      Mailbox mailbox, Socket socket, int bytes, Consumer<Message> handler) {
    Thread thread =
        new Thread(
            () -> {
              try {
                mailbox.serve(
                    limited(socket.getInputStream(), bytes),
                    socket.getOutputStream(),
                    () -> close(socket),
                    writer -> new Thread(writer).start(),
                    handler);
              } catch (IOException cut) {
                // Every connection ends so.
              }
            });
    thread.start();
    return thread;
  }

  private static InputStream limited(InputStream whole, int bytes) {
    return new FilterInputStream(whole) {
      private int left = bytes;

      @Override
      public int read(byte[] into, int at, int length) throws IOException {
        int read = left == 0 ? -1 : super.read(into, at, Math.min(length, left));
        left -= Math.max(0, read);
        return read;
      }
    };
  }

  private static void close(Socket socket) {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
