package dev.berth.internal.terminal;

import dev.berth.Progress;
import dev.berth.ProgressListener;
import dev.berth.spi.Units;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Shows progress as one rewritten line on a terminal, and as plain lines anywhere else. */
public final class TerminalProgress implements ProgressListener {
  public static final TerminalProgress STANDARD_ERROR =
      new TerminalProgress(
          text -> {
            System.err.print(text);
            System.err.flush();
          },
          Tty.showsStandardError(),
          () -> !JShellHost.isPresent() || JShellHost.runsSnippet());

  private static final String ERASE = "\r\033[K";
  private static final String NO_WRAP = "\033[?7l";
  private static final String WRAP = "\033[?7h";
  private static final int BAR_WIDTH = 20;
  private static final int MAX_SUBJECTS = 1_000;

  private final Consumer<String> screen;
  private final boolean rewrites;
  private final BooleanSupplier ownsScreen;

  /** The last status shown for each subject that is not done, oldest first. */
  private final Map<String, Progress> waiting = new LinkedHashMap<>();

  private boolean lineIsOpen;

  /** While {@code ownsScreen} is false the user is typing at a prompt, and gets only notices. */
  TerminalProgress(Consumer<String> screen, boolean rewrites, BooleanSupplier ownsScreen) {
    this.screen = screen;
    this.rewrites = rewrites;
    this.ownsScreen = ownsScreen;
  }

  @Override
  public synchronized void onProgress(Progress progress) {
    if (!ownsScreen.getAsBoolean()) {
      waiting.clear();
      lineIsOpen = false;
      if (progress.kind() == Progress.Kind.NOTICE) {
        screen.accept((rewrites ? "\r\n" : "") + text(progress) + (rewrites ? "\r\n" : "\n"));
      }
      return;
    }
    switch (progress.kind()) {
      case STATUS -> status(progress);
      case DONE -> done(progress);
      default -> printLine(progress);
    }
  }

  private void status(Progress progress) {
    Progress before = waiting.get(progress.subject());
    if (before != null && !hasChanged(before, progress)) {
      return;
    }
    waiting.remove(progress.subject());
    waiting.put(progress.subject(), progress);
    if (waiting.size() > MAX_SUBJECTS) {
      waiting.remove(waiting.keySet().iterator().next());
    }
    screen.accept(rewrites ? ERASE + open(progress) : line(progress) + "\n");
  }

  /** A log gets a line for each tenth of the work, however often its message changes. */
  private boolean hasChanged(Progress before, Progress now) {
    if (!rewrites && before.fraction().isPresent() && now.fraction().isPresent()) {
      return share(before, 10) != share(now, 10);
    }
    return !line(before).equals(line(now));
  }

  /** Prints the end only of a subject that has shown a status. */
  private void done(Progress progress) {
    if (waiting.remove(progress.subject()) != null) {
      printLine(progress);
    }
  }

  private void printLine(Progress progress) {
    screen.accept((lineIsOpen ? ERASE : "") + text(progress) + "\n");
    // The status comes back only after a notice: after DONE, the caller's own output follows.
    Progress current =
        progress.kind() == Progress.Kind.DONE ? null : waiting.get(progress.subject());
    if (lineIsOpen && current != null) {
      screen.accept(open(current));
    } else {
      lineIsOpen = false;
    }
  }

  /** A line that wrapped could not be erased, so the terminal is told to clip it. */
  private String open(Progress status) {
    lineIsOpen = true;
    return NO_WRAP + line(status) + " " + WRAP;
  }

  private static String line(Progress status) {
    String text = text(status).replaceAll("\\s+", " ");
    if (status.fraction().isEmpty()) {
      return text;
    }
    int filled = share(status, BAR_WIDTH);
    String left =
        status
            .remaining()
            .filter(time -> time.toSeconds() > 0)
            .map(
                time ->
                    time.truncatedTo(time.toHours() > 0 ? ChronoUnit.MINUTES : ChronoUnit.SECONDS))
            .map(time -> ", " + Units.format(time) + " left")
            .orElse("");
    String bar = "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled);
    return "[" + bar + "] " + share(status, 100) + "%" + left + "  " + text;
  }

  private static int share(Progress status, int whole) {
    return (int) Math.max(0, Math.min(whole, status.fraction().orElse(0) * whole + 1e-9));
  }

  /** Removes escape sequences, since the text comes partly from the cluster. */
  private static String text(Progress progress) {
    return (progress.subject() + ": " + progress.message())
        .replaceAll("\033\\[[0-9;?]*[A-Za-z]|[\\p{Cc}&&[^\n\t]]", "")
        .stripTrailing();
  }

  @Override
  public String toString() {
    return "ProgressListener.terminal()";
  }
}
