# shellcheck shell=bash disable=SC2034
# A build with local packages serves each snapshot that agrees with it on the files that went into
# it, such as setup.py and C sources. local-watch.py lists those in prefix/berth-local/watched: a
# variable that names a package's folder, and then "./FILE" or "./FOLDER/*.SUFFIX" on a line each.
# The build's "sources" file has their checksums.

# Prints the checksums of the files that the build in $1 watches. A missing file has no line.
berth_sum_sources() {
  local line folder='' files=()
  while IFS= read -r line; do
    if [[ $line == .*/\*.* ]]; then
      # shellcheck disable=SC2206 # The suffix may be a star.
      files+=("$folder/${line%/*}"/*.${line##*.})
    elif [[ $line == ./* ]]; then
      files+=("$folder/$line")
    else
      # The list ends with an empty line.
      [[ -z $folder ]] || (cd -- "$folder" && cksum "${files[@]#"$folder/"}" 2>/dev/null) </dev/null
      folder=${line:+${!line-/}} files=()
    fi
  done <"$1/prefix/berth-local/watched" | LC_ALL=C sort
}

berth_record_sources() {
  [[ ! -f $1/prefix/berth-local/watched ]] || berth_sum_sources "$1" >"$1/sources"
}

# Tells whether the build in $1 fits the snapshots. If not, "changed" names a file that differs.
berth_fits() {
  local now
  [[ -f $1/sources ]] || return 0
  now=$(berth_sum_sources "$1")
  [[ $now != "$(<"$1/sources")" ]] || return 0
  changed=$(printf '%s\n' "$now" | LC_ALL=C comm -3 - "$1/sources" | head -n 1)
  changed=${changed#* ./}
  return 1
}
