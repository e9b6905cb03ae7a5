# shellcheck shell=bash
# shellcheck disable=SC2154,SC2119,SC2120 # Apptainer.java sets the variables; eval sets arguments.
berth_prefix=$2
berth_image=${berth_prefix:+$berth_prefix/image}
: "${berth_image:=$berth_source}"
berth_words=() berth_bound=$'\n'
# With its cache off, Apptainer takes any image that it unpacks for a download, and deletes it.
# As the last option, this overrides the user's variables and options. A local image needs no cache.
berth_keep_image=--disable-cache=false

berth_fail() {
  echo "berth: $*" >&2
  exit 1
}

# Many login nodes run no containers. Exit code 69 leaves a build to a compute node.
berth_not_here() {
  echo "berth: $*" >&2
  [[ -z ${BERTH_BUILDING-} ]] || exit 69
  exit 1
}

berth_find_tool() {
  local tool
  for tool in ${berth_tool:+"$berth_tool"} apptainer singularity; do
    berth_tool=$(type -P "$tool") && break
  done || berth_not_here "there is no apptainer or singularity on $HOSTNAME. Set the profile's" \
    "apptainer.modules or apptainer.command."
  # Singularity reads only the variables with its own name.
  [[ $berth_tool != */singularity ]] || for tool in "${!APPTAINER_@}"; do
    export "SINGULARITY_${tool#APPTAINER_}=${!tool}"
  done
}

berth_build() {
  mkdir -- "$berth_prefix" || exit
  # The image is kept, so a second copy of it in the home folder would be of no use.
  export APPTAINER_CACHEDIR=${APPTAINER_CACHEDIR:-${SINGULARITY_CACHEDIR:-$berth_prefix/cache}}
  # A site's binds have no mount points in an image that is still being made.
  unset {APPTAINER,SINGULARITY}_{BIND,BINDPATH}
  berth_find_tool
  eval "set -- $berth_build_options $berth_sandbox"
  if ! "$berth_tool" build "$@" "$berth_image" "$berth_source"; then
    [[ $berth_source == docker* ]] || unshare -U true 2>/dev/null ||
      berth_not_here "$HOSTNAME allows no user namespaces, which this build may need."
    exit 1
  fi
  rm -rf -- "$berth_prefix/cache"
}

# berth_bind PATH INSIDE [ro]. The first bind to a place counts.
berth_bind() {
  [[ $berth_bound != *$'\n'"$2"$'\n'* ]] || return 0
  berth_bound+=$2$'\n'
  if [[ $1$2 == *[:,\"\\]* ]]; then
    berth_words+=(--mount "type=bind,\"src=${1//\"/\"\"}\",\"dst=${2//\"/\"\"}\"${3:+,ro}")
  else
    berth_words+=(--bind "$1:$2${3:+:ro}")
  fi
}

# Binds a folder where it is. A link on the way to it may point outside the container's binds.
berth_show() {
  local real
  [[ $1 == /?* && -d $1 ]] || return 0
  real=$(cd -P -- "$1" && pwd) || return 0
  berth_bind "$real" "$real"
  berth_bind "$1" "$1"
}

# In a Project's snapshot, binds what its linked and kept folders lead to. The sync lists them.
berth_show_project() {
  local berth_target berth_list
  [[ $PWD/ =~ ^(.*\.project)/([0-9]{8}-[0-9]{6}-[0-9a-f]{8})/ ]] || return 0
  berth_list=${BASH_REMATCH[1]}/.berth-sync/${BASH_REMATCH[2]}/targets
  [[ -f $berth_list ]] || return 0
  while IFS= read -r -d '' berth_target; do berth_show "$berth_target"; done <"$berth_list"
}

berth_choose_folders() {
  local berth_name berth_tmp=${TMPDIR:-/tmp}/berth-container-$UID
  eval "set -- $berth_binds"
  while (($#)); do
    berth_bind "$1" "$2" "$3"
    shift 3
  done
  if [[ -n $berth_home ]]; then
    [[ -d $berth_home ]] || mkdir -p -- "$berth_home" || exit
    berth_words+=(--home "$berth_home")
    # Starting in the user's own home would bring all of it in.
    [[ ! $PWD -ef ~ ]] || cd -- "$berth_home" || exit
    berth_bound+=$berth_home$'\n'
  elif [[ $PWD -ef ~ ]]; then
    berth_bound+=$PWD$'\n'
  fi
  if [[ -n $berth_contained ]]; then
    # Apptainer's own /tmp is a few megabytes of memory, which pip fills.
    [[ -d $berth_tmp ]] || mkdir -m 700 -- "$berth_tmp" 2>/dev/null
    [[ -d $berth_tmp && -O $berth_tmp && ! -L $berth_tmp ]] ||
      berth_fail "$berth_tmp is not a folder of yours. Set TMPDIR to another place."
    berth_words+=(--containall --workdir "$berth_tmp")
  fi
  berth_bound+=$'/tmp\n'
  berth_show "$berth_work"
  berth_show "$berth_environments"
  berth_show_project
  berth_show "$PWD"
  eval "set -- $berth_caches TMPDIR"
  for berth_name; do berth_show "${!berth_name-}"; done
  berth_words+=(--pwd "${berth_directory:-$PWD}")
}

# Apptainer and SingularityCE each have their own option for this, and old versions have none.
# An unknown option is an error, where an unknown variable is not.
berth_choose_unpacking() {
  local wish=${berth_unpacked:-${BERTH_RESUMABLE:+true}}
  [[ -z $wish || ! -f $berth_image ]] ||
    export {APPTAINER,SINGULARITY}_UNSQUASH="$wish" SINGULARITY_TMP_SANDBOX="$wish"
}

berth_has_gpus() {
  if [[ -n ${BERTH_GPUS-} ]]; then
    ((BERTH_GPUS > 0))
  else
    # The schedulers have several ways to say "none".
    [[ ! ${CUDA_VISIBLE_DEVICES-} =~ ^(NoDevFiles|-1|10000)?$ ]]
  fi
}

berth_prepare_entry() {
  local berth_gpu_variables=()
  berth_find_tool
  [[ -e $berth_image || -z $berth_prefix ]] ||
    berth_fail "$berth_image is gone, as when scratch is purged. cluster.rebuild(environment) makes it again."
  [[ -e $berth_image ]] ||
    berth_fail "there is no image $berth_image on $HOSTNAME. A registry's image starts with docker://."
  if [[ -n ${BERTH_BUILDING-} ]]; then
    "$berth_tool" --quiet exec "$berth_keep_image" "$berth_image" /bin/sh -c : ||
      unshare -U true 2>/dev/null || berth_not_here "$HOSTNAME does not run containers."
    berth_directory=
  fi
  berth_choose_folders
  if berth_has_gpus; then
    berth_words+=(--nv)
    berth_gpu_variables=(CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER)
  fi
  berth_choose_unpacking
  eval "berth_words+=($berth_options)"
  berth_words+=("$berth_keep_image")
  # Packages in ~/.local would take the place of the image's own.
  export PYTHONNOUSERSITE=${PYTHONNOUSERSITE-1}
  berth_write_variables "${berth_gpu_variables[@]}"
  berth_drop_outside_variables
  unset CUDA_VISIBLE_DEVICES
}

if [[ $1 == build ]]; then
  berth_build
else
  berth_prepare_entry </dev/null >&2
  exec "$berth_tool" --quiet exec "${berth_words[@]}" "$berth_image" \
    /bin/sh -c '. /dev/fd/7' berth-supervisor "${@:3}" 7<<<"$berth_code$berth_supervisor"
fi
