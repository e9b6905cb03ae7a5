/** Runs Java on a cluster: a lambda as a job, and a pool as an executor. */
@org.jspecify.annotations.NullMarked
module dev.berth.jvm {
  requires transitive dev.berth;
  requires static org.jspecify;

  exports dev.berth.jvm;
}
