package dev.berth.condor.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the complete events in a piece of an event log: classic, XML or JSON, even mixed. */
final class EventParser {
  // The date is skipped, because its form and zone vary. Events are in the order of the file.
  private static final Pattern HEADER =
      Pattern.compile("(\\d{3}) \\((\\d{1,9})\\.(-?\\d{1,9})\\.\\d+\\) (.*)", Pattern.DOTALL);
  // After a write that stopped in mid-line, the next event opens at the end of that line. The
  // look-behinds rule out the start of a nested ad.
  private static final Pattern LATE_OPENER =
      Pattern.compile("(?:(?<!\\s|\">|<l>|</c>)<c>|(?<![\\s:\\[])\\{)$");
  private static final Map<String, Pattern> CLASSIC_DETAILS =
      Map.of(
          "ReturnValue", Pattern.compile("Normal termination \\(return value (\\d+)"),
          "TerminatedBySignal", Pattern.compile("Abnormal termination \\(signal (\\d+)"),
          "HoldReasonCode", Pattern.compile("(?m)^Code (\\d+) Subcode"),
          "SlotName", Pattern.compile("(?m)^SlotName: (\\S+)"));

  /**
   * What a piece held.
   *
   * @param consumed how many characters need not be read again
   */
  record Parsed(List<UserLogEvent> events, int consumed) {}

  private EventParser() {}

  /** Reads text that has one character for each byte, and may start and end anywhere. */
  static Parsed parse(String text) {
    List<UserLogEvent> events = new ArrayList<>();
    List<String> open = new ArrayList<>();
    int consumed = 0;
    int start = 0;
    for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      String line = new String(text.substring(start, end).getBytes(ISO_8859_1), UTF_8);
      line = line.stripTrailing();
      start = end + 1;
      if (!open.isEmpty() && isOpener(open.get(0))) {
        Matcher opener = LATE_OPENER.matcher(line);
        line = opener.find() ? opener.group() : line;
      }
      if (isOpener(line) || HEADER.matcher(line).matches()) {
        // An event that a full disk cut short is dropped when the next one begins.
        open.clear();
        open.add(line);
      } else if (!open.isEmpty() && line.equals(closerOf(open.get(0)))) {
        events.add(event(open));
        open.clear();
      } else if (!open.isEmpty()) {
        open.add(line);
      }
      if (open.isEmpty()) {
        consumed = start;
      }
    }
    return new Parsed(events, consumed);
  }

  private static boolean isOpener(String line) {
    return line.equals("<c>") || line.equals("{");
  }

  private static String closerOf(String opener) {
    return switch (opener) {
      case "<c>" -> "</c>";
      case "{" -> "}";
      default -> "...";
    };
  }

  private static UserLogEvent event(List<String> lines) {
    Matcher header = HEADER.matcher(lines.get(0));
    if (header.matches()) {
      return classic(header, lines.stream().skip(1).map(String::strip).toList());
    }
    String text = String.join("\n", lines) + closerOf(lines.get(0));
    ClassAd ad = text.startsWith("{") ? EventAds.fromJson(text) : EventAds.fromXml(text);
    int type = (int) ad.amount("EventTypeNumber").orElse(-1);
    return new UserLogEvent(type, ad.number("Cluster"), (int) ad.amount("Proc").orElse(-1), ad);
  }

  private static UserLogEvent classic(Matcher header, List<String> body) {
    String text = String.join("\n", body);
    Map<String, String> details = new HashMap<>();
    CLASSIC_DETAILS.forEach(
        (name, pattern) ->
            pattern.matcher(text).results().forEach(found -> details.put(name, found.group(1))));
    for (String name : List.of("Reason", "HoldReason", "Message")) {
      details.put(name, body.isEmpty() ? "" : body.get(0));
    }
    details.put("ExecuteHost", header.group(4));
    details.put("TerminatedNormally", String.valueOf(details.containsKey("ReturnValue")));
    details.put("TerminatedAndRequeued", String.valueOf(text.contains("and was requeued")));
    return new UserLogEvent(
        Integer.parseInt(header.group(1)),
        Integer.parseInt(header.group(2)),
        Integer.parseInt(header.group(3)),
        new ClassAd(details));
  }
}
