package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.Execution;
import dev.berth.JobException;
import dev.berth.Result;
import dev.berth.WaitTimeoutException;
import dev.berth.internal.command.CommandStatus.State;
import dev.berth.internal.command.CommandStatus.Until;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LiveOutput;
import dev.berth.internal.output.LogSource;
import dev.berth.internal.output.OutputTail;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Units;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A handle on a command. Its state and output are in the spool folder, so they outlast a link. */
final class RemoteExecution extends LiveOutput implements Execution, LogSource {
  static final Range FIRST_CHUNK = new Range(0, FileChunk.MOST / 4);

  private final Spool spool;
  private final ExitWatcher exits;
  private final String key;
  private final String title;
  private final @Nullable RemoteInput input;
  private volatile LongConsumer discardFiles;
  private @Nullable CompletableFuture<Result> waiting;
  private final List<BooleanSupplier> waiters = new CopyOnWriteArrayList<>();
  private volatile @Nullable CommandOutcome outcome;
  private volatile boolean awaitable;

  /** The request that starts the command, while it is not known to have arrived. */
  private volatile @Nullable Script unconfirmedStart;

  /** Makes a handle; {@code discardFiles} gets the output's size once its files are not needed. */
  RemoteExecution(
      Spool spool,
      ExitWatcher exits,
      String key,
      String title,
      boolean takesInput,
      LongConsumer discardFiles) {
    this.spool = spool;
    this.exits = exits;
    this.key = key;
    this.title = title;
    this.input = takesInput ? new RemoteInput(spool, key) : null;
    this.discardFiles = discardFiles;
  }

  String key() {
    return key;
  }

  boolean takesInput() {
    return input != null;
  }

  /** Tells whether the command may have started, and this handle can still learn how it ends. */
  boolean canBeAwaited() {
    return awaitable;
  }

  boolean hasEnded() {
    return outcome != null;
  }

  /** Notes that the start request got no answer, so that it is sent again before the next. */
  void markStartUnconfirmed(Script start) {
    // The request may still arrive later, and must then find the files that show the command has
    // run, so they stay until the whole folder goes.
    discardFiles = size -> {};
    unconfirmedStart = start;
    awaitable = true;
  }

  private void confirmStart() {
    Script start = unconfirmedStart;
    if (start != null) {
      checked(spool.link().run(start));
    }
  }

  @Override
  public OutputStream stdin() {
    if (input == null) {
      throw new IllegalStateException(
          "This command's input was fixed when it started. To write it as it runs, leave out Command.stdin(...), onEachNode() and onEachGpu().");
    }
    confirmStart();
    return input.claim();
  }

  @Override
  public boolean isRunning() {
    try {
      return outcome == null && !fetch(Range.NOTHING, Range.NOTHING, false).ended();
    } catch (JobException allocationEnded) {
      return false;
    }
  }

  @Override
  public Result await() {
    return await(Deadline.FOREVER);
  }

  @Override
  public Result await(Duration timeout) {
    BooleanSupplier waiter = Threads.userWaits();
    waiters.add(waiter);
    try {
      CompletableFuture<Result> result = result();
      if (!Waits.isDoneWithin(result, timeout)) {
        throw new WaitTimeoutException(
            "%s still runs after %s. It goes on; await it again, or kill() it."
                .formatted(title, Units.format(timeout)));
      }
      return Waits.get(result);
    } finally {
      waiters.remove(waiter);
    }
  }

  @Override
  public CompletableFuture<Result> onExit() {
    CommandOutcome ended = outcome;
    if (ended != null) {
      return CompletableFuture.completedFuture(ended);
    }
    if (input != null) {
      // End-of-file is sent in the background, and a later call of stdin() must not race with it.
      input.giveUpUnlessClaimed();
    }
    return exits.add(this);
  }

  /**
   * All waiting threads share one request, which may prompt for a login only while a user's thread
   * is among them. After a failure, such as a long outage, the next wait sends a new one.
   */
  private synchronized CompletableFuture<Result> result() {
    if (waiting == null || waiting.isCompletedExceptionally()) {
      waiting =
          Threads.onBehalf(
              () -> waiters.stream().anyMatch(BooleanSupplier::getAsBoolean),
              () -> {
                beforeFollowing();
                return finish(ask(Until.END, FIRST_CHUNK, FIRST_CHUNK), true);
              });
    }
    return waiting;
  }

  /** Waits for the end and returns the result. The output in {@code first} starts at offset 0. */
  Result finish(CommandStatus first, boolean logsAreRead) {
    CommandStatus status = first;
    while (status.state() != State.EXIT) {
      status = ask(Until.END, FIRST_CHUNK, FIRST_CHUNK);
    }
    CommandOutcome ended = CommandOutcome.of(title, spool.inAllocation(), status, this);
    OutputTail output = ended.output();
    outcome = ended;
    if (!logsAreRead || !output.truncated()) {
      discardFiles.accept(output.stdout().size() + output.stderr().size());
    }
    return ended;
  }

  @Override
  public void kill() {
    try {
      if (unconfirmedStart != null) {
        spool.ensureFolder();
      }
      if (outcome == null) {
        spool.call(spool.request("kill", key, List.of()));
      }
    } catch (JobException allocationEnded) {
      // The command ended with its allocation.
    }
  }

  @Override
  protected LogSource source() {
    return this;
  }

  /** Ends the input unless the user has asked for it, or a command that reads would never end. */
  @Override
  public void beforeFollowing() {
    if (input != null && outcome == null) {
      confirmStart();
      input.endUnlessClaimed();
    }
  }

  @Override
  public Fetch fetch(Range stdout, Range stderr, boolean wait) {
    OutputTail whole = completeOutput();
    if (whole != null) {
      return whole.fetch(stdout, stderr, wait);
    }
    // Another thread may see the end and have the files removed while this one reads them.
    try {
      Fetch read = ask(wait ? Until.OUTPUT : Until.NOTHING, stdout, stderr).output();
      return completeOutput() == null ? read : fetch(stdout, stderr, wait);
    } catch (ClusterException e) {
      if (completeOutput() == null) {
        throw e;
      }
      return fetch(stdout, stderr, wait);
    }
  }

  private @Nullable OutputTail completeOutput() {
    CommandOutcome ended = outcome;
    return ended == null || ended.truncated() ? null : ended.output();
  }

  private CommandStatus ask(Until until, Range stdout, Range stderr) {
    confirmStart();
    if (until != Until.NOTHING) {
      spool.whileWaiting().run();
    }
    return checked(spool.link().run(spool.request("report", key, until.arguments(stdout, stderr))));
  }

  /** Parses a status, and throws if the command is lost or was ended with its allocation. */
  CommandStatus checked(Reply reply) {
    CommandStatus status = CommandStatus.parse(spool.checked(reply));
    unconfirmedStart = null;
    awaitable = status.state() != State.ABSENT && status.state() != State.ORPHANED;
    if (status.state() == State.ABSENT
        || (spool.inAllocation() && status.cause().equals("ending"))) {
      throw spool.whyGone().get();
    }
    if (status.state() == State.ORPHANED) {
      throw new ClusterException(
          "It is not known how %s ended: the bash that watched it on %s was killed, or %s there is full."
              .formatted(title, status.machine(), spool.folder()));
    }
    return status;
  }

  @Override
  public String toString() {
    CommandOutcome ended = outcome;
    return title + (ended == null ? ": started" : ": exit " + ended.exitCode());
  }
}
