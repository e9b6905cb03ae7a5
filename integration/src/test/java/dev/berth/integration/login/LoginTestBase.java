package dev.berth.integration.login;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test the shared cluster and a laptop of its own. */
@ClusterTest
abstract class LoginTestBase {
  @TempDir Path folder;
  TestCluster cluster;
  Laptop laptop;

  @BeforeEach
  void setUp(TestCluster shared) {
    cluster = shared;
    laptop = new Laptop(folder);
  }
}
