package dev.berth.internal.environment;

import dev.berth.Allocation;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Execution;
import dev.berth.NotFoundException;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.TarOutput;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Puts environments on one cluster, and builds them where the profile says. Thread-safe. */
public final class Environments {
  private static final Script STAGE = Scripts.load("environment/stage.sh");
  private static final int FILES_MISSING = 2;
  private static final int NOT_BUILT = 3;
  private static final int PACKAGE_MISSING = 4;
  private static final int NOT_ON_THIS_MACHINE = 69;

  /** Another program may free an environment, so a check of it is cached only this long. */
  private static final Duration CACHE_TIME = Duration.ofMinutes(1);

  private final Supplier<Host> hosts;
  private final Reporter reporter;
  private final Map<Goal, Deadline> readyUntil = new ConcurrentHashMap<>();
  private final Map<Environment, Deadline> leftToNodes = new ConcurrentHashMap<>();
  private final Map<Goal, CompletableFuture<Boolean>> underWay = new ConcurrentHashMap<>();

  /**
   * An environment that is staged and, if {@code built}, needs no build by its first user.
   *
   * @param folders the lines that place its local folders, since a build may not fit all snapshots
   */
  private record Goal(Environment environment, String folders, boolean built) {
    static Goal of(Command command, boolean built) {
      return new Goal(
          command.environment().orElseThrow(), CommandScript.localFolders(command), built);
    }
  }

  public Environments(Supplier<Host> hosts, Reporter reporter) {
    this.hosts = hosts;
    this.reporter = reporter;
  }

  /**
   * Makes an environment ready to be named in a command's script. Concurrent callers share one
   * attempt, and its failure.
   */
  public void stage(Command command) {
    if (command.environment().isPresent()) {
      stage(Goal.of(command, false));
    }
  }

  void stage(Environment environment) {
    stage(new Goal(environment, "", false));
  }

  private void stage(Goal goal) {
    Environment environment = goal.environment();
    runOnce(
        goal,
        () -> {
          EnvironmentPlan plan = new EnvironmentPlan(hosts.get(), environment);
          if (!upload(goal, plan)
              && leftToNodes.getOrDefault(environment, Deadline.now()).passed()
              && !buildOnLogin(environment, build(goal, plan, "build"))) {
            // Remember that the login node cannot build it, or each job of a loop might pull the
            // image again.
            leftToNodes.put(environment, Deadline.in(CACHE_TIME));
          }
        });
  }

  /**
   * Like {@link #stage}, but skips the cache, so that a job does not wait in a queue only to build.
   */
  public void stageForJob(Command command) {
    command.environment().ifPresent(environment -> readyUntil.remove(Goal.of(command, false)));
    stage(command);
  }

  /** Keeps a command on the login node from building there, where the profile says not to. */
  public void stageForLogin(Command command, Function<Resources, Allocation> allocate) {
    if (command.environment().isPresent() && buildsOnNode()) {
      runOnce(Goal.of(command, true), () -> prepare(command, false, allocate));
    }
    stage(command);
  }

  private void runOnce(Goal goal, Runnable work) {
    while (readyUntil.getOrDefault(goal, Deadline.now()).passed()) {
      CompletableFuture<Boolean> mine = new CompletableFuture<>();
      CompletableFuture<Boolean> running = underWay.putIfAbsent(goal, mine);
      if (running == null) {
        runAndShare(mine, goal, work);
      } else {
        Waits.get(running);
      }
    }
  }

  private void runAndShare(CompletableFuture<Boolean> others, Goal goal, Runnable work) {
    try {
      work.run();
      // Each snapshot is a goal of its own, so they would add up.
      readyUntil.values().removeIf(Deadline::passed);
      readyUntil.put(goal, Deadline.in(CACHE_TIME));
    } catch (RuntimeException e) {
      // One caller's interruption is no reason for the others to fail.
      if (!(e instanceof AbortedException)) {
        others.completeExceptionally(e);
      }
      throw e;
    } finally {
      underWay.remove(goal);
      others.complete(true);
    }
  }

