package dev.berth.spi;

import dev.berth.JobState;
import dev.berth.QueueEntry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A queued job as a scheduler reports it. Berth's id is read from the end of the name. */
public record QueueRow(
    String schedulerId,
    String name,
    String user,
    JobState state,
    String reason,
    List<String> nodes,
    int gpus,
    Duration elapsed,
    Optional<Duration> timeLimit)
    implements QueueEntry {

  private static final Pattern BERTH_NAME = Pattern.compile(".*\\.((?:\\d{8}-\\d{6}|key)-\\S+)");

  /** Copies the list of nodes. */
  public QueueRow {
    nodes = List.copyOf(nodes);
  }

  @Override
  public Optional<String> berthId() {
    Matcher berthName = BERTH_NAME.matcher(name);
    return berthName.matches() ? Optional.of(berthName.group(1)) : Optional.empty();
  }

  @Override
  public String toString() {
    return "%s %s of %s: %s".formatted(schedulerId, name.replaceAll("\\p{Cc}+", " "), user, state)
        + (nodes.isEmpty() ? "" : " on " + String.join(",", nodes))
        + (reason.isEmpty() ? "" : " (" + reason + ")");
  }
}
