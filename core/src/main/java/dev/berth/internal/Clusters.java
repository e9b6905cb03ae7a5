package dev.berth.internal;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.ConnectOptions;
import dev.berth.Diagnosis;
import dev.berth.Profile;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.direct.QueueScript;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.transport.Transport;
import dev.berth.internal.transport.ssh.SshTransports;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.view.Doctor;
import java.util.List;
import java.util.function.Function;

/** Makes a cluster out of a profile. */
public final class Clusters {
  private static final String THIS_MACHINE = "localhost";

  private Clusters() {}

  public static Cluster connect(Profile profile, ConnectOptions options) {
    Schedulers schedulers = new Schedulers(options.schedulers());
    // A missing module or a wrong key is reported before a login costs a second factor.
    schedulers.check(profile);
    List<String> names = profile.settingList("hosts");
    Function<String, Transport> ssh = SshTransports.byHost(profile, options.prompter());
    Function<String, Transport> transport = names.isEmpty() ? name -> new LocalTransport() : ssh;
    SubmitHosts hosts =
        new SubmitHosts(
            names.isEmpty() ? List.of(THIS_MACHINE) : names,
            name -> Host.connect(name, profile, transport.apply(name), schedulers.telltales()));
    try {
      if (names.isEmpty()) {
        hosts.primary().keepMachineName(QueueScript.queueName(hosts.primary()));
      }
      return new ClusterHandle(
          ClusterContext.of(
              hosts, schedulers.on(hosts.primary()), new Reporter(options.progress())));
    } catch (RuntimeException e) {
      hosts.close(new ClusterException("The connection was given up.", e));
      throw e;
    }
  }

  public static Diagnosis doctor(Profile profile, ConnectOptions options) {
    try (Cluster cluster = connect(profile, options)) {
      return cluster.doctor();
    } catch (ClusterException e) {
      return Doctor.failedToConnect(profile, e);
    }
  }
}
