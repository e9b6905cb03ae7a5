"""Makes editable installs look in the command's snapshot, in place of the private copy.

Backends name their source in two ways: by a path in a .pth file, or by strings in a module that
adds an import hook. Each such path becomes a call of _berth_local, which is local-import.py.
"""
SITE = sysconfig.get_path("purelib")
MODULE = re.compile(r"(\w+)(\.py|(\.[\w-]+)?\.so)")
CALL = "__import__('%s')."


def placed(packages, path):
    """Returns the arguments that find a path of a copy in a snapshot, or None for another path."""
    whole = os.path.realpath(path) if os.path.isabs(path) and "\0" not in path else ""
    package = owner(packages, whole)
    if package and "/__editable__." in whole:
        fail("%s is installed in setuptools' strict editable mode, which links to each file of one "
             "snapshot. Leave out editable_mode=strict." % package)
    return package and (package.variable, package.relative(whole), whole)


def redirect_code(packages, code, importer):
    lines = io.StringIO(code).readlines()
    tokens = list(tokenize.generate_tokens(io.StringIO(code).readline))
    for token in reversed(tokens):
        if token.type == tokenize.STRING and token.start[0] == token.end[0] and token.string[0] in "'\"":
            arguments = placed(packages, ast.literal_eval(token.string))
            if arguments:
                (row, start), end = token.start, token.end[1]
                call = CALL % importer + "place%a" % (arguments,)
                lines[row - 1] = lines[row - 1][:start] + call + lines[row - 1][end:]
    moved = "".join(lines)
    return moved if moved == code else moved.replace("sys.meta_path.append(", CALL % importer + "add_finder(")


def redirect_paths(packages, text, importer):
    lines = []
    for line in text.splitlines(True):
        arguments = placed(packages, line.rstrip())
        if arguments:
            line = path_line(importer, arguments)
        elif line.startswith("import ") and "berth-local" in line:
            line = redirect_code(packages, line, importer)
        lines.append(line)
    return "".join(lines)


def path_line(importer, arguments):
    return "import %s; %s.add_path%a\n" % (importer, importer, arguments)


def redirect_file(packages, path, importer):
    old = read_bytes(path) if os.path.isfile(path) and os.path.getsize(path) < LARGE else b""
    is_python = path.endswith(".py") or b"python" in old.partition(b"\n")[0] and old[:2] == b"#!"
    if b"berth-local" in old and (is_python or path.endswith(".pth")):
        text = os.fsdecode(old)
        new = (redirect_code if is_python else redirect_paths)(packages, text, importer)
        mode = os.stat(path).st_mode
        # conda's files are hard links into its cache.
        os.remove(path)
        Path(path).write_bytes(os.fsencode(new))
        os.chmod(path, mode)
        for cached in Path(path).parent.glob("__pycache__/" + glob.escape(Path(path).stem) + ".*"):
            cached.unlink()


def generated_modules(packages, generated):
    """Returns, by a module's last name, the source folders in which a build made such a module."""
    table = {}
    for path in generated:
        module, package = MODULE.fullmatch(os.path.basename(path)), owner(packages, path)
        if module:
            parent, name = os.path.dirname(path), module.group(1)
            while parent not in package.copy.folders:
                parent, name = os.path.split(parent)
            if name != "build":
                table.setdefault(name, set()).add((package.variable, package.relative(parent), parent))
    return {name: sorted(places) for name, places in table.items()}


def redirect(packages, plain_folders, generated, importer_text):
    # An outer layer's local packages have a module of their own.
    importer = "_berth_local_" + packages[0].variable.rpartition("_")[2]
    folders = {SITE, sysconfig.get_path("platlib"), sysconfig.get_path("scripts")}
    for folder in filter(os.path.isdir, set(map(os.path.realpath, folders))):
        for name in os.listdir(folder):
            redirect_file(packages, os.path.join(folder, name), importer)
    start = ([package.variable for package in packages], generated_modules(packages, generated))
    Path(SITE, importer + ".py").write_text(importer_text + "\n\nstart%a\n" % (start,))
    lines = [path_line(importer, placed(packages, folder)) for folder in plain_folders]
    Path(SITE, importer + ".pth").write_text("import %s\n" % importer + "".join(lines))
