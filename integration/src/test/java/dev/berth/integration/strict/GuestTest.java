package dev.berth.integration.strict;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.testkit.StrictCluster;
import org.junit.jupiter.api.Test;

/** The guest is as strict as the other tests take it to be. */
class GuestTest extends StrictTestBase {
  @Test
  void aHostRemembersAMissingNameUntilItOpensTheFolder() {
    String line =
        """
        look() { [ -e %1$s/late ] && echo there || echo missing; }
        look
        nsenter --target 1 --mount touch %1$s/late
        look
        true <%1$s
        look
        """;
    assertEquals(
        "missing\nmissing\nthere\n",
        StrictCluster.shared().exec("login", line.formatted(fixture().folder())));
  }

  @Test
  void aJobHasATmpOfItsOwn() {
    String look = "ls /tmp | grep -x $USER; touch /tmp/$USER";
    for (int i = 0; i < 2; i++) {
      assertEquals("", cluster().submit(SMALL.onNode("gpu01"), look).await().orThrow().stdout());
    }
  }
}
