# shellcheck shell=bash
# Runs the environment's Python with these arguments. JupyterLaunch.java starts launch.py through it.
for python in python3 python; do
  command -v "$python" >/dev/null && exec "$python" "$@"
done
echo 'There is no Python on PATH. Name an environment that has one, with JupyterSpec.in(...).' >&2
exit 127
