# shellcheck shell=sh
# shellcheck disable=SC2154 # Venv.java sets the variables.
berth_prefix=${berth_existing:-$2}
unset PYTHONHOME

berth_fail() {
  echo "berth: $*" >&2
  exit 1
}

berth_create_venv() {
  if [ -n "$berth_create" ]; then
    eval "set -- $berth_create"
  elif ! command -v "$berth_python" >/dev/null; then
    berth_fail "there is no $berth_python to make a venv with. Put a Python around the venv, as in" \
      'Modules.load("python").then(venv), or name one with venv.python(...).'
  elif "$berth_python" -c 'import ensurepip' 2>/dev/null; then
    set -- "$berth_python" -m venv
  elif "$berth_python" -c 'import virtualenv' 2>/dev/null; then
    set -- "$berth_python" -m virtualenv
  elif "$berth_python" -c 'import pip' 2>/dev/null; then
    # Debian's Python, which many images have, keeps ensurepip in a package of its own.
    set -- "$berth_python" -m venv --without-pip
    berth_pip=$("$berth_python" -c 'import pip; print(pip.__path__[0])')
  else
    set -- "$berth_python" -m venv
  fi
  "$@" ${berth_system:+"$berth_system"} "$berth_prefix" || exit
  # A pip that runs under the venv's Python installs into the venv.
  [ -z "$berth_pip" ] || ln -s "$berth_pip" "$berth_prefix"/lib/python*/site-packages/ || exit
}

# A venv that an older Berth built is joined at its next use.
berth_join_outer() {
  [ -n "${berth_system-}" ] || return 0
  [ -d "$berth_prefix/outer-bin" ] || "$berth_python" -I -c "$berth_joiner" "$berth_prefix" </dev/null >&2
}

berth_activate() {
  VIRTUAL_ENV=$berth_prefix PATH=$berth_prefix/bin:${berth_system:+$berth_prefix/outer-bin:}$PATH
  export VIRTUAL_ENV PATH PYTHONNOUSERSITE="${PYTHONNOUSERSITE-1}"
}

if [ "$1" = build ]; then
  berth_pip=
  berth_create_venv
  berth_join_outer || exit
  berth_activate
  eval "set -- $berth_packages"
  [ ! -f requirements.txt ] || set -- "$@" -r requirements.txt
  export PIP_USER=no PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1
  [ $# != 0 ] || [ -n "${berth_local_installer-}" ] || exit 0
  eval "set -- $berth_options \"\$@\""
  [ -z "${berth_local_installer-}" ] || exec python -c "$berth_local_installer" \
    "$berth_prefix" "$berth_local_variables" "$berth_local_sources" "$berth_local_importer" "$@"
  exec python -m pip install "$@"
fi

shift 2
if [ -z "${berth_existing-}" ]; then
  if [ ! -x "$berth_prefix/bin/python" ] || [ ! -f "$berth_prefix/pyvenv.cfg" ]; then
    berth_fail "the venv $berth_prefix has lost its Python or its files, as when scratch is purged." \
      "cluster.rebuild(environment) makes it again."
  fi
  berth_join_outer
elif [ ! -f "$berth_prefix/bin/activate" ]; then
  berth_fail "$berth_prefix is not a venv: it has no bin/activate."
elif [ ! -x "$berth_prefix/bin/python" ]; then
  berth_fail "the Python that made the venv $berth_prefix is not here. Load the module, or enter" \
    "the container, that it came from."
else
  # People add their own variables to this file.
  # shellcheck source=/dev/null
  . "$berth_prefix/bin/activate" </dev/null >&2
fi
berth_activate
exec "$@"
