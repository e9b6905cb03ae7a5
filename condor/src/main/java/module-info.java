/** Berth's scheduler for HTCondor. */
module dev.berth.condor {
  requires transitive dev.berth;
  requires com.fasterxml.jackson.core;
  requires java.xml;
  requires static org.jspecify;

  exports dev.berth.condor;

  provides dev.berth.spi.Scheduler with
      dev.berth.condor.internal.CondorScheduler;
}
