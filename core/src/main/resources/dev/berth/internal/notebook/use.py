"""Tells launch.py whether a Jupyter server is in use. An open tab that only polls does not count."""
import collections, glob, os, time

# A process that uses more than this share of one CPU is busy. A debugger or an idle worker uses less.
COMPUTING = 0.1


def read_all(pattern):
    """Yields the path and the bytes of each matching file, and skips those that vanish meanwhile."""
    for path in glob.glob(pattern):
        try:
            with open(path, "rb") as file:
                yield path, file.read()
        except OSError:
            pass


def cpu_seconds_under(ancestor):
    """Returns each descendant's CPU time, that of its ended children included. Needs /proc."""
    children = collections.defaultdict(list)
    for path, stat in read_all("/proc/[0-9]*/stat"):
        fields = stat.rpartition(b")")[2].split()
        if fields:
            seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
            children[int(fields[1])].append((int(path.split("/")[2]), seconds))
    found, parents = {}, [ancestor]
    while parents:
        for pid, seconds in children.pop(parents.pop(), []):
            found[pid] = seconds
            parents.append(pid)
    return found


class UseDetector:
    """Each call of was_used covers the time since the call before."""

    def __init__(self, server_pid, runtime_folder):
        self.server_pid = server_pid
        self.connection_files = glob.escape(runtime_folder) + "/kernel-*.json"
        self.kernels = {}
        self.stamps = set()
        self.cpu_seconds = {}
        self.looked = time.monotonic()

    def was_used(self, listed):
        """`listed` holds the kernels and terminals from Jupyter's API. Every check must run each time."""
        return any([self.by_kernels(), self.by_jupyter(listed), self.by_cpu()])

    def by_kernels(self):
        running = {file: kernel for file, kernel in self.kernels.items() if not kernel.has_ended}
        self.kernels = {
            (path, text): running.get((path, text)) or Kernel(text)
            for path, text in read_all(self.connection_files)
        }
        return any([kernel.was_used() for kernel in self.kernels.values()])

    def by_jupyter(self, listed):
        """Goes by Jupyter's own report for terminals, and for kernels that kernel.py cannot follow."""
        followed = {
            os.path.basename(path) for (path, _), kernel in self.kernels.items() if kernel.is_followed()
        }
        others = [worker for worker in listed if "kernel-%s.json" % worker.get("id") not in followed]
        before, self.stamps = self.stamps, {worker.get("last_activity") for worker in listed}
        return any(
            worker.get("last_activity") not in before or worker.get("execution_state") == "busy"
            for worker in others
        )

    def by_cpu(self):
        """A thread or a child process can compute long after its cell has ended."""
        before, self.cpu_seconds = self.cpu_seconds, cpu_seconds_under(self.server_pid)
        then, self.looked = self.looked, time.monotonic()
        least = COMPUTING * (self.looked - then)
        return any(seconds - before.get(pid, 0) > least for pid, seconds in self.cpu_seconds.items())
