package dev.berth.internal.gitignore;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A pattern as git reads it. Both pattern and text hold one byte in each char, since git's {@code
 * ?} matches a byte. Matching takes time in proportion to the product of their lengths, at worst.
 */
final class Glob {
  /** The classes that git knows, as in [[:digit:]], by the names that Java's patterns give them. */
  private static final Map<String, String> CLASSES =
      Stream.of(
              "Alnum Alpha Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit".split(" "))
          .collect(toMap(name -> name.toLowerCase(Locale.ROOT), name -> "\\p{" + name + "}"));

  private enum Kind {
    ONE_BYTE,
    WITHIN_NAME,
    WHOLE_FOLDERS,
    ANYTHING
  }

  private record Step(Kind kind, BitSet bytes) {}

  /** Patterns share their equal steps, to save memory in a long ignore file. */
  private static final Map<Step, Step> COMMON = new ConcurrentHashMap<>();

  private final String pattern;
  private final List<Step> steps = new ArrayList<>();
  private int at;

  Glob(String pattern) {
    this.pattern = pattern;
    while (at < pattern.length()) {
      boolean isCommon = pattern.charAt(at) != '[';
      Step step = pattern.charAt(at) == '*' ? stars() : new Step(Kind.ONE_BYTE, oneByte());
      steps.add(isCommon ? COMMON.computeIfAbsent(step, first -> first) : step);
    }
  }

  boolean matches(String text) {
    // Most patterns are a name or an ending, and most texts fail on their last byte.
    if (!steps.isEmpty() && !text.isEmpty()) {
      Step last = steps.get(steps.size() - 1);
      if (last.kind == Kind.ONE_BYTE && !last.bytes.get(text.charAt(text.length() - 1))) {
        return false;
      }
    }
    BitSet reached = new BitSet();
    reached.set(0);
    for (int i = 0; i < steps.size() && !reached.isEmpty(); i++) {
      reached = advance(steps.get(i), reached, text);
    }
    return reached.get(text.length());
  }

  /** Returns the offsets at which a step can end, from those at which it can start. */
  private static BitSet advance(Step step, BitSet starts, String text) {
    BitSet ends = step.kind == Kind.ONE_BYTE ? new BitSet() : (BitSet) starts.clone();
    for (int i = starts.nextSetBit(0); i < text.length(); i++) {
      char next = text.charAt(i);
      boolean taken =
          switch (step.kind) {
            case ONE_BYTE -> starts.get(i) && step.bytes.get(next);
            case WITHIN_NAME -> ends.get(i) && next != '/';
            case WHOLE_FOLDERS -> next == '/';
            case ANYTHING -> true;
          };
      if (taken) {
        ends.set(i + 1);
      }
    }
    return ends;
  }

  private Step stars() {
    int from = at;
    while (pattern.startsWith("*", at)) {
      at++;
    }
    Kind kind = Kind.WITHIN_NAME;
    if (at - from > 1 && (from == 0 || pattern.charAt(from - 1) == '/')) {
      if (at == pattern.length() || pattern.startsWith("\\/", at)) {
        kind = Kind.ANYTHING;
      } else if (pattern.charAt(at) == '/') {
        kind = Kind.WHOLE_FOLDERS;
        at++;
      }
    }
    return new Step(kind, new BitSet());
  }

  /** Reads what matches one byte. A malformed pattern gives the empty set, and matches nothing. */
  private BitSet oneByte() {
    BitSet bytes = new BitSet();
    if (skip("[")) {
      bytes = bracket();
      bytes.clear('/');
    } else if (skip("?")) {
      bytes.set(0, 256);
      bytes.clear('/');
    } else {
      int literal = literal();
      if (literal >= 0) {
        bytes.set(literal);
      }
    }
    return bytes;
  }

  private BitSet bracket() {
    BitSet bytes = new BitSet();
    boolean negated = skip("!") || skip("^");
    int low = -1;
    do {
      int close = pattern.indexOf(']', at + 2);
      if (pattern.startsWith("[:", at) && close > at + 2 && pattern.charAt(close - 1) == ':') {
        String members = CLASSES.get(pattern.substring(at + 2, close - 1));
        if (members == null) {
          return new BitSet();
        }
        Pattern member = Pattern.compile(members);
        for (char c = 0; c < 128; c++) {
          bytes.set(c, bytes.get(c) || member.matcher(String.valueOf(c)).matches());
        }
        at = close + 1;
        low = -1;
      } else if (low >= 0 && !pattern.startsWith("-]", at) && skip("-")) {
        bytes.set(low, Math.max(low, literal() + 1));
        low = -1;
      } else {
        low = literal();
        if (low < 0) {
          return new BitSet();
        }
        bytes.set(low);
      }
    } while (!skip("]"));
    if (negated) {
      bytes.flip(0, 256);
    }
    return bytes;
  }

  /** Reads a byte that may be escaped, or returns -1 at the end of the pattern. */
  private int literal() {
    skip("\\");
    return at < pattern.length() ? pattern.charAt(at++) : -1;
  }

  private boolean skip(String text) {
    boolean found = pattern.startsWith(text, at);
    at += found ? text.length() : 0;
    return found;
  }
}
