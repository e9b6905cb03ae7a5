package dev.berth.condor.internal;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.spi.Consumption;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.QueueRow;
import dev.berth.spi.Reply;
import dev.berth.spi.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Asks the schedd about its jobs. */
final class CondorQueue {
  static final String WAITS_FOR_ITS_TURN = "waiting for earlier jobs of its array";

  private static final Pattern ASSIGNMENT = Pattern.compile("(?m)^(\\w+) = \"?(.*?)\"?$");
  private static final Pattern BLANK_LINE = Pattern.compile("\n\n");
  private static final String ELAPSED =
      "JobStatus == 2 ? time() - EnteredCurrentStatus : (RemoteWallClockTime ?: 0)";
  private static final String LAST_RUN =
      "(JobStatus == 2 ? time() : EnteredCurrentStatus) - JobCurrentStartDate";
  private static final String CPU = "RemoteUserCpu + RemoteSysCpu";
  private static final String TITLE = "BerthName ?: JobBatchName ?: Cmd";
  private static final AdColumns ROW_COLUMNS =
      JobAds.columnsWith("Owner", "RequestGPUs", "BerthTimeLimit", ELAPSED, TITLE);
  private static final AdColumns USAGE_COLUMNS = new AdColumns(LAST_RUN, CPU, "ResidentSetSize");

  private CondorQueue() {}

  static List<JobStatus> live(Shell shell, List<JobRef> known) {
    List<String> folders = known.stream().map(JobRef::submissionDirectory).distinct().toList();
    List<String> arguments = new ArrayList<>();
    arguments.add(ClassAdSyntax.ownedBy(shell.user()) + " && BerthGateOf =?= undefined");
    arguments.add(Integer.toString(folders.size()));
    arguments.addAll(folders);
    arguments.addAll(JobAds.COLUMNS.after());
    return parseLive(
        shell.run(CondorScripts.LIVE.with(arguments)).orThrow("condor_q failed").stdout());
  }

  static List<JobStatus> parseLive(String output) {
    String[] parts = output.split("~jobs~\n", 2);
    if (parts.length < 2) {
      throw new ClusterException("condor_q gave an answer that Berth cannot read: " + output);
    }
    Map<String, JobStatus> jobs = new LinkedHashMap<>();
    Stream.concat(
            BLANK_LINE.splitAsStream(parts[0]).flatMap(CondorQueue::unmadeJobs),
            JobAds.COLUMNS.parse(parts[1]).stream().map(JobAds::queued))
        .forEach(job -> jobs.put(job.schedulerId(), job));
    return List.copyOf(jobs.values());
  }

  private static Stream<JobStatus> unmadeJobs(String factoryAd) {
    Map<String, String> values = new HashMap<>();
    ASSIGNMENT.matcher(factoryAd).results().forEach(it -> values.put(it.group(1), it.group(2)));
    ClassAd factory = new ClassAd(values);
    return IntStream.range(
            factory.number("JobMaterializeNextProcId"), factory.number("TotalSubmitProcs"))
        .mapToObj(
            index ->
                unmade(factory, index)
                    .status(factory.text("BerthName"), factory.number("ClusterId"), index, ""));
  }

  private static CondorState unmade(ClassAd factory, int index) {
    if (factory.is("BerthCancel" + index)) {
      return CondorState.of(JobState.CANCELLED, CondorEndings.CANCELLED_UNMADE);
    }
    return CondorState.of(
        JobState.PENDING,
        factory.is("BerthWaiting") ? JobAds.WAITS_FOR_OTHERS : WAITS_FOR_ITS_TURN);
  }

  static List<QueueRow> rows(Shell shell, boolean everyone) {
    String whose = everyone ? "true" : ClassAdSyntax.ownedBy(shell.user());
    String constraint = whose + " && BerthGateOf =?= undefined";
    return ROW_COLUMNS.query(shell, "condor_q", "-allusers", "-constraint", constraint).stream()
        .map(CondorQueue::row)
        .filter(row -> !row.state().isFinal())
        .toList();
  }

  private static QueueRow row(ClassAd ad) {
    JobStatus status = JobAds.queued(ad);
    return new QueueRow(
        ad.id(),
        ad.text(TITLE),
        ad.text("Owner"),
        status.state(),
        status.reason(),
        status.node().isEmpty() ? List.of() : List.of(status.node()),
        ad.number("RequestGPUs"),
        seconds(ad, ELAPSED).orElse(Duration.ZERO),
        seconds(ad, "BerthTimeLimit"));
  }

  static Consumption consumption(Shell shell, JobRef job) {
    String constraint =
        "BerthName == %s && ProcId == %s"
            .formatted(ClassAdSyntax.string(job.jobName()), job.index());
    Reply reply =
        shell
            .run(CondorScripts.ADS.with(USAGE_COLUMNS.after(constraint, "1")))
            .orThrow("condor_q failed");
    return USAGE_COLUMNS.parse(reply.stdout()).stream()
        .filter(ad -> ad.amount(LAST_RUN).isPresent())
        .findFirst()
        .map(
            ad ->
                new Consumption(
                    seconds(ad, LAST_RUN),
                    seconds(ad, CPU),
                    ad.amount("ResidentSetSize").stream()
                        .filter(kibibytes -> kibibytes > 0)
                        .map(kibibytes -> kibibytes * 1024)
                        .findFirst()))
        .orElse(Consumption.UNKNOWN);
  }

  private static Optional<Duration> seconds(ClassAd ad, String name) {
    return ad.amount(name).stream().mapToObj(it -> Duration.ofSeconds(Math.max(0, it))).findFirst();
  }
}
