"""Tells whether anybody is at work in a Jupyter server. An open tab polls for ever, and is not."""
import collections, glob, os, time

# The share of one CPU from which a process computes. A debugger or an idle worker takes less.
COMPUTING = 0.1


def read_all(pattern):
    """Yields the path and the bytes of each matching file that does not vanish first."""
    for path in glob.glob(pattern):
        try:
            with open(path, "rb") as file:
                yield path, file.read()
        except OSError:
            pass


def cpu_seconds_under(ancestor):
    """Returns each descendant's CPU time, with its ended children's. It is empty without /proc."""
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
    """Each look tells of the time since the one before."""

    def __init__(self, server_pid, runtime_folder):
        self.server_pid = server_pid
        self.connection_files = glob.escape(runtime_folder) + "/kernel-*.json"
        self.kernels = {}
        self.stamps = set()
        self.cpu_seconds = {}
        self.looked = time.monotonic()

    def was_used(self, listed):
        """Takes the kernels and the terminals that Jupyter lists."""
        return any([self.by_kernels(), self.by_jupyter(listed), self.by_cpu()])

    def by_kernels(self):
        running = {file: kernel for file, kernel in self.kernels.items() if not kernel.has_ended}
        self.kernels = {
            (path, text): running.get((path, text)) or Kernel(text)
            for path, text in read_all(self.connection_files)
        }
        return any([kernel.was_used() for kernel in self.kernels.values()])

    def by_jupyter(self, listed):
        """Jupyter's word stands for terminals, and for kernels that are not followed."""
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
