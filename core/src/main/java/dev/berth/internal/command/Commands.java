package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectionException;
import dev.berth.Execution;
import dev.berth.JobException;
import dev.berth.Result;
import dev.berth.Runner;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.command.CommandStatus.State;
import dev.berth.internal.command.CommandStatus.Until;
import dev.berth.internal.environment.CommandScript;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.ranks.Ranks;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Threads;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts commands on one machine, each exactly once and in one round trip. */
public final class Commands implements Runner {
  private static final Logger LOG = LoggerFactory.getLogger(Commands.class);
  private static final String SERVICE = "service-";
  private static final Pattern PLAIN_WORDS =
      Pattern.compile("(?!time\\b)[\\w./][\\w./-]*( [\\w./:,@+= -]*)?");

  private final ClusterContext context;
  private final Spool spool;
  private final UnaryOperator<Command> stage;
  private final int nodes;
  private final AtomicBoolean toldOfIdleNodes = new AtomicBoolean();
  private final SpoolCleaner cleaner;
  private final ExitWatcher exits;
  private final ProcessLimiter limiter;
  private final String client = RunIds.random(8);
  private final AtomicLong count = new AtomicLong();

  /**
   * The machine that answered last. One host name may lead to several login nodes, and a repeated
   * start must not run on another than the first did.
   */
  private volatile String lastMachine;

  public Commands(
      ClusterContext context,
      Spool spool,
      String machine,
      int nodes,
      UnaryOperator<Command> stage) {
    this.nodes = nodes;
    this.context = context;
    this.stage = stage;
    this.spool = spool;
    this.cleaner = new SpoolCleaner(spool);
    this.exits = new ExitWatcher(spool, context.duration("outageTimeout"));
    this.lastMachine = machine;
    String notice = "commands take turns, since the number of your processes there is limited";
    this.limiter =
        new ProcessLimiter(
            spool.link()::freeProcesses,
            () -> context.reporter().notice(machine, notice),
            context.duration("outageTimeout"));
  }

  @Override
  public Result run(Command command) {
    RemoteExecution execution = execution(newKey(), command, false);
    Command placed = stage.apply(command);
    return withSlot(execution, () -> execution.finish(launch(execution, placed, Until.END), false));
  }

  @Override
  public Execution start(Command command) {
    return start(newKey(), command);
  }

  private Execution start(String key, Command command) {
    RemoteExecution execution = execution(key, command, takesInput(command));
    Command placed = stage.apply(command);
    withSlot(execution, () -> launch(execution, placed, Until.START));
    return execution;
  }

  /**
   * Runs the call within the process limit. Kills the command if the call is aborted, its thread is
   * stopped (as by JShell) or the command is late to start. After any other error it runs on.
   */
  private <T> T withSlot(RemoteExecution execution, Supplier<T> call) {
    limiter.take();
    boolean givenUp = true;
    try {
      T value = call.get();
      givenUp = false;
      return value;
    } catch (ClusterException e) {
      givenUp = e instanceof AbortedException || e instanceof NotStartedException;
      boolean over = givenUp || e instanceof JobException;
      throw over || !execution.canBeAwaited() ? e : UnfinishedCommandException.of(execution, e);
    } finally {
      limiter.giveBack(execution.canBeAwaited() && !execution.hasEnded());
      if (givenUp) {
        abandon(execution);
      }
    }
  }

  Spool spool() {
    return spool;
  }

  /** Returns the error for a command or an allocation that is asked for too late. */
  public static AbortedException clusterClosed() {
    return new AbortedException(
        "The cluster is closed, or the JVM is exiting, so nothing more is started. Connect again; its jobs go on.");
  }

  /** Refuses commands from now on, also those that wait for a slot. */
  void close() {
    limiter.close(clusterClosed());
    failFutures(
        new AbortedException(
            "The cluster was closed before the command ended, which kills it. Keep the cluster open, or submit a job."));
  }

  /** Fails the futures of the commands whose result has not been read, now and later. */
  public void failFutures(ClusterException why) {
    exits.close(why);
  }

  /**
   * Starts a service, such as Jupyter: a command that any client can find again by its name, and
   * that resets the allocation's idle timeout only by writing to its standard output. Starting the
   * same name again returns the first command.
   *
   * @param name letters, digits and dashes
   */
  public Execution startService(String name, Command command) {
    return start(SERVICE + name, command);
  }

  /** Returns the names of the services that run. */
  public List<String> services() {
    return spool.call("services").stdout().lines().toList();
  }

  /** Attaches to a service. */
  public Execution service(String name) {
    return new RemoteExecution(spool, exits, SERVICE + name, name, false, size -> {});
  }

  /** Tells the holder that its allocation is in use. */
  public void noteActivity() {
    spool.call("touch");
  }

  private String newKey() {
    return client + "-" + count.incrementAndGet();
  }

