package dev.berth.integration.spi;

import dev.berth.ConnectOptions;
import dev.berth.Profile;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import java.util.List;

/** A temporary folder on this machine, with the toy batch system installed in it. */
final class ToyFixture implements SchedulerFixture {
  private final LocalFixture machine = new LocalFixture();

  ToyFixture() {
    install("qsub", Script.read(ToyFixture.class.getResourceAsStream("qsub.sh")).text());
  }

  /** Puts a command on the profile's path. */
  void install(String command, String script) {
    exec("printf %%s %s >bin/%s && chmod +x bin/%2$s".formatted(Sh.quote(script), command));
  }

  @Override
  public Profile profile() {
    return Profile.local()
        .scheduler("toy")
        .workDir(folder() + "/.berth")
        .with("path", folder() + "/bin")
        .with("loginEnv.CUDA_VISIBLE_DEVICES", "")
        .with("schedulers.toy.spool", folder() + "/spool");
  }

  @Override
  public ConnectOptions options() {
    return ConnectOptions.defaults().addScheduler(new ToyScheduler());
  }

  @Override
  public String folder() {
    return machine.folder();
  }

  @Override
  public String exec(String bashLine) {
    return machine.exec(bashLine);
  }

  @Override
  public List<String> queuedNames() {
    return exec("bin/qsub spool list")
        .lines()
        .map(line -> line.split(" ", 4))
        .filter(words -> words[2].equals("PENDING") || words[2].equals("RUNNING"))
        .map(words -> words[1])
        .toList();
  }

  @Override
  public boolean hasGpus() {
    return false;
  }

  @Override
  public void close() {
    // A job that is still ending would write in the folder while it is removed.
    exec(
        "while ((SECONDS < 60)) && bin/qsub spool list | grep -qE ' (PENDING|RUNNING) '; do"
            + " sleep 0.1; done");
    machine.close();
  }
}
