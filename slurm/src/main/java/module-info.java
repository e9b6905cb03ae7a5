/** Berth's scheduler for Slurm. */
module dev.berth.slurm {
  requires transitive dev.berth;
  requires static org.jspecify;

  exports dev.berth.slurm;

  provides dev.berth.spi.Scheduler with
      dev.berth.slurm.internal.SlurmScheduler;
}
