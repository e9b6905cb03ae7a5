package dev.berth.jvm.internal.launch;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectionException;
import dev.berth.Environment;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.jvm.internal.launch.JavaProbe.Program;
import dev.berth.jvm.internal.wire.TemporaryFile;
import dev.berth.spi.Layer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Finds a Java on the cluster that is new enough, or brings one. Thread-safe. */
public final class JavaFinder {
  private static final String SUBJECT = "Java";
  private static final Resources FOR_A_PROBE = Resources.none().cpus(1).time("10m");

  private final Cluster cluster;
  private final Optional<Environment> environment;
  private final OwnJava own;
  private final ReentrantLock searching = new ReentrantLock();
  private volatile @Nullable Found found;

  /**
   * A Java, and the environment to start it in.
   *
   * @param isBrought whether Berth put it there, so that {@code reclaim()} may have removed it
   */
  record Found(String program, int version, Optional<Environment> environment, boolean isBrought) {}

  public JavaFinder(Cluster cluster, Optional<Environment> environment) {
    this(cluster, environment, OwnJava.current());
  }

  JavaFinder(Cluster cluster, Optional<Environment> environment, OwnJava own) {
    this.cluster = cluster;
    this.environment = environment;
    this.own = own;
  }

  public Optional<Environment> environment() {
    return environment;
  }

  @SuppressWarnings("ReferenceEquality") // Another thread may have brought an equal one again.
  Found atLeast(int version) {
    Found known = found;
    if (known != null
        && known.version() >= version
        && (!known.isBrought() || cluster.files().exists(known.program()))) {
      return known;
    }
    try {
      searching.lockInterruptibly();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ClusterException("Interrupted while Java was sought on the cluster.", e);
    }
    try {
      Found latest = found;
      if (latest == null || latest == known || latest.version() < version) {
        latest = search(version);
        found = latest;
      }
      return latest;
    } finally {
      searching.unlock();
    }
  }

  private Found search(int version) {
    JavaProbe probe = probe(environment, own.program());
    Optional<Program> onPath = probe.named("java");
    if (onPath.isPresent() && isFromEnvironment(onPath.get())) {
      if (onPath.get().version() < version) {
        throw new ClusterException(
            "This task needs Java %d or newer, and %s in %s says: %s. Put a newer Java in that environment, or none, and Berth brings one."
                .formatted(
                    version,
                    onPath.get().path(),
                    environment.orElseThrow(),
                    firstLine(onPath.get())));
      }
      return new Found("java", onPath.get().version(), environment, false);
    }
    return fromModules(version)
        .or(() -> probe.atLeast(version).map(it -> found(it, environment, false)))
        .or(() -> copyOwn(probe, version))
        .orElseGet(() -> fromConda(version));
  }

  private boolean isFromEnvironment(Program program) {
    return environment.isPresent()
        && (hasContainer()
            || probe(Optional.empty(), "java")
                .named("java")
                .filter(outside -> outside.path().equals(program.path()))
                .isEmpty());
  }

  private boolean hasContainer() {
    return environment.stream()
        .flatMap(it -> it.layers().stream())
        .anyMatch(it -> it instanceof Layer layer && layer.isContainer());
  }

  private Optional<Found> fromModules(int version) {
    List<String> names = cluster.profile().settingList("java.modules");
    if (names.isEmpty() || hasContainer()) {
      return Optional.empty();
    }
    Environment modules = Modules.load(names);
    // They come last, since the user's own modules may purge them or decide which can be seen.
    Optional<Environment> both =
        Optional.of(environment.map(it -> it.then(modules)).orElse(modules));
    return probe(both, "java").atLeast(version).map(it -> found(it, both, false));
  }

  private Optional<Found> copyOwn(JavaProbe probe, int version) {
    if (!own.mayRunOn(probe)) {
      return Optional.empty();
    }
    announce(version, "a copy of this machine's Java " + own.version());
    String program = own.store(cluster.files());
    Optional<Program> copy = probe(environment, program).named(program);
    if (copy.isEmpty() || copy.get().version() < version) {
      String why = copy.map(JavaFinder::firstLine).orElse("it cannot be executed");
      cluster.notice(SUBJECT, "The copy does not run there: " + why);
      return Optional.empty();
    }
    return Optional.of(found(copy.get(), environment, true));
  }

  private Found fromConda(int version) {
    // conda-forge has every long-term release, which is each fourth since 17, and only some others.
    String wanted = (own.version() - 17) % 4 == 0 ? "=" + own.version() : ">=" + version;
    announce(version, "openjdk" + wanted + " from conda-forge");
    try {
      Environment conda = conda("openjdk" + wanted);
      // The path alone is used, so that this environment does not hide the user's own.
      String program =
          probe(Optional.of(conda), "java").named("java").map(Program::path).orElse("java");
      Optional<Program> java = probe(environment, program).named(program);
      return java.filter(it -> it.version() >= version)
          .map(it -> found(it, environment, true))
          .orElseThrow(
              () ->
                  new ClusterException(
                      "It does not run: " + java.map(JavaFinder::firstLine).orElse(program)));
    } catch (ClusterException e) {
      if (Thread.currentThread().isInterrupted() || e instanceof ConnectionException) {
        throw e;
      }
      throw new ClusterException(
          "This task needs Java %d or newer. %s has none, this machine's does not run there, and conda-forge's could not be installed. Name a module in the profile's java.modules, or an environment with jvm.in(...). %s"
              .formatted(version, cluster.profile().name(), e.getMessage()),
          e);
    }
  }

  private static Environment conda(String dependency) {
    try (TemporaryFile file = new TemporaryFile("java.yml")) {
      Files.writeString(
          file.path(),
          "channels:\n  - conda-forge\n  - nodefaults\ndependencies:\n  - " + dependency + "\n");
      return Conda.fromFile(file.path()).installIfMissing();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void announce(int version, String what) {
    cluster.notice(
        SUBJECT,
        "%s has no Java %d or newer, so tasks use %s. It is brought once, and storage().reclaim() removes it when no run needs it."
            .formatted(cluster.profile().name(), version, what));
  }

  private JavaProbe probe(Optional<Environment> where, String alsoTry) {
    Command plain = JavaProbe.command(alsoTry);
    Command command = where.map(plain::in).orElse(plain);
    Result result = cluster.login().run(command);
    if (JavaProbe.parse(result.stdout()).isEmpty() && where.equals(environment) && hasContainer()) {
      // Many login nodes run no containers.
      result = cluster.run(FOR_A_PROBE, command);
    }
    String complaint = result.stderr().strip();
    return JavaProbe.parse(result.stdout())
        .orElseThrow(
            () ->
                new ClusterException(
                    "Cannot look for Java in %s. %s"
                        .formatted(
                            where.map(Object::toString).orElse("the login's PATH"), complaint)));
  }

  private static Found found(Program program, Optional<Environment> where, boolean isBrought) {
    return new Found(program.name(), program.version(), where, isBrought);
  }

  private static String firstLine(Program program) {
    return program.said().lines().findFirst().orElse("nothing");
  }
}
