package dev.berth.slurm.internal;

import dev.berth.JobState;
import dev.berth.slurm.internal.SqueueLine.Field;
import dev.berth.spi.Explanation;
import dev.berth.spi.JobRef;
import dev.berth.spi.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Says why a job waits. */
final class SlurmExplainer {
  private static final int MOST_OWN_JOBS = 2;

  private SlurmExplainer() {}

  static Explanation explain(ToolOutput listing, JobRef wanted) {
    List<SqueueLine> own = SqueueLine.parse(listing);
    Optional<SqueueLine> found = own.stream().filter(job -> is(job, wanted)).findFirst();
    if (found.isEmpty()) {
      return new Explanation("It is no longer in Slurm's queue.", false);
    }
    SqueueLine job = found.get();
    if (!job.waits()) {
      return new Explanation(
          "Slurm shows it as " + job.get(Field.STATE) + " on " + job.get(Field.NODES) + ".", false);
    }
    String reason = job.get(Field.REASON);
    PendingReasons.Meaning meaning = job.meaning();
    String opening =
        job.state() == JobState.HELD
            ? "It is held: "
            : job.isStuck() ? "It can never start: " : "It waits: ";
    List<String> sentences = new ArrayList<>();
    sentences.add(opening + (reason.isEmpty() ? meaning.cause() : job.phrase()) + ".");
    if (reason.equals("PartitionTimeLimit")) {
      sentences.addAll(partitionLimits(listing, job));
    }
    if (reason.startsWith("Dependency") && !job.get(Field.DEPENDENCY).isEmpty()) {
      sentences.add("Slurm lists " + job.get(Field.DEPENDENCY) + ".");
    }
    if (reason.matches("|Resources|Priority|ReqNodeNotAvail.*|Nodes.required.*")) {
      sentences.addAll(ownJobsInTheWay(own, job));
    }
    sentences.add(meaning.advice());
    if (job.state() == JobState.PENDING && !job.isStuck()) {
      estimate(listing, job).ifPresent(sentences::add);
    }
    sentences.removeIf(String::isEmpty);
    return new Explanation(String.join(" ", sentences), job.isStuck());
  }

  private static boolean is(SqueueLine job, JobRef wanted) {
    return job.get(Field.NAME).equals(wanted.jobName())
        && job.id().index() == wanted.index()
        && wanted.schedulerId().map(job.id().toString()::equals).orElse(true);
  }

  private static List<String> partitionLimits(ToolOutput listing, SqueueLine job) {
    String asked = job.limit().map(Units::format).orElse("more");
    return listing.partitions().stream()
        .filter(row -> SlurmValues.items(job.get(Field.PARTITION)).contains(row.get(0)))
        .map(
            row ->
                "Partition %s allows %s, and it asks for %s."
                    .formatted(
                        row.get(0),
                        SlurmValues.time(row.get(1)).map(Units::format).orElse(row.get(1)),
                        asked))
        .toList();
  }

  private static List<String> ownJobsInTheWay(List<SqueueLine> own, SqueueLine job) {
    List<String> wanted = SlurmValues.hosts(job.get(Field.WANTED_NODES));
    return own.stream()
        .filter(other -> !Collections.disjoint(other.nodes(), wanted))
        .sorted(Comparator.comparingInt(other -> -other.toRow().gpus()))
        .limit(MOST_OWN_JOBS)
        .map(
            other ->
                "Your own job %s (%s) runs on %s, the node that this one asks for."
                    .formatted(other.id(), other.get(Field.NAME), other.get(Field.NODES)))
        .toList();
  }

  private static Optional<String> estimate(ToolOutput listing, SqueueLine job) {
    Optional<Instant> now =
        listing.lines("now").stream().findFirst().flatMap(SlurmExplainer::instant);
    Optional<Instant> start = instant(job.get(Field.START));
    if (now.isEmpty() || start.isEmpty() || !start.get().isAfter(now.get())) {
      return Optional.empty();
    }
    Duration wait = Duration.between(now.get(), start.get());
    Duration rounded = wait.toMinutes() < 2 ? wait : wait.truncatedTo(ChronoUnit.MINUTES);
    return Optional.of(
        "Slurm's estimated start is " + start.get() + ", in " + Units.format(rounded) + ".");
  }

  private static Optional<Instant> instant(String seconds) {
    return seconds.matches("\\d{1,11}")
        ? Optional.of(Instant.ofEpochSecond(Long.parseLong(seconds)))
        : Optional.empty();
  }
}
