package dev.berth;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;

/** Asserts that a call is refused with certain words. */
public final class Refusals {
  private Refusals() {}

  public static void assertBadArgument(Executable call, String... words) {
    assertSays(assertThrows(IllegalArgumentException.class, call), words);
  }

  public static void assertRefused(Executable call, String... words) {
    assertSays(assertThrows(ClusterException.class, call), words);
  }

  private static void assertSays(Exception error, String... words) {
    for (String word : words) {
      assertTrue(error.getMessage().contains(word), () -> word + " in: " + error.getMessage());
    }
  }
}
