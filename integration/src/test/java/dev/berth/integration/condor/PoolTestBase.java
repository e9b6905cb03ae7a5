package dev.berth.integration.condor;

import dev.berth.Profile;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Gives each test a new account on an HTCondor pool. */
abstract class PoolTestBase extends Contract {
  final TestCluster site;

  PoolTestBase(TestCluster site) {
    this.site = site;
  }

  @Override
  protected final SchedulerFixture newFixture() {
    return new CondorFixture(site);
  }

  final Login login() {
    return ((CondorFixture) fixture()).login();
  }

  /** Returns a profile whose hosts are called {@code first} and {@code second}. */
  static Profile twoHosts(Path folder, Login first, Login second) throws IOException {
    Path config =
        Files.writeString(
            folder.resolve("config"), entry("first", first) + entry("second", second));
    return first.condor().sshConfig(config).with("hosts", List.of("first", "second"));
  }

  private static String entry(String name, Login login) throws IOException {
    return Files.readString(login.sshConfig()).replace("Host " + Login.ALIAS, "Host " + name);
  }

  /** Returns the names of the user's jobs in one host's queue, gates included. */
  static String queuedOn(Login host) {
    return host.exec("condor_q $USER -af JobBatchName");
  }
}
