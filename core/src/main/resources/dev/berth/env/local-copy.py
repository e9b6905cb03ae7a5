"""The start of the installer of local packages, for Python 3.6 or later. LocalPackages.java joins
local-redirect.py, local-watch.py and local-install.py to it.

A snapshot is read-only and shared, and build backends write into their source. So pip gets a
private copy. Afterwards the copy keeps only what the build made, so that no old code is left to run.
"""
import sys

# python -c imports from the current folder, which holds the recipe's files.
sys.path = [entry for entry in sys.path if entry]

import ast, csv, glob, io, json, os, re, shlex, shutil, subprocess, sysconfig, tokenize
from pathlib import Path
from urllib.parse import unquote

METADATA = ["pyproject.toml", "setup.py", "setup.cfg"]
LEFT_OUT = re.compile(r"\.git|__pycache__|.*\.egg-info")
LARGE = 16 << 20


def say(text):
    print("berth: " + text, flush=True)


def fail(text):
    sys.exit("berth: " + text)


def is_inside(path, folder):
    return (path + "/").startswith(folder + "/")


def read_bytes(path):
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""


def files_under(folder):
    return [os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names]


class Copy:
    """A private copy of a whole snapshot, since a package may name files above its own folder."""

    def __init__(self, snapshot, root):
        self.snapshot = os.path.realpath(snapshot)
        self.root = root
        self.folders = set()
        # The modification time of each file, which tells later whether the build wrote it.
        self.sources = {}
        self.add_folder(self.snapshot, root, [])

    def add_folder(self, source, target, above):
        # A link that leaves the snapshot leads to data or results, which a backend would search.
        if source in above or not is_inside(source, self.snapshot):
            return
        os.makedirs(target)
        self.folders.add(target)
        for name in os.listdir(source):
            entry, copy = os.path.realpath(os.path.join(source, name)), os.path.join(target, name)
            if LEFT_OUT.fullmatch(name) or os.path.exists(entry + "/pyvenv.cfg"):
                continue
            if os.path.isdir(entry):
                self.add_folder(entry, copy, above + [source])
            elif os.path.isfile(entry):
                self.add_file(entry, copy)

    def add_file(self, source, target):
        try:
            status = os.stat(source)
            if status.st_size > LARGE:
                os.symlink(source, target)
            else:
                shutil.copyfile(source, target)
                os.chmod(target, status.st_mode & 0o777 | 0o600)
                # Older than anything that the build writes, even where times are whole seconds.
                os.utime(target, (status.st_atime, os.stat(target).st_mtime - 10))
        except FileNotFoundError:
            # A job that runs in the snapshot has just removed a file of its own.
            if os.path.exists(source):
                raise
            return
        self.sources[target] = os.lstat(target).st_mtime

    def generated(self):
        """Returns the files that the build wrote. A module that it only changed is still a source."""
        return [
            path
            for path in files_under(self.root)
            if "/__pycache__/" not in path and self.sources.get(path) != os.lstat(path).st_mtime
            if not (path in self.sources and path.endswith(".py") and not is_version_file(path))
        ]

    def keep_only(self, kept):
        kept = set(kept)
        for parent, _, names in os.walk(self.root, topdown=False):
            for path in (os.path.join(parent, name) for name in names):
                if path not in kept:
                    os.remove(path)
            if not os.listdir(parent):
                os.rmdir(parent)


def is_version_file(path):
    return "version" in os.path.basename(path).lower()


class Package:
    """A local folder, in a copy. Its variable names the same folder in a command's snapshot."""

    def __init__(self, variable, copy, folder):
        self.variable = variable
        self.copy = copy
        self.folder = folder
        self.metadata = "\n".join(
            read_bytes(os.path.join(folder, name)).decode("utf-8-sig", "replace") for name in METADATA
        )

    def has(self, name):
        return os.path.exists(os.path.join(self.folder, name))

    def relative(self, path):
        return os.path.relpath(path, self.folder)

    def __str__(self):
        return os.path.normpath(os.environ[self.variable])


def copy_packages(variables, home):
    copies, packages = {}, []
    for variable in variables:
        snapshot, _, inside = os.environ[variable].partition("/./")
        if snapshot not in copies:
            copies[snapshot] = Copy(snapshot, "%s/copy-%d" % (home, len(copies) + 1))
        copy = copies[snapshot]
        folder = os.path.normpath(os.path.join(copy.root, inside))
        if not os.path.isdir(folder):
            fail("the package %s is behind a link of the project. Name it by its absolute path on "
                 "the cluster." % inside)
        packages.append(Package(variable, copy, folder))
    return packages


def owner(packages, path):
    """Returns the innermost package that holds a path, or else one in the same copy, or None."""
    near = [package for package in packages if is_inside(path, package.copy.root)]
    return max(near, key=lambda one: is_inside(path, one.folder) * len(one.folder), default=None)
