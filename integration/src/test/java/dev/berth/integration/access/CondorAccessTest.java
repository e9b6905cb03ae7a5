package dev.berth.integration.access;

class CondorAccessTest extends AccessTestBase {
  @Override
  String scheduler() {
    return "condor";
  }
}
