package dev.berth.testkit.contract;

import dev.berth.Profile;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The part of a fixture that all schedulers on a {@link TestCluster} share: a new account. */
public abstract class LoginFixture implements SchedulerFixture {
  private final Login login;
  private final Function<Login, Profile> profiles;
  private @Nullable FaultyLink link;

  /**
   * Takes a new account.
   *
   * @param profiles gives the profile for a login, as {@code Login::slurm} does
   */
  protected LoginFixture(TestCluster cluster, Function<Login, Profile> profiles) {
    this.login = cluster.newUser();
    this.profiles = profiles;
  }

  /** Returns the account. */
  public final Login login() {
    return login;
  }

  @Override
  public final Profile profile() {
    return profiles.apply(login);
  }

  @Override
  public final String folder() {
    return "/home/" + login.user();
  }

  @Override
  public final String exec(String bashLine) {
    return login.exec(bashLine);
  }

  @Override
  public final synchronized FaultyLink link() {
    if (link == null) {
      link = login.link();
    }
    return link;
  }

  @Override
  public final Profile linkedProfile() {
    return profiles.apply(link().login());
  }

  @Override
  public synchronized void close() {
    if (link != null) {
      link.close();
    }
  }
}
