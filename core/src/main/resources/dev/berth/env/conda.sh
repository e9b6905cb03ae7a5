# shellcheck shell=bash
# shellcheck disable=SC2154 # Conda.java sets the variables.
# Serves a conda environment, and the layer around it that installs micromamba.
berth_prefix=${berth_existing:-$2}
berth_releases=https://github.com/mamba-org/micromamba-releases/releases/latest/download

berth_fail() {
  echo "berth: $*" >&2
  exit 1
}

# Lists the tools that are here in berth_tools: by folder, and then in the order of the arguments.
berth_find_tools() {
  local folders folder tool
  IFS=: read -r -a folders <<<"$PATH"
  berth_tools=()
  for folder in ${berth_home:+"$berth_home/bin" "$berth_home"} \
    "${folders[@]}" ${CONDA_EXE:+"${CONDA_EXE%/*}"} ${MAMBA_EXE:+"${MAMBA_EXE%/*}"} \
    ~/{miniforge3,mambaforge,miniconda3,anaconda3,.local}/bin /opt/conda/bin; do
    for tool; do
      [[ -f $folder/$tool && -x $folder/$tool && " ${berth_tools[*]} " != *" $folder/$tool "* ]] || continue
      berth_tools+=("$folder/$tool")
    done
  done
  ((${#berth_tools[@]}))
}

berth_need_tools() {
  berth_find_tools "$@" || berth_fail "there is no conda, mamba or micromamba on $HOSTNAME. Set the" \
    "profile's conda.home or conda.modules, or ask for micromamba with installIfMissing()."
}

berth_install() {
  local file=$berth_prefix/bin/micromamba platform
  mkdir -p -- "$berth_prefix/bin" || exit
  ! berth_find_tools conda mamba micromamba || exit 0
  platform=$(uname -sm)
  case $platform in
    'Linux x86_64') platform=linux-64 ;;
    'Darwin x86_64') platform=osx-64 ;;
    Darwin*) platform=osx-arm64 ;;
    *) platform=linux-${platform#* } ;;
  esac
  : "${berth_source:=$berth_releases/micromamba-$platform}"
  echo "Installing micromamba from $berth_source"
  if [[ $berth_source == /* ]]; then
    cp -- "$berth_source" "$file"
  elif type -P curl >/dev/null; then
    curl -fsSL --connect-timeout 30 -o "$file" -- "$berth_source"
  else
    wget -nv -T 30 -t 2 -O "$file" -- "$berth_source"
  fi && chmod +x "$file" && "$file" --version && exit
  berth_fail "micromamba could not be installed. Set the profile's conda.installer to the URL of" \
    "its binary, or to a copy on the cluster."
}

# The solver takes CUDA builds only where it finds a driver, and login nodes seldom have one.
berth_choose_cuda() {
  local driver='CUDA[A-Z ]* Version *: *([0-9]+\.[0-9]+)'
  if [[ -n ${berth_cuda-} ]]; then
    export CONDA_OVERRIDE_CUDA=${berth_cuda#none}
  elif [[ -n $berth_default_cuda && -z ${CONDA_OVERRIDE_CUDA+set} ]]; then
    export CONDA_OVERRIDE_CUDA=$berth_default_cuda
    [[ ! $(nvidia-smi 2>/dev/null) =~ $driver ]] || CONDA_OVERRIDE_CUDA=${BASH_REMATCH[1]}
  fi
  [[ -z ${CONDA_OVERRIDE_CUDA-} ]] || echo "berth: choosing packages for CUDA $CONDA_OVERRIDE_CUDA." \
    "The profile's conda.cuda sets another version, or none."
}

berth_create() {
  berth_need_tools mamba conda micromamba
  berth_choose_cuda
  # Old versions of `conda env create` take no --yes, and pip must not count ~/.local as installed.
  export CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true PYTHONNOUSERSITE=1 PYTHONUNBUFFERED=1
  set -- "${berth_tools[0]}" env create --prefix "$berth_prefix" --file environment.yml
  [[ -n ${berth_local_installer-} ]] || exec "$@"
  # The pip section has local packages, so it is in a file of its own. It may need conda's compilers.
  "$@" || exit
  berth_activate
  PIP_USER=no PIP_DISABLE_PIP_VERSION_CHECK=1 exec "$berth_prefix/bin/python" -c "$berth_local_installer" \
    "$berth_prefix" "$berth_local_variables" "$berth_local_sources" "$berth_local_importer" -r requirements.txt
}

# The tools print what `conda activate` would do, which works in a shell that `conda init` never saw.
berth_activation() {
  case $1 in
    */conda) "$1" shell.bash activate "$berth_prefix" ;;
    *) "$1" shell activate --shell bash "$berth_prefix" ;;
  esac
}

# conda puts the new environment where the active one is on PATH, which may be behind a module.
berth_move_active_to_front() {
  local active=${CONDA_PREFIX-} path=:$PATH:
  active=${active%/}/bin
  [[ -n ${CONDA_PREFIX-} && $path == *":$active:"* ]] || return 0
  while [[ $path == *":$active:"* ]]; do path=${path%%":$active:"*}:${path#*":$active:"}; done
  PATH=$active${path%:}
}

berth_activate() {
  local berth_tool berth_code
  [[ -n ${berth_existing-} || -d $berth_prefix/conda-meta ]] ||
    berth_fail "$berth_prefix has lost its files. cluster.rebuild(environment) makes it again."
  berth_need_tools conda micromamba mamba
  berth_move_active_to_front
  # Each tool knows only its own environments by name. Errors are shown only if all of them fail.
  for berth_tool in "${berth_tools[@]}"; do
    berth_code=$(berth_activation "$berth_tool" 2>/dev/null) || continue
    eval "$berth_code"
    [[ ! -d ${CONDA_PREFIX-}/conda-meta ]] || return 0
  done
  for berth_tool in "${berth_tools[@]}"; do berth_activation "$berth_tool" >/dev/null; done
  berth_fail "the conda environment $berth_prefix cannot be activated on $HOSTNAME."
}

# These belong to another Python, such as a module's. conda itself does not start with PYTHONHOME.
for berth_name in PYTHONHOME VIRTUAL_ENV; do
  [[ " ${BERTH_VARIABLES-} " == *" $berth_name "* ]] || unset "$berth_name"
done

case $berth_kind:$1 in
  micromamba:build) berth_install ;;
  conda:build) berth_create ;;
  micromamba:enter)
    # Its package cache would otherwise fill the home folder.
    [[ ! -x $berth_prefix/bin/micromamba ]] ||
      export PATH=$PATH:$berth_prefix/bin MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$berth_prefix/root}
    ;;
  conda:enter)
    berth_activate </dev/null >&2
    export PYTHONNOUSERSITE=${PYTHONNOUSERSITE-1}
    ;;
esac
exec -- "${@:3}"
