package dev.berth.integration.access;

class SlurmAccessTest extends AccessTestBase {
  @Override
  String scheduler() {
    return "slurm";
  }
}