  private RemoteExecution execution(String key, Command command, boolean takesInput) {
    boolean service = key.startsWith(SERVICE);
    Ranks.idleNodes(nodes, command)
        .filter(text -> !service && !toldOfIdleNodes.getAndSet(true))
        .ifPresent(text -> context.reporter().notice("allocation", text));
    LongConsumer discardFiles = service ? size -> {} : size -> cleaner.add(key, size);
    return new RemoteExecution(spool, exits, key, command.toString(), takesInput, discardFiles);
  }

  private CommandStatus launch(RemoteExecution execution, Command command, Until until) {
    String sentTo = spool.inAllocation() ? "" : lastMachine;
    Runnable mayHaveArrived =
        () -> execution.markStartUnconfirmed(request(execution, command, Until.START, sentTo));
    Reply reply;
    try {
      reply = spool.link().runOnce(request(execution, command, until, ""));
    } catch (ConnectionException nothingWasSent) {
      throw nothingWasSent;
    } catch (LinkCutException e) {
      mayHaveArrived.run();
      reply = spool.link().run(request(execution, command, until, sentTo));
    } catch (RuntimeException | Error e) {
      mayHaveArrived.run();
      throw e;
    }
    // Only exit code 1 with no output, from a failure to store the command, proves no start.
    if (!reply.ok() && (reply.exitCode() != 1 || reply.bytes().length > 0)) {
      mayHaveArrived.run();
    }
    CommandStatus status = execution.checked(reply);
    lastMachine = status.machine();
    if (status.state() == State.WAITING) {
      throw new NotStartedException(
          "%s has not started the command in a minute. Check that %s there is not full, and that the machine is not overloaded."
              .formatted(status.machine(), spool.folder()));
    }
    return status;
  }

  private Script request(RemoteExecution execution, Command command, Until until, String sentTo) {
    Range first = until == Until.END ? RemoteExecution.FIRST_CHUNK : Range.NOTHING;
    List<String> arguments =
        new ArrayList<>(
            List.of(
                sentTo,
                spool.inAllocation() ? "holder" : "login",
                context.writes().lines() + script(command),
                RunFiles.secrets(command),
                kind(command),
                command.stdin().isPresent() ? "fixed" : execution.takesInput() ? "pieces" : "none",
                command
                    .timeout()
                    .map(time -> BigDecimal.valueOf(time.toMillis(), 3).toPlainString())
                    .orElse("-")));
    arguments.addAll(until.arguments(first, first));
    return spool
        .request("start", execution.key(), arguments)
        .input(command.stdin().orElse(new byte[0]));
  }

  private static boolean takesInput(Command command) {
    return command.stdin().isEmpty() && !Ranks.areWanted(command);
  }

  /** Returns the word that tells {@code supervise.sh} how to run the script. */
  private static String kind(Command command) {
    if (command.environment().isPresent() || Ranks.areWanted(command)) {
      return "file";
    }
    return command.argv().get(0).equals("bash") && !isPlainWords(command) ? "line" : "program";
  }

  private String script(Command command) {
    Site site = context.hosts().primary();
    return isPlainWords(command)
        ? CommandScript.setting(site, command) + "berth_words " + command.argv().get(2) + "\n"
        : Ranks.expectNodes(nodes, command) + CommandScript.render(site, command);
  }

  /** Tells whether this is a bash line with no syntax or variables, which needs no fresh bash. */
  private static boolean isPlainWords(Command command) {
    List<String> argv = command.argv();
    return argv.size() == 3
        && argv.subList(0, 2).equals(List.of("bash", "-c"))
        && PLAIN_WORDS.matcher(argv.get(2)).matches()
        && command.env().isEmpty()
        && !Ranks.areWanted(command)
        && command.environment().isEmpty();
  }

  /** The caller's thread may be interrupted or stopped, so another one kills the command. */
  private static void abandon(RemoteExecution execution) {
    Threads.execute(
        () -> {
          try {
            execution.kill();
          } catch (ClusterException e) {
            LOG.debug("Could not kill {}: {}", execution, e.getMessage());
          }
        });
  }

  /** The caller hears that the command did not start, so it is killed in case it starts late. */
  private static final class NotStartedException extends ClusterException {
    private static final long serialVersionUID = 1;

    NotStartedException(String message) {
      super(message);
    }
  }

  /** A call failed while its command may still run. {@link #execution} returns the command. */
  private static final class UnfinishedCommandException extends ClusterException {
    private static final long serialVersionUID = 1;

    private final transient @Nullable Execution execution;

    private UnfinishedCommandException(Execution execution, ClusterException cause) {
      super(
          cause.getMessage()
              + " The command was not killed: this error's execution() can await or kill it.",
          cause);
      this.execution = execution;
    }

    /** Adds the command to an error. A {@link ConnectionException} keeps its type and kind. */
    static ClusterException of(Execution execution, ClusterException cause) {
      ClusterException error = new UnfinishedCommandException(execution, cause);
      return cause instanceof ConnectionException lost
          ? ConnectionException.of(lost.kind(), String.valueOf(error.getMessage()), error)
          : error;
    }

    @Override
    public Optional<Execution> execution() {
      return Optional.ofNullable(execution);
    }
  }
}
