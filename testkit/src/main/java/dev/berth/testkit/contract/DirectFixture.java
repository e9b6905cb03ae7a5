package dev.berth.testkit.contract;

import dev.berth.testkit.TestCluster;
import java.util.List;

/** Plain processes over SSH, on the login node of a {@link TestCluster}, which has no GPU. */
public final class DirectFixture extends LoginFixture {
  /** Takes a new account on the cluster. */
  public DirectFixture(TestCluster cluster) {
    super(cluster, login -> login.direct().with("direct.cpus", DirectQueue.CPUS));
  }

  @Override
  public List<String> queuedNames() {
    return exec(DirectQueue.listing(folder() + "/.berth")).lines().toList();
  }

  @Override
  public boolean hasGpus() {
    return false;
  }
}
