package dev.berth.integration.strict;

import dev.berth.Profile;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.StrictCluster;
import dev.berth.testkit.contract.SchedulerFixture;
import java.util.List;

/** A new account on the {@link StrictCluster}. */
final class StrictFixture implements SchedulerFixture {
  private final Login login = StrictCluster.shared().newUser();
  private final FaultyLink link = login.link();

  @Override
  public Profile profile() {
    return login.slurm();
  }

  @Override
  public String folder() {
    return "/home/" + login.user();
  }

  @Override
  public String exec(String bashLine) {
    return login.exec(bashLine);
  }

  @Override
  public List<String> queuedNames() {
    return exec("squeue --me --noheader --array --format=%j").lines().toList();
  }

  @Override
  public boolean hasGpus() {
    return true;
  }

  @Override
  public int slowness() {
    return 3;
  }

  @Override
  public FaultyLink link() {
    return link;
  }

  @Override
  public Profile linkedProfile() {
    return link.login().slurm();
  }

  @Override
  public void close() {
    exec("scancel --me || true");
    link.close();
  }
}
