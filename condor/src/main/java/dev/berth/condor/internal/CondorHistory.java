package dev.berth.condor.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.berth.JobState;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Shell;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Finds out how jobs ended. A submission's own event log answers on any submit host and costs the
 * schedd nothing. Only a submission without one is looked for in the recent history.
 */
final class CondorHistory {
  private static final int MOST_RECORDS = 10_000;
  private static final Pattern NO_HISTORY = Pattern.compile("HISTORY is|(?i)history file");

  private CondorHistory() {}

  static List<JobStatus> of(Shell shell, List<JobRef> jobs) {
    if (jobs.isEmpty()) {
      return List.of();
    }
    Map<String, List<JobRef>> byFolder =
        jobs.stream()
            .collect(groupingBy(JobRef::submissionDirectory, LinkedHashMap::new, toList()));
    List<String> folders = List.copyOf(byFolder.keySet());
    Reply reply =
        shell.run(CondorScripts.LOGS.with(folders)).orThrow("An event log could not be read");
    String[] logs = new String(reply.bytes(), ISO_8859_1).split("\0", -1);
    List<JobStatus> statuses = new ArrayList<>();
    List<JobRef> unlogged = new ArrayList<>();
    int next = 0;
    for (List<JobRef> submission : byFolder.values()) {
      List<JobStatus> logged = fromLog(logs[next++], submission);
      statuses.addAll(logged);
      if (logged.isEmpty()) {
        unlogged.addAll(submission);
      }
    }
    if (!unlogged.isEmpty()) {
      statuses.addAll(fromSchedd(shell, unlogged));
    }
    return statuses;
  }

  /** Reads the jobs of one submission from its log. */
  static List<JobStatus> fromLog(String log, List<JobRef> jobs) {
    String name = jobs.get(0).jobName();
    Map<String, AttemptHistory> timelines = new LinkedHashMap<>();
    Map<Integer, CondorState> unmadeByCluster = new LinkedHashMap<>();
    for (UserLogEvent event : EventParser.parse(log).events()) {
      if (event.type() == UserLogEvent.FACTORY_SUBMITTED) {
        unmadeByCluster.put(
            event.cluster(), CondorState.of(JobState.PENDING, CondorQueue.WAITS_FOR_ITS_TURN));
      } else if (event.type() == UserLogEvent.FACTORY_REMOVED) {
        unmadeByCluster.put(
            event.cluster(), CondorState.of(JobState.CANCELLED, CondorEndings.CANCELLED_UNMADE));
      } else {
        String id = event.cluster() + "." + event.index();
        timelines.computeIfAbsent(id, unused -> new AttemptHistory(name)).add(event);
      }
    }
    List<JobStatus> all = new ArrayList<>();
    timelines.values().forEach(timeline -> all.addAll(timeline.statuses()));
    unmadeByCluster.forEach(
        (cluster, jobState) ->
            jobs.stream()
                .map(job -> jobState.status(name, cluster, job.index(), ""))
                .filter(unmade -> !timelines.containsKey(unmade.schedulerId()))
                .forEach(all::add));
    return askedFor(jobs, all);
  }

  private static List<JobStatus> fromSchedd(Shell shell, List<JobRef> jobs) {
    Set<String> names = jobs.stream().map(JobRef::jobName).collect(toCollection(TreeSet::new));
    List<String> command =
        JobAds.COLUMNS.after(
            "condor_history",
            "-limit",
            Integer.toString(MOST_RECORDS),
            "-scanlimit",
            Integer.toString(MOST_RECORDS),
            "-constraint",
            ClassAdSyntax.among("BerthName", names));
    Reply reply = shell.run(Script.line(Sh.join(command)));
    if (!reply.ok() && NO_HISTORY.matcher(reply.complaint()).find()) {
      return List.of();
    }
    List<ClassAd> ads = JobAds.COLUMNS.parse(reply.orThrow("condor_history failed").stdout());
    return askedFor(jobs, ads.stream().map(JobAds::departed).toList());
  }

  private static List<JobStatus> askedFor(List<JobRef> jobs, List<JobStatus> found) {
    Set<String> wanted =
        jobs.stream()
            .map(job -> job.jobName() + job.schedulerId().map(id -> " " + id).orElse(""))
            .collect(toSet());
    return found.stream()
        .filter(
            status ->
                wanted.contains(status.jobName())
                    || wanted.contains(status.jobName() + " " + status.schedulerId()))
        .toList();
  }
}
