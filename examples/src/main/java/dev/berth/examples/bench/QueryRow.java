package dev.berth.examples.bench;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.testkit.Login;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * Counts the queue queries of clients that call {@code state()} in a loop. Each number of jobs has
 * an account of its own, so that they share the minutes of waiting.
 */
final class QueryRow {
  private static final String COUNTING_SQUEUE =
      "#!/bin/sh\necho >>\"$HOME/queries\"\nexec /usr/bin/squeue \"$@\"\n";

  private record Client(Login login, Cluster cluster, List<Job> jobs) {
    long queries() {
      return Long.parseLong(login.exec("touch queries; wc -l <queries").strip());
    }
  }

  private QueryRow() {}

  static void measure(Rig rig) {
    if (!rig.delay.isZero()) {
      return;
    }
    Duration minute = Duration.ofSeconds(rig.quick ? 2 : 60);
    int minutes = 2;
    List<Client> clients = new ArrayList<>();
    try {
      for (int jobs : rig.quick ? List.of(1, 10) : List.of(1, 100, 10_000)) {
        clients.add(client(rig.cluster.newUser(), jobs));
      }
      watch(clients, minute);
      List<Long> before = clients.stream().map(Client::queries).toList();
      watch(clients, minute.multipliedBy(minutes));
      for (int i = 0; i < clients.size(); i++) {
        Client client = clients.get(i);
        double rate = (double) (client.queries() - before.get(i)) / minutes;
        Report.figure(rig, "squeue calls a minute, " + client.jobs.size() + " queued", rate, 1);
      }
    } finally {
      for (Client client : clients) {
        client.cluster.close();
        client.login.exec("scancel --user " + client.login.user());
      }
    }
  }

  private static Client client(Login login, int count) {
    Cluster cluster = Cluster.connect(login.slurm().with("path", List.of("~/bin")));
    cluster.files().write("bin/squeue", COUNTING_SQUEUE);
    login.exec("chmod +x bin/squeue");
    List<Job> jobs =
        count == 1
            ? List.of(cluster.submit(JobRows.LATER, "true"))
            : cluster.submit(JobRows.queuedSweep(count)).jobs();
    return new Client(login, cluster, jobs);
  }

  private static void watch(List<Client> clients, Duration time) {
    for (Instant end = Instant.now().plus(time); Instant.now().isBefore(end); ) {
      for (Client client : clients) {
        if (client.jobs.stream().anyMatch(job -> job.state().isFinal())) {
          throw new IllegalStateException("A job that should stay queued has ended.");
        }
      }
      Rig.pause(Duration.ofMillis(50));
    }
  }
}
