package dev.berth.integration.strict;

import static dev.berth.Berth.gpu;
import static dev.berth.integration.access.OpenSsh.exec;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Allocation;
import dev.berth.SshAccess;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The kernel confines an SSH session as it does the job. */
class ConfinedSessionTest extends StrictTestBase {
  /** The devices have no driver, so opening one always fails, and the words tell why. */
  private static final String DEVICES =
      "for gpu in /dev/nvidia[01]; do (: <$gpu) 2>&1 | grep -c 'not permitted'; done; true";

  @Test
  void seesOnlyItsOwnGpuAndIsInTheJobsCgroup() throws Exception {
    try (Allocation node = cluster().allocate(gpu(1).memory("300M").time("30m"));
        SshAccess access = node.ssh()) {
      String cgroup = exec(access, "cat /proc/self/cgroup");
      assertEquals(node.run("cat /proc/self/cgroup").stdout(), cgroup);
      assertMentions(cgroup, "step_batch");

      String denied = exec(access, DEVICES);
      assertEquals(node.run(DEVICES).stdout(), denied);
      assertEquals(List.of("0", "1"), denied.lines().sorted().toList());

      assertEquals("137\n", exec(access, "tail /dev/zero; echo $?"));
    }
  }
}
