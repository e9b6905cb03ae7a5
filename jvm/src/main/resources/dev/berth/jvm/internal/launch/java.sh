# shellcheck shell=sh
# Starts a JVM that fits what was granted. Launcher.java runs it with /bin/sh, which every container has.
# Arguments: the java program, the class path, the module path, and the rest of java's arguments.
berth_java=$1 berth_classes=$2 berth_modules=$3
shift 3

command -v "$berth_java" >/dev/null || {
  echo "berth: this node has no $berth_java. Submit again, or name an environment that has Java with jvm.in(...)." >&2
  exit 127
}
# Java would skip an entry that is gone, and might then run with a part of the program missing.
(
  IFS=:
  set -f
  for berth_entry in $berth_classes $berth_modules; do
    [ ! -e "$berth_entry" ] || continue
    echo "berth: $berth_entry, a part of this task's code, has been removed. Submit the task again." >&2
    exit 1
  done
) || exit

[ -z "$berth_classes" ] || set -- -cp "$berth_classes" "$@"
[ -z "$berth_modules" ] || set -- --module-path "$berth_modules" "$@"
[ -z "${BERTH_CPUS-}" ] || set -- "-XX:ActiveProcessorCount=$BERTH_CPUS" "$@"
[ ! -d "${TMPDIR-}" ] || set -- "-Djava.io.tmpdir=$TMPDIR" "$@"
[ -z "${BERTH_OUTPUT_DIR-}" ] || set -- "-XX:ErrorFile=$BERTH_OUTPUT_DIR/hs_err_%p.log" "$@"

# A quarter is left for classes, threads and native code. Options that size the heap win, and -Xmx would clash with some.
case "$* ${JAVA_TOOL_OPTIONS-} " in
  *' -XX:MaxRAMPercentage='*) ;;
  *) [ -z "${BERTH_MEMORY_MB-}" ] || set -- "-Xmx$((BERTH_MEMORY_MB > 32 ? BERTH_MEMORY_MB * 3 / 4 : 24))m" "$@" ;;
esac

# Without a locale, Java can name no file outside ASCII.
case ${LC_CTYPE:-${LANG-}} in
  '' | C | POSIX) export LC_CTYPE=C.UTF-8 ;;
esac
exec "$berth_java" -Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8 -Dstderr.encoding=UTF-8 "$@"
