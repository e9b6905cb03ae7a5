# shellcheck shell=bash disable=SC2154
# The tests on a real kernel, for scripts/test. They build and boot the guest by themselves.

test_strict() {
  say "the tests on NFS and cgroups, in an emulated machine; its first build takes some minutes"
  rm -rf "$root"/*/target/surefire-reports
  # The machine has one slow processor. Two tests' jobs would starve each other past Slurm's time limits.
  maven -Dquick --projects integration --also-make test -Dgroups=strict -DexcludedGroups= \
    -Dtests.threads=1 -Dtests.timeout=20m
  [ "$(count tests)" -gt 0 ] || die "no test ran on the emulated machine"
  [ "$(count skipped)" = 0 ] || skip "$(count skipped) tests on the emulated machine"
}
