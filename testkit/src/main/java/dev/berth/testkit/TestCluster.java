package dev.berth.testkit;

import dev.berth.Profile;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A real Slurm and HTCondor cluster in containers, on this machine's Docker engine. Thread-safe.
 *
 * <p>The hosts are {@code login}, {@code gpu01} (two a100) and {@code gpu02} (two rtx6000). They
 * share {@code /home}, and each has its own {@code /scratch}. The schedulers count and assign the
 * GPUs, but there is no device behind them. The first start builds an image, which takes minutes.
 *
 * <p>{@code BERTH_SUITE} (or the property {@code berth.suite}) picks the Debian suite and with it
 * the schedulers' versions: {@code bookworm}, {@code trixie} (the default) or {@code sid}. With
 * {@code BERTH_KEEP_CLUSTER=name} ({@code berth.keep.cluster}), {@link #shared()} and {@link
 * #disruptible()} are left running for the next JVM.
 */
public final class TestCluster implements AutoCloseable {
  private static final PerJvm SHARED = new PerJvm("");
  private static final PerJvm DISRUPTIBLE = new PerJvm("-disruptible");

  private final String name;
  private final ClusterImage image;
  private final ClusterContainers hosts;
  private final SshFiles sshFiles;
  private final Login login;
  private final Faults faults;
  private final AtomicBoolean closed = new AtomicBoolean();

  private TestCluster(String name, boolean kept) {
    this.name = name;
    image = new ClusterImage(TestkitSettings.suite());
    image.ensure();
    ClusterContainers.removeAbandoned();
    hosts =
        new ClusterContainers(
            name, image.tag(), kept ? ClusterOwner.NOBODY : ClusterOwner.thisJvm());
    if (!kept) {
      Runtime.getRuntime().addShutdownHook(new Thread(this::remove, "berth-testkit-removal"));
    }
    if (!hosts.isReady()) {
      hosts.start();
    }
    sshFiles =
        new SshFiles(SshFiles.folder(name), line -> hosts.exec(ClusterContainers.LOGIN, line));
    faults = new Faults(hosts);
    login = loginOn(ClusterContainers.LOGIN, ClusterContainers.SSH_PORT);
    sshFiles.config("ssh_config", login.port(), login.user());
  }

  /** Returns this JVM's cluster for tests that run side by side. It is removed at exit. */
  public static TestCluster shared() {
    return SHARED.get();
  }

  /** Returns this JVM's second cluster, on which {@link Disruptive} tests take turns. */
  public static TestCluster disruptible() {
    return DISRUPTIBLE.get();
  }

  /** Starts a cluster for the caller alone. It is removed when closed, or at exit. */
  public static TestCluster start() {
    return new TestCluster(UUID.randomUUID().toString().substring(0, 8), false);
  }

  /** Returns a profile for Slurm, as the account {@code plain}. */
  public Profile slurm() {
    return login.slurm();
  }

  /** Returns a profile for HTCondor, as {@link Login#condor()} does for {@code plain}. */
  public Profile condor() {
    return login.condor();
  }

  /** Returns the account {@code plain} on the login node. {@link Login#as} gives the others. */
  public Login login() {
    return login;
  }

  /** Returns an account like {@code plain} that nobody has used, with an empty home and queue. */
  public Login newUser() {
    return login.as(hosts.control(ClusterContainers.LOGIN, "new_user"));
  }

  /**
   * Returns {@code plain} on a further SSH server of the login node. Equal settings share a server,
   * and there are ports for twelve.
   *
   * @param settings lines of {@code sshd_config}, which win over the usual ones
   */
  public Login sshd(String settings) {
    String first = String.valueOf(ClusterContainers.FIRST_SPARE_PORT);
    String last = String.valueOf(ClusterContainers.LAST_SPARE_PORT);
    String port = hosts.control(ClusterContainers.LOGIN, "extra_sshd", first, last, settings);
    return loginOn(ClusterContainers.LOGIN, Integer.parseInt(port));
  }

  /**
   * Returns {@code plain} on the host {@code submit2}, which the first call starts. It has its own
   * HTCondor queue, in the same pool and with the same homes.
   */
  public synchronized Login secondSubmitHost() {
    if (!hosts.isRunning(ClusterContainers.SECOND_SUBMIT_HOST)) {
      hosts.add(ClusterContainers.SECOND_SUBMIT_HOST);
    }
    return loginOn(ClusterContainers.SECOND_SUBMIT_HOST, ClusterContainers.SSH_PORT);
  }

  /**
   * Runs a bash line as root on a host and returns its standard output.
   *
   * @throws IllegalStateException with both streams, if the line fails
   */
  public String exec(String host, String bashLine) {
    return hosts.exec(host, bashLine);
  }

  /** Copies a file or folder of this machine into a folder that exists on a host, as root. */
  public void copy(Path source, String host, String folder) {
    Docker.client()
        .copyArchiveToContainerCmd(hosts.container(host))
        .withHostResource(source.toString())
        .withRemotePath(folder)
        .exec();
  }

  /**
   * Returns the path, on every host, of a bare Debian as {@code docker save} writes it. The hosts
   * may have no route out, and Apptainer reads this as {@code docker-archive:PATH}.
   */
  public synchronized String baseImageArchive() {
    String path = "/home/debian.tar";
    if (exec(ClusterContainers.LOGIN, "ls " + path + " || true").isEmpty()) {
      try (InputStream in = Docker.client().saveImageCmd(image.base()).exec()) {
        Path archive = Files.createTempFile("berth-debian", ".tar");
        try {
          Files.copy(in, archive, StandardCopyOption.REPLACE_EXISTING);
          copy(archive, ClusterContainers.LOGIN, "/home");
          exec(
              ClusterContainers.LOGIN,
              "mv /home/%s %s && chmod 644 %2$s".formatted(archive.getFileName(), path));
        } finally {
          Files.delete(archive);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return path;
  }

  /**
   * Returns the ways to disturb the whole cluster.
   *
   * @throws IllegalStateException on {@link #shared()}, where it would fail other tests
   */
  public Faults faults() {
    if (SHARED.holds(this)) {
      throw new IllegalStateException(
          "Other tests use the shared cluster. Mark this one @Disruptive and use the cluster it is given.");
    }
    return faults;
  }

  /** Tells whether HTCondor is there, as it is in every suite but {@code bookworm}. */
  public boolean hasCondor() {
    return image.hasCondor();
  }

  /** Removes a cluster that {@link #start()} made, and does nothing to the JVM's own two. */
  @Override
  public void close() {
    if (!SHARED.holds(this) && !DISRUPTIBLE.holds(this)) {
      remove();
    }
  }

  @Override
  public String toString() {
    return "TestCluster " + name;
  }

  ClusterContainers hosts() {
    return hosts;
  }

  private void remove() {
    if (!closed.getAndSet(true)) {
      ClusterContainers.remove(name);
    }
  }

  private Login loginOn(String host, int port) {
    BinaryOperator<String> shell =
        (user, line) -> hosts.run(host, List.of("runuser", "-u", user, "--", "bash", "-c", line));
    return new Login(
        new Login.Host(host, sshFiles, hasCondor(), shell),
        hosts.publishedPort(host, port),
        "plain");
  }

  /** A cluster that starts on first use. A failed start is remembered, as it takes minutes. */
  private static final class PerJvm {
    private final String suffix;
    private volatile @Nullable TestCluster cluster;
    private @Nullable RuntimeException failure;

    PerJvm(String suffix) {
      this.suffix = suffix;
    }

    synchronized TestCluster get() {
      if (failure != null) {
        throw new IllegalStateException(failure.getMessage(), failure);
      }
      TestCluster started = cluster;
      if (started == null) {
        try {
          started = TestkitSettings.keptCluster().map(this::kept).orElseGet(TestCluster::start);
        } catch (RuntimeException e) {
          failure = e;
          throw e;
        }
        cluster = started;
      }
      return started;
    }

    boolean holds(TestCluster candidate) {
      return candidate.equals(cluster);
    }

    private TestCluster kept(String name) {
      return new TestCluster(name + suffix, true);
    }
  }
}
