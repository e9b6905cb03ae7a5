package dev.berth.integration.view;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Project;
import dev.berth.Storage;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** It needs a user other than root, for whom snapshots share no files. */
@ClusterTest
class SharedFilesStorageTest {
  private final TestCluster site;

  SharedFilesStorageTest(TestCluster site) {
    this.site = site;
  }

  @Test
  void aSharedFileCountsOnceAndStaysReadOnlyWhenASnapshotGoes(@TempDir Path folder)
      throws IOException {
    byte[] weights = new byte[1 << 20];
    new Random(1).nextBytes(weights);
    Files.write(Files.createDirectory(folder.resolve("lib")).resolve("big"), weights);
    Login user = site.newUser();
    try (Cluster cluster = Cluster.connect(user.profile().scheduler("direct"))) {
      String first = cluster.files().sync(Project.at(folder)).remotePath();
      Files.writeString(folder.resolve("version"), "two");
      String last = cluster.files().sync(Project.at(folder)).remotePath();
      cluster.login().run("chmod a-w " + first + "/lib").orThrow();
      Storage storage = cluster.storage();

      assertEquals(1, storage.area("code").orElseThrow().usedBytes().orElseThrow() >> 20);
      assertEquals(List.of(first), storage.reclaim());
      String look = "test ! -w %s/lib/big && stat -c %%h %1$s/lib/big".formatted(last);
      assertEquals("1\n", cluster.login().run(look).orThrow().stdout());
    }
  }
}
