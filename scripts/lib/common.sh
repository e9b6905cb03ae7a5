# shellcheck shell=bash
# What the scripts share. Source it: it sets $root, and leaves the working folder as it is.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { echo "berth: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Runs java, jshell or another tool of the JDK that Maven uses.
jdk() { "${JAVA_HOME:+$JAVA_HOME/bin/}$1" "${@:2}"; }

maven() {
  has mvn || die "Maven is not installed. Install it and a JDK of version 17 or newer."
  (cd "$root" && mvn --batch-mode --no-transfer-progress "$@")
}

# Prints the class path of the examples, after building them if any source has changed.
examples_classpath() {
  local file=$root/examples/target/classpath
  if [ ! -f "$file" ] || [ -n "$(find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -newer "$file")" ]; then
    say "building"
    maven --quiet -Dquick --projects examples --also-make compile dependency:build-classpath \
      -Dmdep.outputFile=target/classpath >&2 || return
    touch "$file"
  fi
  echo "$root/examples/target/classes:$(<"$file")"
}

# Runs a class of dev.berth.examples. JAVA_OPTS reaches the JVM.
run_example() {
  local classpath
  classpath=$(examples_classpath) || return
  # shellcheck disable=SC2086 # the options are several words
  jdk java -Dorg.slf4j.simpleLogger.defaultLogLevel=warn ${JAVA_OPTS:-} \
    -cp "$classpath" "dev.berth.examples.$1" "${@:2}"
}
