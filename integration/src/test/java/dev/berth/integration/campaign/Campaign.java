package dev.berth.integration.campaign;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.testkit.Faults;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.contract.LoginFixture;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.function.Executable;

/**
 * Jobs, a packed sweep and allocations on one scheduler, with a client of their own that faults can
 * strike.
 */
final class Campaign implements AutoCloseable {
  /** What goes wrong. */
  enum Fault {
    LINK_CUT,
    LINK_CUT_IN_A_REPLY,
    LINK_STALLED,
    SSHD_RESTARTED,
    CONTROLLER_STOPPED,
    CONTROLLER_RESTARTED,
    PREEMPTION,
    CLIENT_KILLED,
    CLIENT_STOPPED,
    WORK_DIRECTORY_FULL,
    PARTIAL_PURGE,
    SECOND_CLIENT_PRUNES
  }

  private static final Duration STOP = Duration.ofSeconds(15);
  // A long stop in every round would leave a large campaign little time to run its jobs.
  private static final Duration FIRST_STOP =
      Duration.ofSeconds(Long.getLong("campaign.stop", STOP.toSeconds()));
  private static final String FILL =
      "for n in {1..20}; do cat /dev/zero >>/small/filling 2>/dev/null; sleep 0.2; done; rm /small/filling";

  /** Takes one kind of file from some of the jobs that have not ended, and notes which. */
  private static final String PURGE =
      """
      for n in {1..150}; do
        for file in /small/%1$s/runs/key-{[0-2]*/stdin,[3-5]*/secrets,[6-8]*/stderr}; do
          [[ ! -e $file || -e ${file%%/*}/done ]] || { echo "$file" >>runs/purged; rm -f "$file"; }
        done
        sleep 0.02
      done
      rm -f /small/%1$s/events
      """;

  /** Prints a point of the packed sweep that has not ended, or a pattern if there is no sweep. */
  private static final String UNFINISHED_POINT =
      """
      for point in /small/%s/runs/*/points/*; do
        [[ -e $point/done || -e $point/cancelled || -e $point/result ]] || exec echo "$point"
      done
      """;

  /**
   * One scheduler's part.
   *
   * @param preemption a bash line that preempts some of the user's running jobs
   * @param diagnosis a bash line that tells why jobs are still in the queue
   * @param repair mends what an outage of the controller has broken in the scheduler itself
   */
  record Target(
      String scheduler,
      LoginFixture fixture,
      Faults.Daemon controller,
      String preemption,
      String diagnosis,
      Runnable repair) {}

  private final Target target;
  private final Path ledger;
  private final long seed;
  private final int jobs;
  private final Set<String> pruned = new HashSet<>();
  private final List<Instant> preemptions = new ArrayList<>();
  private Process client;
  private long clientsStarted;
  private int waves;

  Campaign(Target target, Path folder, long seed, int jobs) throws IOException {
    this.target = target;
    this.ledger = Files.createDirectory(folder.resolve(target.scheduler));
    this.seed = seed;
    this.jobs = jobs;
    target.fixture.exec("mkdir runs");
    startClient();
  }

  /** Strikes all campaigns with each fault in a seeded order, round after round, until they end. */
  static Map<Fault, Integer> strike(List<Campaign> campaigns, Faults faults, long seed)
      throws Exception {
    Random random = new Random(seed);
    Map<Fault, Integer> struck = new TreeMap<>();
    List<Fault> round = new ArrayList<>(List.of(Fault.values()));
    while (true) {
      Collections.shuffle(round, random);
      for (Fault fault : round) {
        for (Campaign campaign : campaigns) {
          campaign.awaitLogin();
          campaign.releaseWave();
        }
        // These two are to meet jobs that are being submitted or wait, too.
        boolean early = fault == Fault.PARTIAL_PURGE || fault == Fault.WORK_DIRECTORY_FULL;
        Thread.sleep(random.nextInt(early ? 700 : 3000));
        List<Campaign> live = campaigns.stream().filter(Campaign::goesOn).toList();
        if (live.isEmpty()) {
          return struck;
        }
        strike(live, faults, fault, random, struck.containsKey(fault) ? STOP : FIRST_STOP);
        struck.merge(fault, 1, Integer::sum);
      }
    }
  }

  private static void strike(
      List<Campaign> live, Faults faults, Fault fault, Random random, Duration stop)
      throws Exception {
    switch (fault) {
      case LINK_CUT -> live.forEach(one -> one.link().cut());
      case LINK_CUT_IN_A_REPLY ->
          live.forEach(
              one -> one.link().cutAfter(FaultyLink.Direction.FROM_CLUSTER, random.nextInt(3000)));
      case LINK_STALLED -> {
        live.forEach(one -> one.link().stall());
        Thread.sleep(1000 + random.nextInt(5000));
        live.forEach(one -> one.link().restore());
      }
      case SSHD_RESTARTED -> faults.restart(Faults.Daemon.SSHD);
      case CONTROLLER_STOPPED -> {
        live.forEach(one -> faults.pause(one.target.controller));
        // Slurm's commands give up after ten seconds, and may then have taken effect.
        Thread.sleep(8000 + random.nextInt(7000));
        live.forEach(one -> faults.resume(one.target.controller));
      }
      case CONTROLLER_RESTARTED -> {
        for (Campaign one : live) {
          one.target.repair.run();
          faults.restart(one.target.controller);
        }
      }
      case PREEMPTION -> live.forEach(Campaign::preempt);
      case CLIENT_KILLED -> {
        for (Campaign one : live) {
          one.client.destroyForcibly().waitFor();
          one.startClient();
        }
      }
      case CLIENT_STOPPED -> {
        signalClients(live, "STOP");
        Thread.sleep(stop.toMillis());
        signalClients(live, "CONT");
      }
      case WORK_DIRECTORY_FULL -> live.get(0).target.fixture.exec(FILL);
      case PARTIAL_PURGE ->
          live.parallelStream()
              .forEach(one -> one.target.fixture.exec(PURGE.formatted(one.target.scheduler)));
      case SECOND_CLIENT_PRUNES -> live.parallelStream().forEach(Campaign::prune);
    }
  }

