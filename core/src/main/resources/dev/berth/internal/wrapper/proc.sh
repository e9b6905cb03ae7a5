# shellcheck shell=bash
# Reads a file of /proc, given as standard input, into the variable named $1. Fails if it is empty.
# Reading by lines would be wrong. Bash seeks after each line, the kernel then writes the text anew, and the next line
# may have moved. And in a "stat" file, the name of the process may have a newline in it.
berth_read_whole() {
  eval "$1="
  IFS= read -r -d '' "${1?}" || [[ -n ${!1} ]]
}
