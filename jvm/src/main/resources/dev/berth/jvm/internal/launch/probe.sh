# shellcheck shell=sh
# Describes this machine and its Java programs, for JavaProbe.java. Arguments: more programs to try.
# Prints fields that end in NUL: a mark, the system, the C library, and for each program that is there
# its name, its path and what it says of its version.
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
printf '\0berth-probe\0%s\0%s\0' "$(uname -sm)" "$(getconf GNU_LIBC_VERSION 2>/dev/null)"
for berth_name in java ${JAVA_HOME:+"$JAVA_HOME/bin/java"} "$@"; do
  berth_path=$(command -v "$berth_name") || continue
  # Login nodes limit address space and threads, and a JVM's defaults ask for much of both.
  berth_said=$(MALLOC_ARENA_MAX=1 "$berth_path" -XX:+IgnoreUnrecognizedVMOptions -Xmx32m -XX:ActiveProcessorCount=1 \
    -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=16m -version 2>&1 </dev/null)
  printf '%s\0' "$berth_name" "$berth_path" "$berth_said"
done
