package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.util.Streams;
import dev.berth.internal.util.TarOutput;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends entries to a script that is built on stage.sh, which collects them in a hidden folder, the
 * stage. The first try is one archive. A retry asks what has arrived, completes the file that was
 * cut, and sends an archive of the others.
 */
final class ResumableUpload implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ResumableUpload.class);
  private static final DateTimeFormatter FOR_TOUCH =
      DateTimeFormatter.ofPattern("yyyyMMddHHmm.ss", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final byte[] STAGED = "berth-staged\n".getBytes(UTF_8);
  private static final Duration STAGE_LIFE = Duration.ofHours(1);
  private static final Duration DISCARD = Duration.ofSeconds(30);
  private static final int BLOCK = 1 << 16;
  private static final int TRY_AGAIN = 76;

  private final ArchiveTransfer transfer;
  private final Script script;
  private final List<String> arguments;
  private final String id = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  private final StagedEntries staged = new StagedEntries();
  private @Nullable CompletableFuture<Channel> openedAhead;
  private int turns;
  private String stageIdentity = "born.0";
  private boolean committed;

  /** Set once the stage is known to have been made. */
  private volatile boolean hadStage;

  /** When the last archive began, if all of it was sent and the reply was lost. */
  private @Nullable Instant unansweredSince;

  ResumableUpload(ArchiveTransfer transfer, Script script, String... arguments) {
    this.transfer = transfer;
    this.script = script.timeout(ArchiveTransfer.WHOLE_TREE);
    this.arguments = List.of(arguments);
  }

  /** Starts to open the first stream, so that its round trips overlap with other work. */
  void openAhead() {
    if (turns == 0 && openedAhead == null) {
      Script first = step("archive", 0);
      openedAhead = Threads.supply(() -> transfer.link().openStream(first));
    }
  }

  /**
   * Sends the entries that the cluster lacks, and returns how the script ended. After any failure
   * it may be called again, also with other entries. A folder must come ahead of what it holds.
   */
  Reply send(List<ArchiveEntry> entries) throws IOException {
    if (turns > 0 && resume(entries)) {
      return Reply.of(0, "", "");
    }
    transfer.progress().set(staged.bytes(), ArchiveEntry.archiveSize(entries));
    List<ArchiveEntry> missing = new ArrayList<>();
    for (ArchiveEntry entry : entries) {
      if (staged.isComplete(entry)) {
        continue;
      }
      if (staged.arrived(entry) < BLOCK) {
        missing.add(entry);
      } else {
        sendRest(entry);
      }
    }
    return sendArchive(missing);
  }

  /** Removes what is left on the cluster. If the link is down, the cluster does that in an hour. */
  @Override
  public void close() {
    closeUnusedStream();
    if (turns > 0 && !committed && transfer.link().isUp()) {
      Script discard = step("discard", turns).input(new byte[] {'\n'}).timeout(DISCARD);
      try {
        Waits.despiteInterrupt(() -> transfer.link().runOnce(discard));
      } catch (ClusterException e) {
        LOG.debug("The stage of a transfer stays for now", e);
      }
    }
  }

  /** Learns what the stage holds. Returns true if the last archive was committed after all. */
  private boolean resume(List<ArchiveEntry> entries) throws IOException {
    List<String> outdated = staged.outdated(entries);
    List<String> question = new ArrayList<>(outdated);
    question.add("");
    question.addAll(staged.incomplete());
    String answer = ask("resume", question);
    while (answer.startsWith("busy")) {
      transfer.progressed();
      answer = ask("resume", question);
    }
    int start = answer.indexOf("born.");
    int end = answer.indexOf('\n', start);
    String[] state = answer.substring(Math.max(0, start), Math.max(0, end)).split(" ", -1);
    if (!state[0].equals(stageIdentity)) {
      // A commit removes the stage, but so may a person, so check that the files are in place.
      if (state[0].endsWith(".absent")
          && state[state.length - 1].equals("placed")
          && hadStage
          && unansweredSince != null
          && Instant.now().isBefore(unansweredSince.plus(STAGE_LIFE))
          && arePlaced(entries)) {
        return true;
      }
      stageIdentity = state[0];
      staged.forgetAll();
    }
    hadStage = true;
    unansweredSince = null;
    outdated.forEach(staged::forget);
    long before = staged.bytes();
    for (ArchiveEntry entry : staged.learn(answer.substring(end + 1))) {
      if (entry.size() > BLOCK) {
        staged.reached(entry, BLOCK * Long.parseLong(ask("filled", List.of(entry.name())).strip()));
      }
    }
    if (staged.bytes() > before) {
      transfer.progressed();
    }
    return false;
  }

  private boolean arePlaced(List<ArchiveEntry> entries) throws IOException {
    List<String> fields = new ArrayList<>();
    for (ArchiveEntry entry : entries) {
      fields.add(entry.name());
      fields.add(
          entry.kind() == Kind.FILE ? entry.size() + " " + entry.modified().getEpochSecond() : "");
    }
    return ask("placed", fields).strip().equals("yes");
  }

  private String ask(String action, List<String> fields) throws IOException {
    return transfer.check(request(action, out -> Streams.writeFields(out, fields))).stderr();
  }

  private void sendRest(ArchiveEntry entry) throws IOException {
    long block = staged.arrived(entry) / BLOCK;
    long length = entry.size() - block * BLOCK;
    String time = FOR_TOUCH.format(entry.modified());
    IOConsumer<OutputStream> rest =
        out -> {
          Streams.writeFields(out, List.of(entry.name(), "" + block, "" + entry.size(), time));
          try (InputStream in = entry.content().open(block * BLOCK)) {
            Streams.copy(in, out, length);
          }
        };
    transfer.check(sendStep("rest", length, rest));
    staged.complete(entry);
    transfer.progressed();
  }

  private Reply sendArchive(List<ArchiveEntry> entries) throws IOException {
    Instant start = Instant.now();
    AtomicInteger begun = new AtomicInteger();
    TarOutput.Contents contents =
        tar -> {
          for (ArchiveEntry entry : entries) {
            begun.incrementAndGet();
            entry.addTo(tar);
          }
          begun.incrementAndGet();
          tar.file("end", 0600, new byte[0]);
        };
    try {
      Reply reply =
          sendStep(
              "archive", ArchiveEntry.archiveSize(entries), out -> TarOutput.write(out, contents));
      committed = reply.ok();
      return reply;
    } catch (LinkCutException e) {
      unansweredSince = begun.get() > entries.size() ? start : null;
      throw e;
    } finally {
      entries.stream().limit(begun.get()).forEach(staged::begin);
    }
  }

  private Reply sendStep(String action, long size, IOConsumer<OutputStream> input)
      throws IOException {
    // A cut loses a whole request but only the end of a stream, so after one prefer streams.
    if (size <= (transfer.wasCut() ? BLOCK : ArchiveTransfer.SMALL)) {
      closeUnusedStream();
      return request(action, input);
    }
    Channel channel = openStream(step(action, turns));
    turns++;
    return checkEnding(transfer.exchange(channel, withStartLine(input), this::readReply));
  }

  private Reply request(String action, IOConsumer<OutputStream> input) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    withStartLine(input).accept(bytes);
    Reply reply = transfer.link().runOnce(step(action, turns++).input(bytes.toByteArray()));
    return checkEnding(ArchiveTransfer.readTrailer(transfer.check(reply).bytes()));
  }

  private Channel openStream(Script step) {
    CompletableFuture<Channel> ahead = openedAhead;
    // Only the caller's thread may reconnect if that needs a prompt.
    boolean isOpen = ahead != null && Waits.get(ahead.handle((opened, failure) -> failure == null));
    openedAhead = null;
    return ahead != null && isOpen ? ahead.join() : transfer.link().openStream(step);
  }

  private void closeUnusedStream() {
    if (openedAhead != null) {
      CompletableFuture<Void> unused = openedAhead.thenAccept(Channel::close);
      openedAhead = null;
    }
  }

  private Reply readReply(InputStream in) throws IOException {
    in.mark(STAGED.length);
    if (Arrays.equals(in.readNBytes(STAGED.length), STAGED)) {
      hadStage = true;
    }
    in.reset();
    return ArchiveTransfer.readTrailer(in.readAllBytes());
  }

  private Script step(String action, int turn) {
    List<String> all = new ArrayList<>(List.of(action, id, Integer.toString(turn)));
    all.addAll(arguments);
    return script.with(all);
  }

  private static Reply checkEnding(Reply reply) {
    if (reply.exitCode() == TRY_AGAIN) {
      throw new LinkCutException("The stage changed under a request. " + reply.stderr(), null);
    }
    return Reply.of(reply.exitCode(), "", reply.stderr().replaceFirst("^berth-staged\n", ""));
  }

  private static IOConsumer<OutputStream> withStartLine(IOConsumer<OutputStream> input) {
    return out -> {
      out.write('\n');
      input.accept(out);
    };
  }
}
