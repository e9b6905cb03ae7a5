"""Joins the venv in the argument to the Python that runs this (3.6 or later), which made it.

--system-site-packages does only half of that. It skips an outer Python that is itself a venv, and
the outer scripts, such as torchrun, still name the outer Python in their first line.
Several jobs may run this at once, so each result appears by a rename.
"""
import glob
import os
import re
import shlex
import shutil
import sys
import sysconfig
import tempfile

# These look for their own files under sys.prefix, which must stay the outer one.
LEFT_ALONE = re.compile(r"conda|mamba|jupyter")

# Both sh and Python can run this, since people also write `python $(which torchrun)`.
LAUNCHER = """#!/bin/sh
"exec" "${0%%/*/*}/bin/python" "$0" "$@"
import os, sys
os.execv(sys.executable, [sys.executable] + %a + sys.argv[1:])
"""


def venv_of(python):
    root = os.path.dirname(os.path.dirname(python))
    return os.path.realpath(root) if os.path.isfile(root + "/pyvenv.cfg") else None


def interpreter(script):
    """Returns the words that start a script."""
    with open(script, "rb") as file:
        first, second = (os.fsdecode(file.readline(4096)) for _ in range(2))
    # pip and conda start Python from sh where the path is long or has a space.
    if first == "#!/bin/sh\n" and second.startswith("'''exec' "):
        return shlex.split(second, comments=True)[1:-2]
    # The outer Python may be a venv that was joined in the same way.
    if second == LAUNCHER.splitlines(True)[1] % ():
        return [os.path.dirname(os.path.dirname(script)) + "/bin/python"]
    return first[2:].split() if first.startswith("#!") else []


def outer_command(script):
    """Returns the options and the script, if this Python or its base runs it."""
    try:
        python, *options = interpreter(script)
        if os.path.samefile(python, sys.executable):
            if venv_of(python) in (None, venv_of(sys.executable)):
                return options + [script]
    except (OSError, ValueError):
        pass
    return None


def programs():
    """Returns the program that PATH gives for each name."""
    found = {}
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for path in glob.glob(glob.escape(folder) + "/*"):
            if os.path.isfile(path) and os.access(path, os.X_OK):
                found.setdefault(os.path.basename(path), path)
    return found


def join_packages(venv, stage):
    folders = sorted({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
    for packages in glob.glob(glob.escape(venv) + "/lib/*/site-packages"):
        with open(stage + "/pth", "w") as file:
            file.writelines("import site; site.addsitedir(%a)\n" % folder for folder in folders)
        os.replace(file.name, packages + "/berth-outer.pth")


def join_scripts(venv, stage):
    os.mkdir(stage + "/bin")
    for name, path in programs().items():
        command = None if LEFT_ALONE.match(name) else outer_command(path)
        if command:
            with open(stage + "/bin/" + name, "w") as file:
                file.write(LAUNCHER % (command,))
            os.chmod(file.name, 0o755)
    try:
        os.rename(stage + "/bin", venv + "/outer-bin")
    except OSError:
        if not os.path.isdir(venv + "/outer-bin"):
            raise


def main(venv):
    stage = tempfile.mkdtemp(dir=venv)
    try:
        if venv_of(sys.executable):
            join_packages(venv, stage)
        join_scripts(venv, stage)
    finally:
        shutil.rmtree(stage)


main(sys.argv[1])
