package dev.berth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.api.async.ResultCallback;
import com.github.dockerjava.api.model.Frame;
import dev.berth.spi.Sh;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Runs programs as root in one container, through shells that stay open. Tests poll a lot, and a
 * {@code docker exec} for each look costs several times the CPU of the look itself. Thread-safe.
 */
final class RootShells {
  /**
   * Answers with one line: the exit code, and then in base64 the output and, after a failure, the
   * errors. Each call has new files, so a process that it leaves behind cannot write into the next.
   */
  private static final String CALL =
      """
      file=/run/testkit-call-$$-$((++calls)); %s </dev/null >$file.out 2>$file.err; code=$?
      printf '%%s ' $code; base64 -w0 $file.out; printf ' '; [ $code = 0 ] || base64 -w0 $file.err
      rm -f $file.out $file.err; echo
      """;

  private final String container;
  private final Deque<OpenShell> idle = new ConcurrentLinkedDeque<>();

  RootShells(String container) {
    this.container = container;
  }

  /** Does what {@link Docker#exec} does. */
  String exec(List<String> command) {
    String[] reply = ask(CALL.formatted(Sh.join(command))).split(" ", -1);
    if (!reply[0].equals("0")) {
      throw Docker.failure(container, command, reply[0], decode(reply[1]) + decode(reply[2]));
    }
    return decode(reply[1]);
  }

  private String ask(String script) {
    try {
      OpenShell reused = idle.poll();
      OpenShell shell = reused == null ? new OpenShell(container) : reused;
      String reply = shell.ask(script);
      idle.push(shell);
      return reply;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw Docker.interrupted(e);
    }
  }

  private static String decode(String base64) {
    return new String(Base64.getDecoder().decode(base64), UTF_8);
  }

  /** One bash, which ends with the JVM's connection to the engine or with its container. */
  private static final class OpenShell extends ResultCallback.Adapter<Frame> {
    private static final String ENDED = "";

    private final String container;
    private final Pipe input = Pipe.open();
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private final BlockingQueue<String> replies = new LinkedBlockingQueue<>();

    OpenShell(String container) throws IOException {
      this.container = container;
      String id =
          Docker.client()
              .execCreateCmd(container)
              .withCmd("bash")
              .withAttachStdin(true)
              .withAttachStdout(true)
              .exec()
              .getId();
      Docker.client()
          .execStartCmd(id)
          .withStdIn(Channels.newInputStream(input.source()))
          .exec(this);
    }

    String ask(String script) throws IOException, InterruptedException {
      input.sink().write(ByteBuffer.wrap(script.getBytes(UTF_8)));
      String reply = replies.take();
      if (reply.equals(ENDED)) {
        throw new IllegalStateException("The test cluster's host " + container + " has stopped.");
      }
      return reply;
    }

    @Override
    public void onNext(Frame frame) {
      for (byte next : frame.getPayload()) {
        if (next == '\n') {
          replies.add(line.toString(UTF_8));
          line.reset();
        } else {
          line.write(next);
        }
      }
    }

    /** The client calls this when the shell ends or the connection fails. */
    @Override
    public void close() throws IOException {
      replies.add(ENDED);
      input.sink().close();
      super.close();
    }
  }
}
