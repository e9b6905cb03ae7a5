"""Runs pip with the local packages as editable installs. It runs in the environment's Python.

Arguments: the environment's folder, the variables that name the packages' folders, a pattern for
the names of source files, the text of local-import.py, and then the arguments of pip install.
Each line of local/packages has a package's number, its extras, and its marker and options.
"""
import importlib, importlib.util, pip
from pip._vendor.packaging.markers import Marker
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.specifiers import SpecifierSet


def read_toml(package):
    text = read_bytes(package.folder + "/pyproject.toml").decode("utf-8-sig")
    for name in "tomllib", "pip._vendor.tomli", "pip._vendor.toml", "pip._vendor.pytoml":
        if importlib.util.find_spec(name):
            try:
                return importlib.import_module(name).loads(text)
            except Exception as error:
                fail("%s/pyproject.toml is not valid TOML: %s" % (package, error))
    fail("this Python and its pip cannot read TOML. Use Python 3.11 or later.")


def plain_name(name):
    return re.sub(r"[-_.]+", "_", name).lower()


class Wish:
    """A package, with all that the requirements ask of it."""

    def __init__(self, package):
        self.package, self.extras, self.options = package, set(), []
        toml = read_toml(package)
        self.project, self.tool = toml.get("project", {}), toml.get("tool", {})
        self.system = toml.get("build-system", {})
        self.name = plain_name(self.project.get("name", ""))
        self.has_setup = package.has("setup.py") or re.search(r"(?m)^\[(metadata|options)\]", package.metadata)
        self.is_package = self.looks_like_package()

    def looks_like_package(self):
        wanted = self.tool.get("uv", {}).get("package", self.tool.get("poetry", {}).get("package-mode"))
        if wanted is not None or self.system or self.has_setup:
            return wanted is not False
        # pip would hand any such project to setuptools, while uv takes it for an application.
        keys = {"scripts", "gui-scripts", "entry-points", "dynamic"} & set(self.project)
        has_code = self.package.has("src") or self.package.has(self.name)
        return bool(self.project and (keys or has_code or "setuptools" in self.tool))

    def lines(self):
        if not self.is_package:
            return self.dependencies()
        # meson-python's editable install compiles in its source at each import.
        editable = "" if self.system.get("build-backend") == "mesonpy" else "-e "
        extras = "[%s]" % ",".join(sorted(self.extras)) if self.extras else ""
        return [" ".join([editable + Path(self.package.folder).as_uri() + extras] + self.options)]

    def check_without_backend(self):
        poetry = set(self.tool.get("poetry", {}).get("dependencies", {})) - {"python"}
        if "dependencies" not in self.project and (poetry or "dependencies" in self.project.get("dynamic", [])):
            fail("%s is no package, and its pyproject.toml has dependencies that pip cannot read. List "
                 "them under [project], or in a requirements file." % self.package)
        python = "%d.%d.%d" % sys.version_info[:3]
        if python not in SpecifierSet(self.project.get("requires-python", "")):
            fail("%s requires Python %s, and this is %s. Load another one around the environment, or name "
                 "it with venv.python(...)." % (self.package, self.project["requires-python"], python))

    def dependencies(self):
        self.check_without_backend()
        say("%s is no package that pip can build, so its dependencies are installed, and its folder "
            "goes on Python's path." % self.package)
        return self.listed()

    def listed(self):
        """Returns the dependencies under [project], with those of the extras. An extra may name others."""
        optional = {plain_name(key): value for key, value in self.project.get("optional-dependencies", {}).items()}
        found, waiting = [], list(self.project.get("dependencies", []))
        waiting += ["%s[%s]" % (self.name, extra) for extra in self.extras if self.name]
        while waiting:
            line = waiting.pop(0)
            if name_in(line) != self.name:
                found.append(line)
            elif not Requirement(line).marker or Requirement(line).marker.evaluate():
                for extra in Requirement(line).extras:
                    waiting += optional.pop(plain_name(extra), [])
        return found


def name_in(requirement):
    return plain_name(re.match(r"\s*([\w.-]*)", requirement).group(1))


def read_wishes(packages):
    wishes = {}
    for line in Path("local/packages").read_text(encoding="utf-8").splitlines():
        number, extras, rest = line.split("\t", 2)
        marker, options = re.fullmatch(r"(?:;(.*?))?((?:(?:^|\s)-.*)?)", rest).groups()
        if not marker or Marker(marker.strip()).evaluate():
            wish = wishes[number] = wishes.get(number) or Wish(packages[int(number) - 1])
            wish.extras.update(filter(None, extras.split(",")))
            wish.options.append(options.strip())
    return list(wishes.values())


