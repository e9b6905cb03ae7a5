package dev.berth.condor.internal;

import dev.berth.spi.Reply;
import dev.berth.spi.SubmitOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what condor_submit printed. */
final class CondorSubmitReply {
  static final String SHARED_FILES_MEND =
      "Berth needs a file system that the submit host shares with the machines. Use a submit host"
          + " that has one, or set FILESYSTEM_DOMAIN as the machines do if the files are shared.";

  private static final Pattern RANGE = Pattern.compile("(\\d+)\\.\\d+ - \\d+\\.\\d+");
  private static final Pattern NOT_SHARED = Pattern.compile("this host's FILESYSTEM_DOMAIN");
  private static final Pattern AT_LIMIT = Pattern.compile("MAX_JOBS_(SUBMITTED|PER_OWNER)");
  private static final Pattern DENIED = Pattern.compile("(?i)AUTHENTICATE:|denied");
  private static final Pattern DOWN =
      Pattern.compile("(?i)Can't find address of|Failed to connect to (local )?queue manager");
  // The schedd gives a reason when it turns a transaction down. With none, it died at some step.
  private static final Pattern UNEXPLAINED =
      Pattern.compile("ERROR:\\s*(Failed to (commit|create|queue|set|submit)\\b.*)?\\s*\\z");
  private static final Pattern CUT_OFF =
      Pattern.compile("(?i)timed out|CEDAR:|SECMAN:|connection (reset|closed)|errno=110");
  private static final int SIGNALLED = 128;

  private CondorSubmitReply() {}

  static SubmitOutcome read(Reply reply) {
    List<String> notices = new ArrayList<>();
    List<String> clusters = new ArrayList<>();
    for (String line : reply.stdout().lines().map(String::strip).toList()) {
      Matcher range = RANGE.matcher(line);
      if (range.matches()) {
        clusters.add(range.group(1));
      } else {
        notices.add(line);
      }
    }
    if (reply.ok() && !clusters.isEmpty()) {
      reply.stderr().lines().map(String::strip).forEach(notices::add);
      notices.removeIf(String::isEmpty);
      return new SubmitOutcome.Accepted(clusters.get(0), List.copyOf(notices));
    }
    String words = reply.complaint();
    return reply.ok() || reply.exitCode() > SIGNALLED
        ? new SubmitOutcome.Unclear(words)
        : failure(words);
  }

  private static SubmitOutcome failure(String words) {
    if (NOT_SHARED.matcher(words).find()) {
      return new SubmitOutcome.Refused(words + " " + SHARED_FILES_MEND);
    }
    // A schedd that dies during the handshake gives the same error as one that refuses the user.
    if (DOWN.matcher(words).find()) {
      return new SubmitOutcome.Down(words);
    }
    if (DENIED.matcher(words).find()) {
      return new SubmitOutcome.Refused(words);
    }
    if (AT_LIMIT.matcher(words).find()) {
      return new SubmitOutcome.Full(words);
    }
    return UNEXPLAINED.matcher(words).find()
            || CUT_OFF.matcher(words).find()
            || !(words.contains("ERROR") || words.contains("not found"))
        ? new SubmitOutcome.Unclear(words)
        : new SubmitOutcome.Refused(words);
  }
}
