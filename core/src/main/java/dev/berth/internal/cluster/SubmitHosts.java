package dev.berth.internal.cluster;

import static dev.berth.internal.transport.Transport.isRefusal;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A profile's submit hosts, which share a file system. Each is logged in to when first needed. */
public final class SubmitHosts {
  private static final Logger LOG = LoggerFactory.getLogger(SubmitHosts.class);
  private static final Duration RETRY_AFTER = Duration.ofSeconds(30);

  // Sites ban an address whose logins fail again and again.
  private static final Duration RETRY_AFTER_REFUSAL = Duration.ofMinutes(10);

  /** A failed login. One in the background may have failed only because it could not prompt. */
  private record FailedLogin(ConnectionException error, Deadline at, boolean inBackground) {
    boolean forbidsAnotherTry() {
      if (!isRefusal(error)) {
        return at.since().compareTo(RETRY_AFTER) < 0;
      }
      return Threads.inBackground()
          || (!inBackground && at.since().compareTo(RETRY_AFTER_REFUSAL) < 0);
    }
  }

  private final List<String> names;
  private final Function<String, Host> login;
  private final Map<String, Host> reached = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<Boolean>> loginsUnderWay = new ConcurrentHashMap<>();
  private final Map<String, FailedLogin> failures = new ConcurrentHashMap<>();
  private final Map<String, QueueAddress> addresses = new ConcurrentHashMap<>();
  private final Host primary;
  private volatile Host lastUp;
  private volatile @Nullable ClusterException closed;

  /** Logs in to the first host that can be reached. */
  public SubmitHosts(List<String> names, Function<String, Host> login) {
    this.names = names;
    this.login = login;
    this.primary = first();
    this.lastUp = primary;
  }

  private Host first() {
    List<ConnectionException> errors = new ArrayList<>();
    for (String name : names) {
      try {
        return connect(name);
      } catch (ConnectionException e) {
        // The next host would refuse the same password, and ask for it again first.
        if (isRefusal(e) || names.size() == 1) {
          throw e;
        }
        errors.add(e);
      }
    }
    throw ConnectionException.of(
        errors.get(0).kind(),
        String.join("\n", errors.stream().map(Throwable::getMessage).toList()),
        errors.get(0));
  }

  /** Returns the host that was reached first. */
  public Host primary() {
    return primary;
  }

  /** Returns a host for work that any can do: one that answers, or else the last that did. */
  public Host any() {
    if (names.size() == 1) {
      return primary;
    }
    // Prefer a connected host, since connecting to a dead one can take long to time out.
    names().stream()
        .flatMap(name -> connected(name).stream())
        .findFirst()
        .or(() -> names().stream().flatMap(name -> reach(name).stream()).findFirst())
        .ifPresent(host -> lastUp = host);
    return lastUp;
  }

  /** Runs a script that is safe to repeat on any host, and moves to another if the link drops. */
  public Reply run(Script script) {
    if (names.size() == 1) {
      return primary.run(script);
    }
    try {
      return any().link().runOnce(script);
    } catch (LinkCutException e) {
      return any().run(script);
    }
  }

  /** Returns the hosts' names, with the primary first. */
  public List<String> names() {
    return names.stream()
        .sorted(Comparator.comparing(name -> !name.equals(primary.name())))
        .toList();
  }

  /** Returns the hosts that have been logged in to. */
  public List<Host> reached() {
    return List.copyOf(reached.values());
  }

  /** Returns a host if it answers now. The only host is always returned, and calls wait for it. */
  public Optional<Host> reach(String name) {
    if (names.size() == 1) {
      return Optional.of(primary);
    }
    FailedLogin failure = failures.get(name);
    if (failure != null && failure.forbidsAnotherTry()) {
      return connected(name);
    }
    try {
      return Optional.of(connect(name));
    } catch (ConnectionException e) {
      LOG.info("Passing over {}: {}", name, e.getMessage());
      return Optional.empty();
    }
  }

  /** Returns where a host's jobs go, which holds for as long as the cluster is open. */
  public QueueAddress address(Host host, Scheduler scheduler) {
    QueueAddress known = addresses.get(host.name());
    if (known != null) {
      return known;
    }
    QueueAddress found = new QueueAddress(host.name(), scheduler.currentQueue(host));
    return addresses.computeIfAbsent(host.name(), name -> found);
  }

  /** Returns why a host could not be reached the last time. */
  public String whyPassedOver(String name) {
    FailedLogin failure = failures.get(name);
    return failure == null ? "It did not answer." : String.valueOf(failure.error.getMessage());
  }

  private Optional<Host> connected(String name) {
    return Optional.ofNullable(reached.get(name)).filter(host -> host.link().isUp());
  }

  /** Returns the host that calls itself {@code machine}, trying {@code likelyName} first. */
  Optional<Host> named(String machine, String likelyName) {
    Optional<Host> known = known(machine);
    if (known.isPresent()) {
      return reach(known.get().name());
    }
    // Another profile may have used that name for another machine.
    return Stream.concat(Stream.of(likelyName).filter(names::contains), names.stream())
        .flatMap(name -> reach(name).stream())
        .filter(host -> host.machine().equals(machine))
        .findFirst();
  }

  /**
   * Like {@link #named}, but also returns a known host whose link is down, for work that only that
   * host can do.
   */
  Optional<Host> needed(String machine, String likelyName) {
    Optional<Host> known = known(machine);
    if (known.isPresent()) {
      return known;
    }
    if (!Threads.inBackground()) {
      failures.values().removeIf(failure -> !isRefusal(failure.error));
    }
    return named(machine, likelyName);
  }

  private Optional<Host> known(String machine) {
    return reached.values().stream().filter(host -> host.machine().equals(machine)).findFirst();
  }

  public void close(ClusterException why) {
    closed = why;
    loginsUnderWay.values().forEach(underWay -> underWay.completeExceptionally(why));
    reached.values().forEach(host -> host.link().close(why));
  }

  private Host connect(String name) {
    try {
      Host host = logInOnce(name);
      ClusterException why = closed;
      if (why != null) {
        host.link().close(why);
      }
      host.link().connect();
      failures.remove(name);
      return host;
    } catch (ConnectionException e) {
      throwIfClosed();
      failures.put(name, new FailedLogin(e, Deadline.now(), Threads.inBackground()));
      throw e;
    }
  }

  /**
   * Logs in to a host unless that has been done, one caller at a time. A login can wait minutes for
   * the user, so the others wait on a future, which an interrupt or a close ends, and not on a
   * lock.
   */
  private Host logInOnce(String name) {
    CompletableFuture<Boolean> mine = new CompletableFuture<>();
    for (Future<?> other; (other = loginsUnderWay.putIfAbsent(name, mine)) != null; ) {
      Waits.get(other);
    }
    try {
      throwIfClosed();
      Host host = reached.containsKey(name) ? reached.get(name) : login.apply(name);
      reached.put(name, host);
      return host;
    } finally {
      loginsUnderWay.remove(name);
      mine.complete(true);
    }
  }

  private void throwIfClosed() {
    ClusterException why = closed;
    if (why != null) {
      throw why;
    }
  }
}
