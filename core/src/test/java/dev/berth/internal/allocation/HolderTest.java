package dev.berth.internal.allocation;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HolderTest {
  /** Notes whether requests can still reach the folder as it is emptied, and what is left after. */
  private static final String WATCHING_RM =
      """
      #!/bin/bash
      [[ ${2##*/} == berth-node.?????? ]] || exec /bin/rm "$@"
      [[ -e $2 ]] && seen=reachable || seen=gone
      /bin/rm "$@"
      echo "$seen" $(ls -d "$2"* 2>/dev/null) >>"$0.log"
      """;

  @Test
  void takesItsFolderAwayInOneStep(@TempDir Path work) throws IOException {
    Path bin = Files.createDirectory(work.resolve("bin"));
    assertTrue(Files.writeString(bin.resolve("rm"), WATCHING_RM).toFile().setExecutable(true));
    Path log = bin.resolve("rm.log");
    Profile profile = Profile.local().workDir(work + "/berth").with("path", List.of("" + bin));

    try (Cluster cluster = Cluster.connect(profile)) {
      Allocation node = cluster.allocate(cpu(1));
      // A cancel would give the holder only five seconds, so it gets TERM alone.
      String folder = work + "/berth/runs/" + node.job().id();
      cluster
          .login()
          .run("read -r spool <" + Sh.quote(folder + "/holder") + "; kill $(<\"$spool/holder\")")
          .orThrow();
      node.job().await(Duration.ofMinutes(2));
    }

    assertEquals(List.of("gone"), Files.readAllLines(log));
  }
}
