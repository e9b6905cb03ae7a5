package dev.berth.condor.internal;

import dev.berth.spi.EventLog;
import dev.berth.spi.JobStatus;
import java.util.ArrayList;
import java.util.List;

/** The log that all of Berth's jobs from one submit host write, besides their submission's own. */
enum CondorEventLog implements EventLog {
  INSTANCE;

  /** The name of a submission's own log, in its folder. */
  static final String OWN_LOG = "events.log";

  /** Leaves out the reports of a job's size, which would be most of the file. */
  static final String WANTED_EVENTS = "1,4,5,7,9,10,11,12,13,24";

  @Override
  public String path(String workDir, String machine) {
    return workDir + "/condor-" + machine.replaceAll("[^\\w.-]", "_") + ".log";
  }

  @Override
  public Events parse(String text) {
    EventParser.Parsed parsed = EventParser.parse(text);
    List<JobStatus> statuses = new ArrayList<>();
    for (UserLogEvent event : parsed.events()) {
      // A removal and a hold also log an eviction first, so one alone does not mean "pending".
      if (event.type() == UserLogEvent.EVICTED && !event.details().is("TerminatedAndRequeued")) {
        continue;
      }
      event
          .jobState()
          .map(jobState -> jobState.status("", event.cluster(), event.index(), event.node()))
          .ifPresent(statuses::add);
    }
    return new Events(statuses, parsed.consumed());
  }
}
