"""Berth's link from this environment to the snapshots of its local packages.

The environment is shared, and each command has variables that name its own snapshots. The editable
installs call this in place of naming their source. `built` is always a path in the private copy
that they were built from, which holds only what the build made.
"""
import os
import sys
from importlib.machinery import PathFinder

HERE = os.path.dirname(os.path.abspath(__file__))
added = []


def in_snapshot(variable, relative):
    folder = os.environ.get(variable)
    return folder and os.path.normpath(os.path.join(folder, relative))


def place(variable, relative, built):
    path = in_snapshot(variable, relative)
    return path if path and (os.path.exists(path) or os.path.exists(path + ".py")) else built


def add_path(variable, relative, built):
    """Adds a folder ahead of an outer Python's packages, which may hold another version of it."""
    for path in in_snapshot(variable, relative), built:
        if path and path not in added and os.path.isdir(path):
            before = [index for index, entry in enumerate(sys.path) if entry == HERE or entry in added]
            sys.path.insert(max(before, default=len(sys.path)) + 1, path)
            added.append(path)


def add_finder(finder):
    """Adds an import hook ahead of the search of sys.path, for the same reason."""
    is_known = PathFinder in sys.meta_path
    sys.meta_path.insert(sys.meta_path.index(PathFinder) if is_known else len(sys.meta_path), finder)


class BuiltModules:
    """Finds compiled extensions and generated modules, which no snapshot has."""

    def __init__(self, table):
        self.table = table

    def find_spec(self, name, path=None, target=None):
        last = name.rpartition(".")[2]
        for variable, relative, built in self.table.get(last, ()):
            folder = in_snapshot(variable, relative)
            if folder and os.path.realpath(folder) in map(os.path.realpath, path or sys.path):
                # The snapshot's own source wins, but not an extension that another machine compiled.
                own = os.path.join(folder, last)
                if not os.path.exists(own + ".py") and not os.path.exists(own + "/__init__.py"):
                    return PathFinder.find_spec(name, [built])
        return None


def start(variables, table):
    missing = [name for name in variables if not os.environ.get(name)]
    if missing and sys.stderr:
        sys.stderr.write(
            "berth: %s is not set, so this Python cannot import the environment's local packages. "
            "Pass on the variables that the command was started with.\n" % missing[0])
    if table:
        sys.meta_path.insert(0, BuiltModules(table))
