package dev.berth.integration.login;

import static dev.berth.Berth.cpu;
import static dev.berth.ConnectionException.Kind.LOST;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Laptop.gate;
import static dev.berth.integration.login.Servers.CODES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Notebook;
import dev.berth.Profile;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;

/** One call leads to one second factor at most. */
@StartsEarly
class UnaskedPushesTest extends LoginTestBase {
  @BothClients
  void aNotebookStopsWaitingWhenAPushDidNotBringTheLinkBack(String client) throws Exception {
    Login jump = Servers.twoFactor(cluster);
    laptop.willAnswer(CODES.toArray(String[]::new));
    try (FaultyLink link = jump.link()) {
      Profile profile =
          laptop.profile(
              client,
              cluster.newUser(),
              "Port 22\nProxyJump gate",
              gate(link.login()),
              "Host *\nUserKnownHostsFile @/known\nStrictHostKeyChecking accept-new");
      try (Cluster connected =
              Cluster.connect(
                  profile.scheduler("direct").with("direct.cpus", "2"),
                  ConnectOptions.defaults().prompter(laptop));
          Allocation node = connected.allocate(cpu(1).time("10m"))) {
        Notebook notebook = node.jupyter();
        laptop.sh("sed -i 's/^Port 22$/Port 1/' config0");
        link.cut();

        assertFails(LOST, notebook::await, "refused");
        assertEquals(2, Servers.pushes(jump));

        laptop.sh("sed -i 's/^Port 1$/Port 22/' config0");
        assertTrue(notebook.isRunning());
        assertEquals(3, Servers.pushes(jump));
      }
    }
  }
}
