package dev.berth.integration.strict;

import static dev.berth.JobState.OUT_OF_MEMORY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Allocation;
import dev.berth.CommandFailedException;
import dev.berth.Resources;
import dev.berth.Result;
import org.junit.jupiter.api.Test;

/** What the kernel kills for passing its job's memory limit is reported as that. */
class OutOfMemoryTest extends StrictTestBase {
  private static final Resources TIGHT = SMALL.memory("100M");

  /** It keeps all that it reads while it looks for the end of a line. */
  private static final String GREEDY = "tail /dev/zero";

  @Test
  void inAJob() {
    assertEnds(OUT_OF_MEMORY, cluster().submit(TIGHT, GREEDY));
  }

  @Test
  void inAStepOfAJob() {
    assertEnds(OUT_OF_MEMORY, cluster().submit(TIGHT, "srun " + GREEDY));
  }

  @Test
  void inAnAllocationWhichGoesOn() {
    try (Allocation node = cluster().allocate(TIGHT)) {
      Result killed = node.run(GREEDY);

      assertEquals(137, killed.exitCode());
      assertEquals("alive\n", node.run("echo alive").stdout());
      assertMentions(killed.toString(), "out of memory", "memory(");
      assertMentions(
          assertThrows(CommandFailedException.class, killed::orThrow).getMessage(),
          "out of memory",
          "memory(");
    }
  }
}
