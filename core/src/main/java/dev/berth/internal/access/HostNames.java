package dev.berth.internal.access;

import static java.util.stream.Collectors.joining;

import dev.berth.internal.rundir.RunIds;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Which allocation has which host name. An editor remembers folders and settings by that name, so
 * an allocation keeps it while it lasts, and the profile's next one inherits it.
 */
final class HostNames {
  private static final int LONGEST_PROFILE = 40;

  /**
   * What a name leads to.
   *
   * @param environment a digest that tells environments apart
   */
  record Target(String allocation, String environment) {}

  private final Map<String, Target> targets = new TreeMap<>();

  /** Reads what {@link #text} wrote, and skips any other line. */
  HostNames(String text) {
    text.lines()
        .map(line -> line.split(" ", -1))
        .filter(words -> words.length == 3 && words[0].matches("berth-[a-z0-9-]+"))
        .filter(words -> RunIds.isId(words[1]))
        .forEach(words -> targets.put(words[0], new Target(words[1], words[2])));
  }

  /** Returns a profile's first name. VS Code puts it in a URI, and so in lower case. */
  static String first(String profile) {
    String plain = profile.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    return ("berth-" + plain.substring(0, Math.min(LONGEST_PROFILE, plain.length())))
        .replaceAll("-+", "-")
        .replaceFirst("^berth-$", "berth-node")
        .replaceFirst("-$", "");
  }

  Set<String> all() {
    return targets.keySet();
  }

  /** Returns the allocations that have one of a profile's names. */
  List<String> allocations(String first) {
    return targets.entrySet().stream()
        .filter(entry -> entry.getKey().matches(first + "(-\\d+)?"))
        .map(entry -> entry.getValue().allocation())
        .distinct()
        .toList();
  }

  /**
   * Chooses the name for a target, and records it.
   *
   * @param open the names that some program serves now
   * @param ended the allocations that are known to be over
   */
  String claim(String first, Target target, Set<String> open, Set<String> ended) {
    Predicate<Target> sameAllocation = other -> other.allocation().equals(target.allocation());
    Predicate<String> free =
        name -> !targets.containsKey(name) || ended.contains(targets.get(name).allocation());
    String chosen =
        namesOf(target::equals)
            .findFirst()
            .or(() -> firstClosed(namesOf(sameAllocation), open))
            .or(() -> firstClosed(numbered(first).filter(free), open))
            .orElseThrow();
    targets.put(chosen, target);
    return chosen;
  }

  private Stream<String> namesOf(Predicate<Target> wanted) {
    return targets.entrySet().stream()
        .filter(entry -> wanted.test(entry.getValue()))
        .map(Map.Entry::getKey);
  }

  private static Optional<String> firstClosed(Stream<String> names, Set<String> open) {
    return names.filter(name -> !open.contains(name)).findFirst();
  }

  private static Stream<String> numbered(String first) {
    return Stream.iterate(1, n -> n + 1).map(n -> n == 1 ? first : first + "-" + n);
  }

  String text() {
    return targets.entrySet().stream()
        .map(
            entry ->
                "%s %s %s\n"
                    .formatted(
                        entry.getKey(),
                        entry.getValue().allocation(),
                        entry.getValue().environment()))
        .collect(joining());
  }
}