def check_uv_sources(wish, wishes):
    """pip reads no [tool.uv.sources], and would take whatever has the same name in the index."""
    needed = set(map(name_in, wish.listed())) - {other.name for other in wishes}
    for name, source in wish.tool.get("uv", {}).get("sources", {}).items():
        keys = dict(item for one in (source if isinstance(source, list) else [source]) for item in one.items())
        # A folder with only a setup.py has no name that can be read, so it is known by its path.
        folder = "path" in keys and os.path.normpath(os.path.join(wish.package.folder, keys["path"]))
        if plain_name(name) not in needed or folder in [other.package.folder for other in wishes]:
            continue
        if "path" in keys or "workspace" in keys:
            fail("%s takes %s from a local folder by [tool.uv.sources], which pip does not read. Use a "
                 "requirements file that lists both folders, each after -e." % (wish.package, name))
        else:
            say("pip does not read [tool.uv.sources], so %s comes from pip's own index." % name)


def pretend_version(wish):
    """A snapshot has no .git. Tools that take the version from git read PKG-INFO then, as in an sdist."""
    package = wish.package
    asks_git = re.search(r"setuptools[-_]scm|use_scm_version|hatch-vcs|flit[-_]scm|versioningit", package.metadata)
    if asks_git and not package.has("PKG-INFO") and not re.search("fallback.version", package.metadata):
        say("%s takes its version from git, which a snapshot lacks, so it is 0.0.0." % package)
        text = "Metadata-Version: 2.1\nName: %s\nVersion: 0.0.0\n" % wish.project.get("name", "unknown")
        Path(package.folder, "PKG-INFO").write_text(text)


def run_pip(arguments):
    """Shows pip's output, and returns it if pip fails."""
    command = [sys.executable, "-m", "pip", "install"] + arguments
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        lines = []
        for line in process.stdout:
            sys.stdout.buffer.write(line)
            sys.stdout.flush()
            lines.append(line)
    return (b"".join(lines).decode(errors="replace") or "failed") if process.returncode else None


def has_backend(wish):
    backend = re.match(r"\w*", wish.system.get("build-backend", "setuptools")).group()
    if not wish.is_package or "backend-path" in wish.system:
        return True
    if backend == "setuptools" and wish.project and importlib.util.find_spec(backend):
        # An older one ignores [project], and installs an empty package with no dependencies.
        return int(importlib.import_module(backend).__version__.partition(".")[0]) >= 64
    return importlib.util.find_spec(backend)


def install(wishes, arguments, listing):
    # The folders come first, or pip looks in the index for one that another line asks for by name.
    lines = [line for wish in sorted(wishes, key=lambda wish: not wish.is_package) for line in wish.lines()]
    Path(listing).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    failure = run_pip(["-r", listing] + arguments)
    if not failure:
        return
    guessed = [wish for wish in wishes if wish.is_package and not wish.system and not wish.has_setup]
    lacks_backend = re.search(r"Installing build dependencies.*error", failure)
    if "Multiple top-level" in failure and any(not wish.package.has("src") for wish in guessed):
        for wish in guessed:
            wish.is_package = wish.package.has("src")
        install(wishes, arguments, listing)
    elif lacks_backend and "--no-build-isolation" not in arguments and all(map(has_backend, wishes)):
        say("pip cannot get a build backend, so it tries the one that the environment has.")
        install(wishes, arguments + ["--no-build-isolation"], listing)
    elif lacks_backend:
        fail("pip cannot get what [build-system] requires, which is setuptools by default. With no index "
             "in reach, put those wheels in a folder that --find-links names.")
    else:
        sys.exit(1)


def main(prefix, variables, source_name, importer, *arguments):
    home = os.path.realpath(prefix) + "/berth-local"
    packages = copy_packages(variables.split(), home)
    wishes = read_wishes(packages)
    if not os.path.exists("requirements.txt") and not wishes[0].is_package and not wishes[0].project:
        wishes[0].check_without_backend()
        fail("%s describes no package and no dependencies. Add a [project] table to pyproject.toml, or "
             "give Venv.fromFile a requirements file." % packages[0])
    for wish in wishes:
        check_uv_sources(wish, wishes)
        pretend_version(wish)
    # The work directory may lie in a repository, such as one of a home folder's settings.
    os.environ["GIT_CEILING_DIRECTORIES"] = home
    if tuple(map(int, re.findall(r"\d+", pip.__version__)[:2])) < (21, 3):
        say("pip %s makes no editable install from pyproject.toml, so it is upgraded." % pip.__version__)
        run_pip([word for word in arguments if word not in ("-r", "requirements.txt")] + ["pip>=21.3"])
    install(wishes, list(arguments), home + "/requirements.txt")

    copies = {package.copy for package in packages}
    generated = [path for copy in copies for path in copy.generated()]
    plain = [wish.package.folder + inside for wish in wishes if not wish.is_package for inside in ("", "/src")]
    write_watched(packages, generated, re.compile(source_name), home + "/watched")
    redirect(packages, plain, generated, importer)
    for copy in copies:
        copy.keep_only(generated)


main(*sys.argv[1:])
