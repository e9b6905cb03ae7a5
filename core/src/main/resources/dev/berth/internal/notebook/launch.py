"""Runs Jupyter on a free port. JupyterLaunch.java starts it in the environment's Python (3.6 or later).

Arguments: the allocation's folder, the port range or "", the seconds between checks for use, "own"
if the kernel must be this Python, "here" if Jupyter must show the current folder, and then Jupyter's
own arguments. A container may see none of Berth's files, so this reports on standard output alone:
"berth-ready PORT BASE_URL" once, and then a dot whenever the server was used, which the holder sees.
"""
import glob, http.client, importlib.util, json, os, random, re, shutil, signal, socket
import subprocess, sys, tempfile, threading, time

TOKEN = os.environ["JUPYTER_TOKEN"]
START_SECONDS = 300
PORT_TRIES = 5
SERVERS = [("jupyterlab", "lab"), ("notebook", "notebook"), ("jupyter_server", "server")]
# This overrides the user's own Jupyter config, which may set a token or a certificate.
SETTINGS = """import os
c.IdentityProvider.token = c.PasswordIdentityProvider.token = os.environ["JUPYTER_TOKEN"]
c.ServerApp.certfile = c.ServerApp.keyfile = ""
"""
RUN_MODULE = (
    "import sys; sys.path = [entry for entry in sys.path if entry]; import runpy; "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
)


def server_command():
    for module, _ in SERVERS:
        if importlib.util.find_spec(module):
            return [sys.executable, "-c", RUN_MODULE, module]
    for _, name in SERVERS:
        if shutil.which("jupyter-" + name):
            return ["jupyter-" + name]
    sys.exit(
        "Jupyter is neither installed for %s nor on PATH. Add jupyterlab to the environment, as in "
        'JupyterSpec.defaults().in(Venv.of("jupyterlab")).' % sys.executable
    )


def folder_options(arguments):
    """Roots Jupyter in this folder. Only options override every config file, and each class has its own."""
    here = os.getcwd()
    contents = ["FileContentsManager", "AsyncFileContentsManager", "LargeFileManager", "AsyncLargeFileManager"]
    owners = contents + ["MappingKernelManager", "AsyncMappingKernelManager"]
    options = ["--notebook-dir=" + here] + ["--%s.root_dir=%s" % (name, here) for name in owners]
    # Jupyter refuses an option that is given twice, and a start folder outside its root.
    if any(re.match(r"--\S*(root|notebook)[-_]dir\b", word) for word in arguments):
        return []
    if any(re.match(r"--\S*preferred[-_]dir\b", word) for word in arguments):
        return options
    options += ["--%s.preferred_dir=%s" % (name, here) for name in ["ServerApp"] + contents]
    return options


def write(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def prepare(folder, own_kernel):
    """Makes this Python the "python3" kernel, through a temporary folder and not the user's Jupyter folders."""
    package = importlib.util.find_spec("ipykernel")
    if package:
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        kernel = {"argv": argv, "display_name": "Python 3", "language": "python"}
        kernel["metadata"] = {"debugger": True}
        write(folder + "/kernels/python3/kernel.json", json.dumps(kernel))
        for place in package.submodule_search_locations:
            for logo in glob.glob(glob.escape(place) + "/resources/logo-*"):
                shutil.copy(logo, folder + "/kernels/python3")
    elif own_kernel:
        sys.exit("%s has no kernel. Add ipykernel to the environment." % sys.executable)
    write(folder + "/jupyter_server_config.py", SETTINGS)
    for name in "JUPYTER_PATH", "JUPYTER_CONFIG_PATH":
        os.environ[name] = os.pathsep.join(filter(None, [folder, os.environ.get(name)]))
    os.environ["JUPYTER_RUNTIME_DIR"] = folder + "/runtime"


def probe_port(port):
    """Returns the port if it is free, or any free one for 0."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return None
        return probe.getsockname()[1]


def free_port(allowed):
    first, _, last = (allowed or "0").partition("-")
    ports = list(range(int(first), int(last or first) + 1))
    random.shuffle(ports)
    return next(filter(None, map(probe_port, ports)), None) or sys.exit(
        'No port in %s is free. Close a notebook, or widen the profile\'s "jupyter.ports".' % allowed
    )


def api_get(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", path + "?no_track_activity=1", None, {"Authorization": "token " + TOKEN})
        reply = connection.getresponse()
        return json.loads(reply.read().decode()) if reply.status == 200 else None
    except (OSError, ValueError, http.client.HTTPException):
        return None
    finally:
        connection.close()


def copy_log(server):
    for line in server.stdout:
        sys.stderr.buffer.write(line.replace(TOKEN.encode(), b"[secret]"))
        sys.stderr.flush()


def ends_within(server, seconds):
    try:
        server.wait(seconds)
        return True
    except subprocess.TimeoutExpired:
        return False


def await_server(server, port, folder):
    """Returns the server's base URL once it answers, or None if it ends first."""
    deadline = time.monotonic() + START_SECONDS
    while not ends_within(server, 0.1):
        if time.monotonic() > deadline:
            sys.exit("Jupyter did not answer within %d seconds." % START_SECONDS)
        for path in glob.glob(glob.escape(folder) + "/runtime/*server-*.json"):
            try:
                with open(path) as file:
                    info = json.load(file)
            except (OSError, ValueError):
                continue
            if info["token"] != TOKEN:
                sys.exit("Your Jupyter settings name a token of their own. Remove that line.")
            if info["port"] == port and api_get(port, info["base_url"] + "api/status"):
                return info["base_url"]
    return None


def watch(server, port, base, folder, seconds):
    paths = [base + "api/kernels", base + "api/terminals"]
    paths = paths[:1] if api_get(port, paths[1]) is None else paths
    detector = UseDetector(server.pid, folder + "/runtime")
    while not ends_within(server, seconds):
        if detector.was_used([worker for path in paths for worker in api_get(port, path) or []]):
            print(".", end="", flush=True)


def serve(command, port, folder, seconds):
    """Returns the exit code, or None if another server took the port first."""
    options = ["--no-browser", "--ip=127.0.0.1", "--port=%d" % port, "--port-retries=0"]
    options += ["--allow-root"] if os.getuid() == 0 else []
    pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    server = subprocess.Popen(command + options, **pipes)
    log = threading.Thread(target=copy_log, args=[server], daemon=True)
    log.start()
    try:
        base = await_server(server, port, folder)
        if base is None:
            return (server.returncode or 1) if probe_port(port) else None
        print("\nberth-ready %d %s" % (port, base), flush=True)
        watch(server, port, base, folder, seconds)
        return server.returncode
    finally:
        if not ends_within(server, 2):
            server.terminate()
            ends_within(server, 2)
        log.join(1)


def leave(*_):
    # A container runtime sends TERM a second time, which must not interrupt the clean-up.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(0)


def main(spool, allowed, seconds, kernel, root, *arguments):
    command = server_command() + list(arguments)
    command += folder_options(arguments) if root == "here" else []
    signal.signal(signal.SIGTERM, leave)
    # Prefer the allocation's folder, which is removed even if this process is killed.
    parent = spool if os.access(spool, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="berth-jupyter.", dir=parent) as folder:
        prepare(folder, kernel == "own")
        for _ in range(PORT_TRIES):
            code = serve(command, free_port(allowed), folder, float(seconds))
            if code is not None:
                sys.exit(code if code >= 0 else 128 - code)
        sys.exit("Other servers took each port first. Try again.")


main(*sys.argv[1:])
