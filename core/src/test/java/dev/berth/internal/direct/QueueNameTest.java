package dev.berth.internal.direct;

import static dev.berth.internal.direct.Box.GATE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.spi.JobRef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QueueNameTest {
  @TempDir Path root;

  @Test
  void aRenamedMachineFindsItsQueueAndNotAnothers() throws IOException {
    try (Box home = named("home");
        Box cafe = named("cafe")) {
      assertEquals("cafe", QueueScript.queueName(cafe.host));
      home.ending(home.job("").submit());
      assertEquals("home", QueueScript.queueName(cafe.host));

      Files.writeString(machineFile(home), "another machine\n");
      assertEquals("cafe", QueueScript.queueName(cafe.host));
    }
  }

  @Test
  void aQueueThatNamesNoMachineIsKnownByItsProcesses() throws IOException {
    try (Box home = named("home");
        Box cafe = named("cafe")) {
      JobRef job = home.job("echo >started\n" + GATE).submit();
      Box.read(job, "started");
      Files.delete(machineFile(home));
      // A look under the new name leaves an empty queue there.
      cafe.live(job);
      assertEquals("home", QueueScript.queueName(cafe.host));
    }
  }

  private Box named(String name) throws IOException {
    return new Box(root, false, profile -> profile.with("loginEnv.HOSTNAME", name));
  }

  private static Path machineFile(Box box) {
    return Path.of(QueueScript.stateFolder(box.host), "machine");
  }
}
