package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.files.ArchiveTransfer.Sender;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends parts to a script that is built on stage.sh. The first try is one archive. A later one asks
 * what has come, completes the file that was cut, and sends an archive of the others.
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

  private final ArchiveTransfer courier;
  private final Script script;
  private final List<String> arguments;
  private final String id = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  private final StagedParts staged = new StagedParts();
  private @Nullable CompletableFuture<Channel> openedAhead;
  private int turns;
  private String birth = "born.0";
  private boolean committed;

  /** Set once the stage is known to have been made. */
  private volatile boolean hadStage;

  /** When the last archive began, if all of it left and the cluster has not said how it ended. */
  private @Nullable Instant unanswered;

  ResumableUpload(ArchiveTransfer courier, Script script, String... arguments) {
    this.courier = courier;
    this.script = script.timeout(ArchiveTransfer.WHOLE_TREE);
    this.arguments = List.of(arguments);
  }

  /** Starts to open the first stream, so that its round trips overlap with other work. */
  void openAhead() {
    if (turns == 0 && openedAhead == null) {
      Script first = step("archive", 0);
      openedAhead = Threads.supply(() -> courier.link().openStream(first));
    }
  }

  /**
   * Sends what the cluster lacks of the parts, and returns how the script ended. After any failure
   * it may be called again, also with other parts. A folder must come ahead of what it holds.
   */
  Reply send(List<ArchiveEntry> parts) throws IOException {
    if (turns > 0 && resume(parts)) {
      return Reply.of(0, "", "");
    }
    courier.meter().set(staged.bytes(), ArchiveEntry.archiveSize(parts));
    List<ArchiveEntry> missing = new ArrayList<>();
    for (ArchiveEntry part : parts) {
      if (staged.isComplete(part)) {
        continue;
      }
      if (staged.arrived(part) < BLOCK) {
        missing.add(part);
      } else {
        sendRest(part);
      }
    }
    return sendArchive(missing);
  }

  /** Removes what is left on the cluster. If the link is down, the cluster does that in an hour. */
  @Override
  public void close() {
    closeUnusedStream();
    if (turns > 0 && !committed && courier.link().isUp()) {
      Script discard = step("discard", turns).input(new byte[] {'\n'}).timeout(DISCARD);
      try {
        Waits.despiteInterrupt(() -> courier.link().runOnce(discard));
      } catch (ClusterException e) {
        LOG.debug("The stage of a transfer stays for now", e);
      }
    }
  }

  /** Learns what the stage holds. Returns true if the last archive was committed after all. */
  private boolean resume(List<ArchiveEntry> parts) throws IOException {
    List<String> outdated = staged.outdated(parts);
    List<String> question = new ArrayList<>(outdated);
    question.add("");
    question.addAll(staged.incomplete());
    String answer;
    while (true) {
      answer = ask("resume", question);
      if (!answer.startsWith("busy")) {
        break;
      }
      courier.progressed();
    }
    int start = answer.indexOf("born.");
    int end = answer.indexOf('\n', start);
    String[] state = answer.substring(Math.max(0, start), Math.max(0, end)).split(" ", -1);
    if (!state[0].equals(birth)) {
      // A stage goes by a commit, but somebody may also have removed it.
      if (state[0].endsWith(".absent")
          && state[state.length - 1].equals("placed")
          && hadStage
          && unanswered != null
          && Instant.now().isBefore(unanswered.plus(STAGE_LIFE))
          && arePlaced(parts)) {
        return true;
      }
      birth = state[0];
      staged.forgetAll();
    }
    hadStage = true;
    unanswered = null;
    outdated.forEach(staged::forget);
    long before = staged.bytes();
    for (ArchiveEntry part : staged.learn(answer.substring(end + 1))) {
      if (part.size() > BLOCK) {
        staged.reached(part, BLOCK * Long.parseLong(ask("filled", List.of(part.name())).strip()));
      }
    }
    if (staged.bytes() > before) {
      courier.progressed();
    }
    return false;
  }

  private boolean arePlaced(List<ArchiveEntry> parts) throws IOException {
    List<String> fields = new ArrayList<>();
    for (ArchiveEntry part : parts) {
      fields.add(part.name());
      fields.add(
          part.kind() == Kind.FILE ? part.size() + " " + part.modified().getEpochSecond() : "");
    }
    return ask("placed", fields).strip().equals("yes");
  }

  private String ask(String action, List<String> fields) throws IOException {
    return courier.check(request(action, out -> Streams.writeFields(out, fields))).stderr();
  }

  private void sendRest(ArchiveEntry part) throws IOException {
    long block = staged.arrived(part) / BLOCK;
    long length = part.size() - block * BLOCK;
    String time = FOR_TOUCH.format(part.modified());
    Sender rest =
        out -> {
          Streams.writeFields(out, List.of(part.name(), "" + block, "" + part.size(), time));
          try (InputStream in = part.content().open(block * BLOCK)) {
            Streams.copy(in, out, length);
          }
        };
    courier.check(carry("rest", length, rest));
    staged.complete(part);
    courier.progressed();
  }

  private Reply sendArchive(List<ArchiveEntry> parts) throws IOException {
    Instant start = Instant.now();
    AtomicInteger begun = new AtomicInteger();
    TarOutput.Contents contents =
        tar -> {
          for (ArchiveEntry part : parts) {
            begun.incrementAndGet();
            part.addTo(tar);
          }
          begun.incrementAndGet();
          tar.file("end", 0600, new byte[0]);
        };
    try {
      Reply reply =
          carry("archive", ArchiveEntry.archiveSize(parts), out -> TarOutput.write(out, contents));
      committed = reply.ok();
      return reply;
    } catch (LinkCutException e) {
      unanswered = begun.get() > parts.size() ? start : null;
      throw e;
    } finally {
      parts.stream().limit(begun.get()).forEach(staged::begin);
    }
  }

  private Reply carry(String action, long size, Sender input) throws IOException {
    // A cut loses all of a request, and only the end of a stream.
    if (size <= (courier.wasCut() ? BLOCK : ArchiveTransfer.SMALL)) {
      closeUnusedStream();
      return request(action, input);
    }
    Channel channel = openStream(step(action, turns));
    turns++;
    return ending(courier.exchange(channel, afterLine(input), this::readReply));
  }

  private Reply request(String action, Sender input) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    afterLine(input).write(bytes);
    Reply reply = courier.link().runOnce(step(action, turns++).input(bytes.toByteArray()));
    return ending(ArchiveTransfer.trailer(courier.check(reply).bytes()));
  }

  private Channel openStream(Script step) {
    CompletableFuture<Channel> ahead = openedAhead;
    // Only the caller's thread may bring back a link that needs a prompt.
    boolean isOpen = ahead != null && Waits.get(ahead.handle((opened, failure) -> failure == null));
    openedAhead = null;
    return ahead != null && isOpen ? ahead.join() : courier.link().openStream(step);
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
    return ArchiveTransfer.trailer(in.readAllBytes());
  }

  private Script step(String action, int turn) {
    List<String> all = new ArrayList<>(List.of(action, id, Integer.toString(turn)));
    all.addAll(arguments);
    return script.with(all);
  }

  private static Reply ending(Reply reply) {
    if (reply.exitCode() == TRY_AGAIN) {
      throw new LinkCutException("The stage changed under a request. " + reply.stderr(), null);
    }
    return Reply.of(reply.exitCode(), "", reply.stderr().replaceFirst("^berth-staged\n", ""));
  }

  private static Sender afterLine(Sender input) {
    return out -> {
      out.write('\n');
      input.write(out);
    };
  }
}
