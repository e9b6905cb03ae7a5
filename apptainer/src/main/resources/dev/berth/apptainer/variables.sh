# shellcheck shell=bash
# Decides which variables enter the container. It is sent ahead of apptainer.sh.
# Apptainer passes on each variable that the image does not set, whatever it means inside.

# Variables that name a file or a list of them, and that break programs if it is not there.
berth_path_variables=(
  SSL_CERT_{FILE,DIR} {REQUESTS,CURL,AWS}_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT
  XDG_RUNTIME_DIR SHELL LOCPATH TERMINFO TZDIR PIP_CONFIG_FILE PYTHONSTARTUP
  CUDA_{HOME,PATH,ROOT} JAVA_HOME {CONDA,CONDA_PYTHON,MAMBA}_EXE
  MODULEPATH{,_ROOT} MODULESHOME MODULES_CMD LMOD_{CMD,DIR,PKG,ROOT}
)

# Sets berth_quoted to the value of a variable, as a word for sh.
berth_quote_variable() {
  local berth_quote="'\\''"
  berth_quoted=${!1}
  berth_quoted="'${berth_quoted//\'/"$berth_quote"}'"
}

# Runs in the container: NAME VALUE takes the missing paths out of a variable that came from outside.
# shellcheck disable=SC2016
berth_prune='berth_prune() {
  eval "[ \"\${$1-}\" = \"\$2\" ]" || return 0
  berth_kept= berth_rest=$2:
  while [ -n "$berth_rest" ]; do
    berth_path=${berth_rest%%:*} berth_rest=${berth_rest#*:}
    case $berth_path in /*) [ -e "$berth_path" ] || continue ;; esac
    berth_kept=$berth_kept:$berth_path
  done
  if [ -n "$berth_kept" ]; then export "$1=${berth_kept#:}"; else unset "$1"; fi
}'

# Apptainer parses the values of --env and APPTAINERENV_* a second time, and its command line is
# there for all to read. So the variables travel as sh code on a descriptor.
# Arguments: names to pass on, besides those of the command and the profile.
berth_write_variables() {
  local berth_name berth_quoted
  berth_code=$berth_prune$'\n'
  for berth_name in "${berth_path_variables[@]}"; do
    [[ -n ${!berth_name-} ]] || continue
    berth_quote_variable "$berth_name"
    berth_code+="berth_prune $berth_name $berth_quoted"$'\n'
  done
  for berth_name in ${BERTH_VARIABLES-} "${!BERTH_@}" "$@" PYTHONNOUSERSITE PYTHONUNBUFFERED \
    {OMP,MKL,OPENBLAS,NUMEXPR}_NUM_THREADS; do
    [[ -n ${!berth_name+set} ]] || continue
    berth_quote_variable "$berth_name"
    berth_code+="export $berth_name=$berth_quoted"$'\n'
  done
}

# Drops what describes the software outside. Its files may well be visible, in the home folder.
berth_drop_outside_variables() {
  # Shell code, such as Lmod's module function
  # shellcheck disable=SC2046
  export -nf $(compgen -A function)
  unset BASH_ENV ENV
  # The active Python, conda environment and modules
  unset PYTHONHOME PYTHONPATH VIRTUAL_ENV{,_PROMPT} "${!CONDA_PREFIX@}" "${!CONDA_STACKED_@}" \
    CONDA_{DEFAULT_ENV,SHLVL,PROMPT_MODIFIER} LOADEDMODULES _LMFILES_ "${!_ModuleTable@}" \
    "${!__LMOD_@}" "${!__MODULES_@}"
  # Compilers and libraries, which pip, Triton and torch.compile would use
  unset LD_PRELOAD CC CXX CPP FC LD AR {C,CXX,CPP,LD}FLAGS CPATH {C,CPLUS}_INCLUDE_PATH \
    LIBRARY_PATH PKG_CONFIG_PATH CMAKE_{PREFIX_PATH,ARGS} PERL5LIB
}
