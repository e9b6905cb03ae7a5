package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.NotFoundException;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.function.Uncheck;

/** Runs the requests and streams of one transfer, and retries when the link is cut. */
public final class ArchiveTransfer {
  private static final int MISSING = 66;

  /** How long a script may take that copies, measures or removes a whole tree. */
  public static final Duration WHOLE_TREE = Duration.ofHours(6);

  /**
   * Up to this many bytes go in a request, in one round trip. More go in a stream, which takes
   * longer to open but blocks no other call.
   */
  static final int SMALL = 1 << 20;

  private static final int MOST_TRIES_WITHOUT_PROGRESS = 20;
  private static final Pattern TRAILER = Pattern.compile("\nberth-exit (\\d{1,3})\n\\z");

  private final Link link;
  private final Reporter reporter;
  private final String subject;
  private final TransferProgress progress;
  private final AtomicInteger triesWithoutProgress = new AtomicInteger();
  private final Set<String> reportedNotices = ConcurrentHashMap.newKeySet();
  private boolean wasCut;

  /** The subject names the transfer in messages, such as "upload of x to y". */
  ArchiveTransfer(Link link, Reporter reporter, String subject) {
    this.link = link;
    this.reporter = reporter;
    this.subject = subject;
    this.progress = new TransferProgress(reporter, subject);
  }

  /** Runs an attempt, and runs it again after a cut for as long as the attempts make progress. */
  <T> T retryAfterCuts(IOSupplier<T> attempt) {
    try {
      while (true) {
        try {
          return attempt.get();
        } catch (LinkCutException e) {
          countCut(e);
        }
      }
    } catch (IOException e) {
      throw localFailure(e);
    } catch (UncheckedIOException e) {
      throw localFailure(Objects.requireNonNull(e.getCause()));
    } finally {
      progress.finish();
    }
  }

  /** Resets the count of cuts, because something has arrived that will not be sent again. */
  void progressed() {
    triesWithoutProgress.set(0);
  }

  boolean wasCut() {
    return wasCut;
  }

  Link link() {
    return link;
  }

  TransferProgress progress() {
    return progress;
  }

  Reply run(Script script) {
    return check(link.run(script));
  }

  Reply check(Reply reply) {
    return check(reply, "The " + subject + " failed");
  }

  /** Returns the reply of a script that has {@code common.sh}, if it succeeded. */
  static Reply check(Reply reply, String failure) {
    if (reply.exitCode() == MISSING) {
      throw new NotFoundException(failure + ": " + reply.complaint());
    }
    return reply.orThrow(failure);
  }

  ClusterException failure(String reason) {
    return new ClusterException("The " + subject + " failed: " + reason);
  }

  /** Reports a notice, only once even if each retry gives it. */
  void notice(String message) {
    if (reportedNotices.add(message)) {
      reporter.notice(subject, message);
    }
  }

  /**
   * Writes and reads a stream on Berth's threads, and closes it. The reply is read all along, since
   * a script that fails stops reading its input.
   */
  <T> T exchange(
      Channel channel, IOConsumer<OutputStream> sender, IOFunction<InputStream, T> receiver) {
    CompletableFuture<T> reply =
        Threads.supply(() -> Uncheck.apply(receiver, progress.counted(channel.input())));
    CompletableFuture<Void> writing =
        Threads.run(
            () -> {
              try {
                OutputStream out = progress.counted(channel.output());
                sender.accept(out);
                out.close();
              } catch (LinkCutException expected) {
                // The reader finds out whether the link was cut or the script failed.
              } catch (IOException e) {
                reply.completeExceptionally(new UncheckedIOException(e));
              } catch (RuntimeException | Error e) {
                reply.completeExceptionally(e);
              }
            });
    try (channel) {
      return progress.await(reply);
    } finally {
      writing.cancel(true);
      reply.cancel(true);
    }
  }

  /** Reads the error text and the exit code that end a script's output. */
  static Reply readTrailer(byte[] rest) {
    String text = new String(rest, UTF_8).replace("\0", "");
    Matcher end = TRAILER.matcher(text);
    if (!end.find()) {
      throw new LinkCutException("The stream ended early.", null);
    }
    return Reply.of(Integer.parseInt(end.group(1)), "", text.substring(0, end.start()));
  }

  private void countCut(LinkCutException cut) {
    if (triesWithoutProgress.incrementAndGet() > MOST_TRIES_WITHOUT_PROGRESS) {
      throw ConnectionException.of(
          ConnectionException.Kind.LOST,
          "The %s was cut %s times in a row with no progress. %s"
              .formatted(subject, MOST_TRIES_WITHOUT_PROGRESS, cut.getMessage()),
          cut);
    }
    wasCut = true;
    notice("The link was cut. The transfer goes on from where it was.");
  }

  private ClusterException localFailure(IOException e) {
    if (e instanceof ClosedByInterruptException || e instanceof InterruptedIOException) {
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
}
