package dev.berth.slurm.internal;

import dev.berth.spi.JobRef;
import dev.berth.spi.Reply;
import dev.berth.spi.Shell;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Sends a request to {@code tools.sh}, for one or more of a site's clusters. */
final class SlurmTools {
  private static final String LOGINS_OWN = "-";

  private final Shell shell;
  private final Set<String> clusters = new TreeSet<>();

  private SlurmTools(Shell shell, Collection<String> clusters) {
    this.shell = shell;
    String usual = Flags.clusters(shell.profile().settingsUnder("options.slurm"));
    for (String cluster : clusters) {
      String named = cluster.isEmpty() ? usual : cluster;
      this.clusters.add(named.isEmpty() ? LOGINS_OWN : named);
    }
  }

  /** Addresses the cluster that jobs go to unless they name another. */
  static SlurmTools on(Shell shell) {
    return on(shell, "");
  }

  static SlurmTools on(Shell shell, String cluster) {
    return new SlurmTools(shell, List.of(cluster));
  }

  /** Addresses the clusters that hold these jobs. */
  static SlurmTools on(Shell shell, List<JobRef> jobs) {
    return jobs.isEmpty()
        ? on(shell)
        : new SlurmTools(shell, jobs.stream().map(SlurmTools::cluster).toList());
  }

  Reply run(String request, String... arguments) {
    return run(request, List.of(arguments));
  }

  Reply run(String request, List<String> arguments) {
    List<String> all = new ArrayList<>(List.of(String.join(",", clusters), request));
    all.addAll(arguments);
    return shell.run(SlurmScripts.TOOLS.with(all));
  }

  private static String cluster(JobRef job) {
    return job.schedulerId().map(id -> JobId.parse(id).cluster()).orElse("");
  }
}