  private static void signalClients(List<Campaign> live, String signal) throws Exception {
    for (Campaign one : live) {
      new ProcessBuilder("bash", "-c", "kill -" + signal + " " + one.client.pid())
          .start()
          .waitFor();
    }
  }

  private void preempt() {
    preemptions.add(Instant.now());
    target.fixture.exec(target.preemption);
  }

  /** Prunes the runs whose endings the first client has seen. Live ones may be older than those. */
  private void prune() {
    Instant seenUntil = Instant.now().minusSeconds(10);
    String listing = "cd /small/%s/runs && ls -d key-*/{done,result} 2>/dev/null | cut -d/ -f1";
    List<String> ended = target.fixture.exec(listing.formatted(target.scheduler)).lines().toList();
    await().atMost(Duration.ofMinutes(5)).until(() -> !goesOn() || seenIds().containsAll(ended));
    if (target.fixture.exec(UNFINISHED_POINT.formatted(target.scheduler)).isBlank()) {
      Path last = ledger.resolve(2 * jobs - 1 + ".result");
      await().atMost(Duration.ofMinutes(15)).until(() -> !goesOn() || Files.exists(last));
    }
    Profile profile = Client.profile(target.fixture.login().sshConfig(), target.scheduler);
    try (Cluster second = Cluster.connect(profile)) {
      pruned.addAll(second.prune(Duration.between(seenUntil, Instant.now())));
    }
  }

  private Set<String> seenIds() throws IOException {
    Set<String> ids = new HashSet<>();
    try (DirectoryStream<Path> results = Files.newDirectoryStream(ledger, "*.result")) {
      for (Path result : results) {
        ids.add(Files.readString(result).split(" ", 2)[0]);
      }
    }
    return ids;
  }

  private FaultyLink link() {
    return target.fixture.link();
  }

  private void startClient() throws IOException {
    link().restore();
    clientsStarted++;
    Files.deleteIfExists(ledger.resolve("connected"));
    client =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                "-Dorg.slf4j.simpleLogger.log.net.schmizz=off",
                "-cp",
                System.getProperty("java.class.path"),
                Client.class.getName(),
                link().login().sshConfig().toString(),
                target.scheduler,
                ledger.toString(),
                "" + seed,
                "" + jobs)
            .redirectErrorStream(true)
            .redirectOutput(ledger.resolve("output").toFile())
            .start();
  }

  /** The first login is a single try, so no fault falls on it. */
  private void awaitLogin() {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> Files.exists(ledger.resolve("connected")) || !client.isAlive());
  }

  private void releaseWave() throws IOException {
    target.fixture.exec(": >runs/wave-" + waves);
    Files.createFile(ledger.resolve("wave-" + waves++));
  }

  private boolean goesOn() {
    if (!client.isAlive()) {
      assertEquals(0, client.exitValue(), () -> target.scheduler + ": " + output());
    }
    return client.isAlive();
  }

  private String output() {
    try {
      return Files.readString(ledger.resolve("output"));
    } catch (IOException e) {
      return e.toString();
    }
  }

  /** Checks every job and that nothing is left in the queue, and returns a summary. */
  String audit() throws IOException {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              target.repair.run();
              assertEquals(
                  List.of(),
                  target.fixture.queuedNames(),
                  () -> target.fixture.exec(target.diagnosis));
            });
    Audit audit = new Audit(target.fixture, target.scheduler, ledger, pruned, preemptions);
    List<Executable> checks = new ArrayList<>();
    for (int number = 0; number < 2 * jobs; number++) {
      int job = number;
      boolean isPacked = job >= jobs;
      Role role = isPacked ? Role.ofPoint(seed, job, jobs) : Role.of(seed, job);
      checks.add(() -> audit.checkJob(job, role, isPacked));
    }
    assertAll(target.scheduler, checks);
    audit.checkHowManyRepeated(Client.mostPointsAtOnce(jobs));
    return "%s: %d jobs and as many packed points %s, %d commands in allocations, %d clients, %d runs pruned"
        .formatted(
            target.scheduler, jobs, audit, audit.checkCommands(), clientsStarted, pruned.size());
  }

  @Override
  public void close() throws InterruptedException {
    client.destroyForcibly().waitFor(10, TimeUnit.SECONDS);
    target.fixture.exec("rm -rf /small/filling /small/" + target.scheduler);
    target.fixture.close();
  }
}
