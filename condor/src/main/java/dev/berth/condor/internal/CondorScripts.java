package dev.berth.condor.internal;

import dev.berth.spi.Script;

/** The shell code of this module. */
final class CondorScripts {
  static final Script JOB = read("job.sh");
  static final Script ENTER = read("enter.sh");
  static final Script ENQUEUE = read("enqueue.sh");
  static final Script GATE = read("gate.sh");
  static final Script LIVE = read("live.sh");
  static final Script CANCEL = read("cancel.sh");
  static final Script REMOVE = read("remove.sh");
  static final Script LOGS = read("logs.sh");
  static final Script ADS = read("ads.sh");
  static final Script ANALYZE = read("analyze.sh");
  static final Script DIAGNOSE = read("diagnose.sh");

  private CondorScripts() {}

  private static Script read(String name) {
    return Script.read(CondorScripts.class.getResourceAsStream(name));
  }
}
