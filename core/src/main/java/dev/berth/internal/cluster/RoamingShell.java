package dev.berth.internal.cluster;

import dev.berth.Profile;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;

/**
 * Runs scripts on whichever host answers, so that a request whose link drops moves to another host.
 */
record RoamingShell(SubmitHosts hosts) implements Shell {
  @Override
  public Reply run(Script script) {
    try {
      return hosts.any().link().runOnce(script);
    } catch (LinkCutException e) {
      return hosts.any().run(script);
    }
  }

  @Override
  public Profile profile() {
    return hosts.primary().profile();
  }

  @Override
  public String user() {
    return hosts.primary().user();
  }

  @Override
  public String workDir() {
    return hosts.primary().workDir();
  }

  @Override
  public String machine() {
    return hosts.any().machine();
  }

  @Override
  public boolean hasScheduler() {
    return hosts.primary().hasScheduler();
  }

  @Override
  public String expand(String path) {
    return hosts.primary().expand(path);
  }
}
