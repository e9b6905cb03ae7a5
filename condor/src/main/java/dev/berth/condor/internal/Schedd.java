package dev.berth.condor.internal;

import dev.berth.Profile;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import java.util.Optional;

/**
 * The schedd that HTCondor's tools are to talk to.
 *
 * @param name a value of SCHEDD_HOST, which is empty text for the host's own schedd; none leaves
 *     the choice to the login's configuration
 */
record Schedd(Optional<String> name) {
  static final Schedd CONFIGURED = new Schedd(Optional.empty());

  // HTCondor reads these variables in any case, and the last one in the environment wins.
  private static final String UNSET_EVERY_SPELLING =
      "for berth_name in \"${!_@}\"; do case $berth_name in"
          + " _[Cc][Oo][Nn][Dd][Oo][Rr]_[Ss][Cc][Hh][Ee][Dd][Dd]_[Hh][Oo][Ss][Tt])"
          + " unset \"$berth_name\";; esac; done; ";

  /** Returns the login's SCHEDD_HOST, unless its tools cannot say. */
  static Optional<String> current(Shell shell) {
    Reply reply = shell.run(Script.line("condor_config_val SCHEDD_HOST"));
    if (reply.ok()) {
      return reply.stdout().strip().lines().reduce((banner, value) -> value);
    }
    return (reply.stdout() + reply.stderr()).contains("Not defined")
        ? Optional.of("")
        : Optional.empty();
  }

  /** Returns bash that goes ahead of the tools. A variable beats every configuration file. */
  String setting() {
    return name.map(
            it -> UNSET_EVERY_SPELLING + "export _CONDOR_SCHEDD_HOST=" + Sh.quote(it) + "; ")
        .orElse("");
  }

  /** Returns the log of its jobs' events. Two schedds give out the same ids, so each has one. */
  String eventLog(Site site) {
    return CondorEventLog.INSTANCE.path(
        site.workDir(), name.filter(it -> !it.isEmpty()).orElse(site.machine()));
  }

  Shell through(Shell shell) {
    return name.isEmpty() ? shell : new WithSetting(shell, setting());
  }

  private record WithSetting(Shell shell, String setting) implements Shell {
    @Override
    public Reply run(Script script) {
      return shell.run(
          Script.line(setting + "\n" + script.text())
              .with(script.arguments())
              .input(script.input())
              .timeout(script.timeout()));
    }

    @Override
    public Profile profile() {
      return shell.profile();
    }

    @Override
    public String user() {
      return shell.user();
    }

    @Override
    public String workDir() {
      return shell.workDir();
    }

    @Override
    public String machine() {
      return shell.machine();
    }

    @Override
    public String expand(String path) {
      return shell.expand(path);
    }
  }
}
