package dev.berth.slurm.internal;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import dev.berth.spi.QueueRow;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;

/** One line of squeue: a job, or the waiting jobs of an array. */
final class SqueueLine {
  /** The columns, with the one that holds free text last. */
  enum Field {
    ARRAY_JOB("ArrayJobID"),
    ARRAY_TASKS("ArrayTaskID"),
    STATE("State"),
    BATCH_HOST("BatchHost"),
    EXIT("exit_code"),
    PARTITION("Partition"),
    USER("UserName"),
    NODES("NodeList"),
    WANTED_NODES("ReqNodes"),
    NODE_COUNT("NumNodes"),
    GRANTED("tres-alloc"),
    PER_NODE("tres-per-node"),
    PER_JOB("tres-per-job"),
    ELAPSED("TimeUsed"),
    LIMIT("TimeLimit"),
    START("StartTime"),
    DEPENDENCY("Dependency"),
    REASON("Reason"),
    NAME("Name");

    private final String heading;

    Field(String heading) {
      this.heading = heading;
    }
  }

  /** A colon with no width keeps squeue from cutting a cell at 20 characters. */
  static final String FORMAT =
      Arrays.stream(Field.values())
          .map(field -> field.heading)
          .collect(Collectors.joining(":|,", "--Format=", ":"));

  private final ToolOutput.Row row;

  private final Set<JobId> withoutAccount;

  private SqueueLine(ToolOutput.Row row, Set<JobId> withoutAccount) {
    this.row = row;
    this.withoutAccount = withoutAccount;
  }

  static List<SqueueLine> parse(ToolOutput listing) {
    List<String> accounts = listing.accounts();
    Set<JobId> withoutAccount =
        listing.rows("charged", 2).stream()
            .filter(job -> !accounts.contains(job.get(1)))
            .map(job -> new JobId(job.get(0), "", job.cluster()))
            .collect(Collectors.toSet());
    return listing.rows("jobs", Field.values().length).stream()
        .map(row -> new SqueueLine(row, withoutAccount))
        .filter(job -> JobId.isValid(job.localId()))
        .toList();
  }

  /** Returns a cell, or empty text for a placeholder such as (null) or N/A. */
  @SuppressWarnings("EnumOrdinal") // The format lists the columns in the order of the constants.
  String get(Field field) {
    String cell = row.get(field.ordinal());
    return field != Field.NAME && SlurmValues.isNothing(cell) ? "" : cell;
  }

  JobId id() {
    return JobId.parse(localId()).on(row.cluster());
  }

  JobState state() {
    return SlurmStates.of(get(Field.STATE), get(Field.REASON));
  }

  boolean waits() {
    return state() == JobState.PENDING || state() == JobState.HELD;
  }

  boolean isStuck() {
    // With several partitions, the reason is that of whichever one Slurm tried last.
    boolean hasOtherChances = state() == JobState.PENDING && get(Field.PARTITION).contains(",");
    return waits() && !hasOtherChances && meaning().stuck();
  }

  PendingReasons.Meaning meaning() {
    String reason = get(Field.REASON);
    return reason.equals("InvalidAccount") && !withoutAccount.contains(id().whole())
        ? PendingReasons.ACCOUNT_IN_DOUBT
        : PendingReasons.meaning(reason);
  }

  /** Returns why it waits, with Slurm's own word, or nothing if Slurm gives no reason. */
  String phrase() {
    return PendingReasons.phrase(meaning(), get(Field.REASON));
  }

  List<String> nodes() {
    return waits() ? List.of() : SlurmValues.hosts(get(Field.NODES));
  }

  List<JobStatus> statuses() {
    return id().each().stream().map(this::status).toList();
  }

  QueueRow toRow() {
    int perNode =
        Gres.total(get(Field.PER_NODE))
            * SlurmValues.number(get(Field.NODE_COUNT).replaceFirst("-.*", ""), 1);
    // The granted resources include GPUs only where the site accounts for them.
    int gpus =
        Math.max(Gres.total(get(Field.GRANTED)), Math.max(perNode, Gres.total(get(Field.PER_JOB))));
    return new QueueRow(
        id().toString(),
        get(Field.NAME),
        get(Field.USER),
        state(),
        get(Field.REASON),
        nodes(),
        gpus,
        SlurmValues.time(get(Field.ELAPSED)).orElse(Duration.ZERO),
        limit());
  }

  Optional<Duration> limit() {
    return SlurmValues.time(get(Field.LIMIT));
  }

  private JobStatus status(JobId id) {
    String node = waits() ? "" : get(Field.BATCH_HOST);
    String reason = get(Field.REASON);
    if (state().isFinal()) {
      String detail =
          PendingReasons.meaning(reason).stuck() && !PendingReasons.isHold(reason)
              ? PendingReasons.phrase(PendingReasons.meaning(reason), reason)
              : "";
      return SlurmStates.ended(
          get(Field.NAME), id, get(Field.STATE), get(Field.EXIT), node, detail);
    }
    String phrase = waits() ? phrase() : "";
    return new JobStatus(
        get(Field.NAME),
        id.index(),
        id.toString(),
        state(),
        phrase,
        node,
        OptionalInt.empty(),
        isStuck());
  }

  private String localId() {
    String tasks = get(Field.ARRAY_TASKS);
    return get(Field.ARRAY_JOB) + (tasks.isEmpty() ? "" : "_" + tasks);
  }
}