  /** Builds an environment now: if it is not built, or in any case with {@code again}. */
  public void prepare(Command command, boolean again, Function<Resources, Allocation> allocate) {
    Goal goal = Goal.of(command, false);
    Environment environment = goal.environment();
    EnvironmentPlan plan = new EnvironmentPlan(hosts.get(), environment);
    boolean built = upload(goal, plan);
    Command build = build(goal, plan, again ? "rebuild" : "build");
    if ((again || !built) && !buildOnLogin(environment, build)) {
      try (Allocation node = allocate.apply(buildResources());
          BuildOutput output = new BuildOutput(environment, node.host(), reporter)) {
        Execution running = node.start(build);
        running.follow(output::line);
        output.check(running.await().exitCode());
      }
    }
    readyUntil.put(goal, Deadline.in(CACHE_TIME));
  }

  /** Forgets what is on the cluster. Call it after environments were removed. */
  public void forget() {
    readyUntil.clear();
  }

  /** Copies the files that are missing, and tells whether the environment is built. */
  private boolean upload(Goal goal, EnvironmentPlan plan) {
    Host host = hosts.get();
    Map<String, Map<String, Supplier<byte[]>>> byRoot = new LinkedHashMap<>();
    for (var file : plan.files().entrySet()) {
      String root = EnvironmentFolders.rootOf(host, file.getKey());
      byRoot
          .computeIfAbsent(root, key -> new LinkedHashMap<>())
          .put(file.getKey(), file.getValue());
    }
    // The check needs only the scripts, which come first, so each root's answer is the same.
    boolean built = true;
    String check = lines(goal, plan, "check");
    for (var root : byRoot.entrySet()) {
      built &= upload(goal.environment(), root.getKey(), root.getValue(), check);
    }
    return built;
  }

  private boolean upload(
      Environment environment, String root, Map<String, Supplier<byte[]>> files, String check) {
    Host host = hosts.get();
    List<String> arguments = new ArrayList<>(List.of(root, check));
    arguments.addAll(files.keySet());
    Reply reply = host.run(STAGE.with(arguments));
    if (reply.exitCode() == FILES_MISSING) {
      reply = host.run(STAGE.with(arguments).input(archive(files)));
    }
    if (reply.exitCode() == PACKAGE_MISSING) {
      throw new NotFoundException(reply.stderr().strip().replaceFirst("^berth: ", ""));
    }
    if (reply.exitCode() != NOT_BUILT) {
      reply.orThrow("The files of " + environment + " cannot be put in " + root);
    }
    return reply.ok();
  }

  private boolean buildsOnNode() {
    return hosts.get().profile().setting("buildOn").orElseThrow().equals("node");
  }

  /** Returns false if the build is for a compute node to do. */
  private boolean buildOnLogin(Environment environment, Command build) {
    if (buildsOnNode()) {
      return false;
    }
    Host host = hosts.get();
    try (BuildOutput output = new BuildOutput(environment, host.name(), reporter)) {
      int exitCode = LoginBuild.run(host.link(), CommandScript.render(host, build), output::line);
      if (exitCode == NOT_ON_THIS_MACHINE) {
        output.line("berth: this machine cannot build it, so a compute node will.");
        return false;
      }
      output.check(exitCode);
      return true;
    }
  }

  private Command build(Goal goal, EnvironmentPlan plan, String mode) {
    return Command.shell(lines(goal, plan, mode)).directory(EnvironmentFolders.root(hosts.get()));
  }

  private static String lines(Goal goal, EnvironmentPlan plan, String mode) {
    return plan.libraryLine() + "berth_mode=" + mode + "\n" + goal.folders() + plan.layerLines();
  }

  private Resources buildResources() {
    Profile profile = hosts.get().profile();
    Resources wanted =
        Resources.none()
            .cpus(profile.settingInt("build.cpus").orElseThrow())
            .time(profile.settingDuration("build.time").orElseThrow());
    return profile.setting("build.memory").map(wanted::memory).orElse(wanted);
  }

  private static byte[] archive(Map<String, Supplier<byte[]>> files) {
    return TarOutput.toBytes(
        tar -> {
          for (var file : files.entrySet()) {
            // A definition file copies these into an image, mode and all. Their folders are
            // private.
            tar.file(file.getKey(), 0755, file.getValue().get());
          }
        });
  }
}
