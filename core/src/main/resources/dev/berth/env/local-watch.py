"""Lists the files whose change an install cannot follow. build-sources.sh compares them at each use."""
BUILD_SCRIPT = re.compile(r"\w*(build|setup)\w*\.py")
LEAVES_FOLDER = re.compile(r"""\.\.[/"']|\.parent\.parent""")


def installed_files(packages):
    """Returns each folder of a copy that pip installed, with the files that it put in place."""
    found = {}
    for info in Path(SITE).glob("*.dist-info"):
        url = json.loads(read_bytes(info / "direct_url.json").decode() or "{}").get("url", "")
        folder = os.path.realpath(unquote(url[len("file://"):])) if url.startswith("file://") else ""
        if owner(packages, folder):
            rows = csv.reader(read_bytes(info / "RECORD").decode().splitlines())
            names = [row[0] for row in rows if row and ".dist-info/" not in row[0]]
            found[folder] = [os.path.normpath(os.path.join(SITE, name)) for name in names]
    return found


def describing_files(package, folder):
    """Returns what says how to build a folder and what it needs, such as a requirements file."""
    text = Package(package.variable, package.copy, folder).metadata
    found = [os.path.join(folder, name) for name in METADATA + ["hatch.toml", "hatch_build.py"]]
    for path in package.copy.sources:
        parent, name = os.path.split(path)
        if name.endswith((".txt", ".in")):
            relative = os.path.relpath(path, folder)
            is_named = all(part in text for part in relative.split("/") if part != "..")
            # setup.py may put the name together.
            guessed = "requirements" in text and relative.startswith("requirements")
            is_wanted = is_named or guessed and folder + "/setup.py" in package.copy.sources
            if is_wanted and (is_inside(path, folder) or LEAVES_FOLDER.search(text)):
                found.append(path)
        elif parent == folder and BUILD_SCRIPT.fullmatch(name):
            if name in text or re.search(r"(?m)^\s*(import|from) [\w, ]*\b%s\b" % name[:-3], text):
                found.append(path)
    return found


def copied_sources(copy, files):
    """Returns the sources that were installed as copies, such as setup.py's scripts."""
    by_name = {}
    for path in copy.sources:
        by_name.setdefault(os.path.basename(path), []).append(path)
    return [
        source
        for path in files
        for source in by_name.get(os.path.basename(path), [])
        if source != path and without_interpreter(source) == without_interpreter(path)
    ]


def without_interpreter(path):
    # pip rewrites a script's first line, to three of them where Python's path is long or has a space.
    return re.sub(rb"\A#!.*\n('''exec'.*\n' '''\n)?", b"", read_bytes(path))


def is_compiled(path):
    with open(path, "rb") as file:
        return path.endswith((".so", ".dylib", ".a")) or file.read(4) == b"\x7fELF"


def with_siblings(path):
    """Returns a pattern that also takes in the files of the same kind that are added later."""
    folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
    if path.endswith("/__init__.py"):
        return folder + "/*.*"
    # A job may write files with these endings into its snapshot.
    return path if suffix in ("", ".txt", ".toml", ".in", ".lock") else folder + "/*" + suffix


def watched_files(package, installed, generated, source_name):
    found, copies = set(), []
    for folder, files in installed.items():
        found.update(describing_files(package, folder))
        copied = copied_sources(package.copy, files + generated)
        found.update(with_siblings(path) if path.endswith(".py") else path for path in copied)
        copies += copied
    if copies:
        say("%s is installed as a copy, so an edit of it needs a new build." % package.relative(copies[0]))
    made = [path for path in generated + sum(installed.values(), []) if os.path.isfile(path)]
    modules = [
        path for path in generated
        if path.endswith(".py") and not is_version_file(path) and "/build/lib" not in path[len(package.copy.root):]]
    if modules or any(map(is_compiled, made)):
        say("%s has compiled or generated code, so an edit of its sources, such as C files, needs a new "
            "build. An edit of Python code does not." % package)
        sources = [path for path in package.copy.sources if source_name.fullmatch(os.path.basename(path))]
        recipes = [read_bytes(package.folder + "/" + name) for name in ("CMakeLists.txt", "Cargo.toml", "meson.build")]
        leaves = LEAVES_FOLDER.search(package.metadata + os.fsdecode(b"".join(recipes)))
        found.update(
            with_siblings(path) for path in sources
            if leaves or any(is_inside(path, folder) for folder in installed))
    return sorted(package.relative(path) for path in found if "\n" not in path)


def write_watched(packages, generated, source_name, target):
    installed, lines = installed_files(packages), []
    for package in packages:
        own = {package.folder: []}
        own.update(item for item in installed.items() if owner(packages, item[0]) is package)
        made = [path for path in generated if owner(packages, path) is package]
        lines.append(package.variable)
        lines += ["./" + path for path in watched_files(package, own, made, source_name)]
    Path(target).write_bytes(os.fsencode("\n".join(lines) + "\n\n"))
