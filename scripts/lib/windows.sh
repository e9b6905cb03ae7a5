# shellcheck shell=bash disable=SC2154
# Runs Berth in a Windows JVM, under Wine. scripts/test sources it, and has count, skip and $root.

test_windows() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/berth
  local jdk=$cache/windows-jdk
  [ "$(uname -sm)" = "Linux x86_64" ] || die "--windows needs Linux on x86-64, where Wine runs a Windows JDK."
  ensure_program wine wine wine64 || die "--windows needs Wine. Install it."
  if [ ! -e "$jdk.complete" ]; then
    has micromamba || die "--windows installs a Windows JDK with micromamba, which is not on PATH."
    say "installing a Windows JDK in $jdk"
    rm -rf "$jdk"
    # Its dependencies are Microsoft's C libraries, which Wine has.
    micromamba create --yes --quiet --channel conda-forge --prefix "$jdk" --platform win-64 --no-deps openjdk=17 >&2
    touch "$jdk.complete"
  fi
  # A Wine folder of its own leaves the user's ~/.wine alone. The first start fills it.
  local java=$jdk/Library/lib/jvm/bin/java.exe
  local -x WINEPREFIX=$cache/wine WINEDEBUG=-all
  wine "$java" -version >&2 || die "Wine does not start $java. Remove $WINEPREFIX and try again."
  rm -rf "$root"/*/target/surefire-reports
  maven -Dquick --projects integration --also-make test -Dgroups=windows -DexcludedGroups= -Dberth.windowsJava="$java"
  [ "$(count tests)" -gt 0 ] || die "no test ran in a Windows JVM"
  [ "$(count skipped)" = 0 ] || skip "$(count skipped) tests in a Windows JVM"
}
