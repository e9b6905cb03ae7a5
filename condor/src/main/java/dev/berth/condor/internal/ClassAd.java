package dev.berth.condor.internal;

import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** Attributes of a job, a machine or an event, as text. One that is undefined is left out. */
record ClassAd(Map<String, String> values) {
  private static final Pattern NUMBER = Pattern.compile("-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");

  String text(String name) {
    return values.getOrDefault(name, "");
  }

  boolean is(String name) {
    return text(name).equalsIgnoreCase("true");
  }

  OptionalLong amount(String name) {
    String text = text(name);
    return NUMBER.matcher(text).matches()
        ? OptionalLong.of((long) Double.parseDouble(text))
        : OptionalLong.empty();
  }

  /** Returns a whole number, or 0. */
  int number(String name) {
    return (int) amount(name).orElse(0);
  }

  String id() {
    return number("ClusterId") + "." + index();
  }

  int index() {
    return number("ProcId");
  }
}
