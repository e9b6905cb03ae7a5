package dev.berth.internal;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.SchedulerProvider;
import dev.berth.internal.direct.DirectScheduler;
import dev.berth.internal.text.Words;
import dev.berth.internal.transport.Host;
import dev.berth.spi.Scheduler;
import dev.berth.spi.SchedulerKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The schedulers that this program has, and the choice among them. */
final class Schedulers {
  /** The commands of schedulers whose modules Berth has, so that a missing module can be named. */
  private static final Map<String, String> PUBLISHED =
      Map.of("sbatch", "slurm", "condor_submit", "condor");

  private final Map<String, Scheduler> byName = new TreeMap<>();
  private final List<SchedulerProvider> added;

  Schedulers(List<SchedulerProvider> added) {
    this.added = added;
    add(new DirectScheduler());
    // Berth's own loader may not be the thread's, as in JShell or an application server.
    ServiceLoader.load(Scheduler.class).forEach(this::add);
    ServiceLoader.load(Scheduler.class, Scheduler.class.getClassLoader()).forEach(this::add);
    for (SchedulerProvider provider : added) {
      if (!(provider instanceof Scheduler scheduler)) {
        throw new IllegalArgumentException(
            provider.getClass().getName() + " must implement dev.berth.spi.Scheduler.");
      }
      add(scheduler);
    }
  }

  private void add(Scheduler scheduler) {
    byName.put(scheduler.name(), scheduler);
  }

  /** Returns the commands to look for on a host, such as sbatch. */
  List<String> telltales() {
    return Stream.concat(
            PUBLISHED.keySet().stream().sorted(),
            byName.values().stream().flatMap(scheduler -> scheduler.telltaleCommand().stream()))
        .distinct()
        .toList();
  }

  /** Checks that the profile's scheduler exists, and the keys that schedulers declare. */
  void check(Profile profile) {
    profile.scheduler().ifPresent(this::named);
    Map<String, SchedulerKey<?>> declared = new TreeMap<>();
    byName
        .values()
        .forEach(each -> each.profileKeys().forEach(key -> declared.put(key.name(), key)));
    for (String suffix : profile.settingsUnder("schedulers").keySet()) {
      String name = "schedulers." + suffix;
      if (!declared.containsKey(name)) {
        throw new ClusterException(
            "No scheduler of this program has the profile key \"%s\". %s"
                .formatted(
                    name,
                    Words.nearest(name, declared.keySet())
                        .map("Did you mean \"%s\"?"::formatted)
                        .orElse("Remove it, or add its scheduler.")));
      }
    }
    try {
      declared.values().forEach(key -> key.read(profile));
    } catch (IllegalArgumentException bad) {
      throw new ClusterException(String.valueOf(bad.getMessage()), bad);
    }
  }

  private Scheduler named(String name) {
    Scheduler scheduler = byName.get(name);
    if (scheduler != null) {
      return scheduler;
    }
    throw new ClusterException(
        PUBLISHED.containsValue(name)
            ? "The module for the scheduler \"%s\" is missing. Add dev.berth:berth-%s to the program's dependencies; a shaded jar must merge META-INF/services."
                .formatted(name, name)
            : "There is no scheduler \"%s\". Name one of %s, or add yours with ConnectOptions.addScheduler(...)."
                .formatted(
                    name,
                    Stream.concat(byName.keySet().stream(), PUBLISHED.values().stream())
                        .distinct()
                        .sorted()
                        .toList()));
  }

  /** Returns the scheduler that the profile names, or else the one that the host has. */
  Scheduler on(Host host) {
    Scheduler scheduler = named(host.profile().scheduler().orElseGet(() -> detect(host)));
    Optional<String> missing = scheduler.telltaleCommand().filter(command -> !host.has(command));
    if (missing.isPresent()) {
      throw new ClusterException(
          "The scheduler \"%s\" is not on %s: a login shell there finds no %s. Check the host, or add the command's folder to the profile's \"path\"."
              .formatted(scheduler.name(), host.name(), missing.get()));
    }
    return scheduler;
  }

  /** Returns the scheduler for a profile when there is no host to ask. */
  Scheduler offline(Profile profile) {
    check(profile);
    List<Scheduler> detectable =
        byName.values().stream().filter(known -> known.telltaleCommand().isPresent()).toList();
    if (profile.scheduler().isEmpty() && detectable.size() != 1) {
      throw new ClusterException(
          "With no connection, the scheduler cannot be detected. Name it, as in profile.scheduler(\"slurm\").");
    }
    return profile.scheduler().map(this::named).orElseGet(() -> detectable.get(0));
  }

  private String detect(Host host) {
    List<String> present = telltales().stream().filter(host::has).toList();
    List<String> found =
        present.stream().flatMap(command -> owners(command, host).stream()).distinct().toList();
    if (found.size() == 1) {
      return found.get(0);
    }
    if (found.size() > 1) {
      throw new ClusterException(
          "%s has more than one scheduler: %s. Choose one, as in profile.scheduler(\"%s\")."
              .formatted(host.name(), String.join(" and ", found), found.get(0)));
    }
    throw new ClusterException(
        present.isEmpty()
            ? "No scheduler was found on %s: a login shell there has none of %s. Add the scheduler's folder to the profile's \"path\"; or, for a machine where work may run as plain processes, use profile.scheduler(\"direct\")."
                .formatted(host.name(), String.join(", ", telltales()))
            : "%s has %s, but none of the schedulers %s recognises it. Name one with profile.scheduler(...), or add yours with ConnectOptions.addScheduler(...)."
                .formatted(host.name(), String.join(" and ", present), byName.keySet()));
  }

  /** Returns the names of the schedulers that recognise the host's command as theirs. */
  private List<String> owners(String command, Host host) {
    List<Scheduler> candidates =
        byName.values().stream()
            .filter(scheduler -> scheduler.telltaleCommand().equals(Optional.of(command)))
            .toList();
    List<Scheduler> owners =
        candidates.stream().filter(scheduler -> scheduler.detect(host)).toList();
    String published = PUBLISHED.get(command);
    if (owners.isEmpty() && published != null && !names(candidates).contains(published)) {
      return List.of(published);
    }
    List<String> preferred = names(owners.stream().filter(added::contains).toList());
    if (preferred.isEmpty()) {
      // A program that has its own variant of Slurm means it to be used in place of the module's.
      preferred = names(owners).stream().filter(name -> !name.equals(published)).toList();
    }
    return preferred.isEmpty() ? names(owners) : preferred;
  }

  private static List<String> names(List<Scheduler> schedulers) {
    return schedulers.stream().map(Scheduler::name).toList();
  }
}
