package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.internal.store.TarWriter;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.transport.Reporter;
import dev.berth.internal.transport.Threads;
import dev.berth.internal.transport.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Carries the archives of one transfer. A small one rides in a request and costs one round trip. A
 * large one gets a stream, which takes longer to open but holds up no other call.
 */
final class Courier {
  /** How long a script may take that copies, measures or removes a whole tree. */
  static final Duration WHOLE_TREE = Duration.ofHours(6);

  static final int SMALL = 1 << 20;

  private static final int MOST_TRIES = 8;
  private static final Pattern TRAILER = Pattern.compile("\nberth-exit (\\d{1,3})\n\\z");

  interface Attempt<T> {
    T run() throws IOException;
  }

  interface Contents {
    void addTo(TarWriter tar) throws IOException;
  }

  interface Receiver {
    Reply read(InputStream in) throws IOException;
  }

  private final Link link;
  private final Reporter reporter;
  private final String subject;

  /** Makes a courier for a subject such as "upload of x to y". */
  Courier(Link link, Reporter reporter, String subject) {
    this.link = link;
    this.reporter = reporter;
    this.subject = subject;
  }

  /** Runs an attempt, and runs it again whenever the link is cut under it. */
  <T> T persist(Attempt<T> attempt) {
    for (int tries = 1; ; tries++) {
      try {
        return attempt.run();
      } catch (LinkCutException e) {
        if (tries == MOST_TRIES) {
          throw ConnectionException.of(
              ConnectionException.Kind.LOST,
              "The " + subject + " was cut " + tries + " times. " + e.getMessage(),
              e);
        }
        notice("The link was cut, so the transfer starts again.");
      } catch (IOException e) {
        throw failedHere(e);
      } catch (UncheckedIOException e) {
        throw failedHere(Objects.requireNonNull(e.getCause()));
      }
    }
  }

  Reply run(Script script) {
    return check(link.run(script));
  }

  Reply check(Reply reply) {
    return reply.orThrow("The " + subject + " failed");
  }

  void notice(String message) {
    reporter.notice(subject, message);
  }

  /** Returns a way to send one archive to a script that calls {@code receive}. */
  Delivery deliveryTo(Script script) {
    return new Delivery(script);
  }

  /** Streams a script's output, of about {@code size} bytes, to a receiver on Berth's thread. */
  Reply receive(Script script, long size, Receiver receiver) {
    Meter meter = new Meter(reporter, subject, size);
    try (Channel channel = link.openStream(script)) {
      CompletableFuture<Reply> reading =
          background(() -> receiver.read(Ends.input(channel, meter)));
      try {
        return meter.await(reading);
      } finally {
        reading.cancel(true);
      }
    }
  }

  /** Reads the words and the exit code that end a script's output. */
  static Reply trailer(byte[] rest) {
    String text = new String(rest, UTF_8).replace("\0", "");
    Matcher end = TRAILER.matcher(text);
    if (!end.find()) {
      throw new LinkCutException("The stream ended early.", null);
    }
    return Reply.of(Integer.parseInt(end.group(1)), "", text.substring(0, end.start()));
  }

  private ClusterException failedHere(IOException e) {
    if (Thread.currentThread().isInterrupted()) {
      return Waits.interrupted(new InterruptedException());
    }
    String reason = "";
    if (e instanceof AccessDeniedException) {
      reason = ": Permission denied";
    } else if (e instanceof NoSuchFileException) {
      reason = ": No such file or folder";
    } else if (e instanceof FileAlreadyExistsException) {
      reason = ": A file is in the way of a folder";
    }
    return new ClusterException(
        "The " + subject + " failed on this machine: " + e.getMessage() + reason, e);
  }

  private static <T> CompletableFuture<T> background(Attempt<T> work) {
    return Threads.supply(
        () -> {
          try {
            return work.run();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private static void pack(Contents contents, OutputStream out) throws IOException {
    out.write('\n');
    TarWriter tar = new TarWriter(out);
    contents.addTo(tar);
    tar.file("end", 0600, new byte[0]).finish();
    out.close();
  }

  /** One archive on its way to one script. */
  final class Delivery implements AutoCloseable {
    private final Script script;
    private CompletableFuture<Channel> stream = CompletableFuture.failedFuture(new IOException());

    private Delivery(Script script) {
      this.script = script;
    }

    /** Starts to open the stream, so that its round trips overlap with other work. */
    void openAhead() {
      stream = Threads.supply(() -> link.openStream(script));
    }

    /** Sends an archive of about {@code size} bytes, and returns how the script ended. */
    Reply send(long size, Contents contents) throws IOException {
      if (size <= SMALL) {
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        pack(contents, archive);
        return trailer(check(link.runOnce(script.input(archive.toByteArray()))).bytes());
      }
      // Only the caller's thread may bring back a link that needs a prompt.
      if (!Waits.get(stream.handle((opened, failure) -> failure == null))) {
        stream = CompletableFuture.completedFuture(link.openStream(script));
      }
      return pour(stream.join(), new Meter(reporter, subject, size), contents);
    }

    /** The reply is read all along, since a script that fails stops reading its input. */
    private Reply pour(Channel channel, Meter meter, Contents contents) {
      CompletableFuture<Reply> reply =
          background(() -> trailer(Ends.input(channel, meter).readAllBytes()));
      CompletableFuture<Void> writing =
          Threads.run(
              () -> {
                try {
                  pack(contents, Ends.output(channel, meter));
                } catch (LinkCutException expected) {
                  // The reply tells a cut from a refusal.
                } catch (IOException e) {
                  reply.completeExceptionally(new UncheckedIOException(e));
                } catch (RuntimeException | Error e) {
                  reply.completeExceptionally(e);
                }
              });
      try {
        return meter.await(reply);
      } finally {
        writing.cancel(true);
      }
    }

    @Override
    public void close() {
      CompletableFuture<Void> unused = stream.thenAccept(Channel::close);
    }
  }
}
