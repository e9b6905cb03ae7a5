"""Makes, in the current folder, the software that the tests install, since no index is in reach.

wheels/     a wheel, greeter, with a command of that name
channel/    a conda channel: the same command, with a script that runs on activation, and the
            version file of pytorch, in a build for CPUs and one for CUDA
modules/    Lmod modules
tiny/       a container's files: sh, bash, cat and sleep
tiny.sif    the same as one file
registry/   the same in a running Docker registry, named tiny:1

The tests of the examples use these functions too.
"""
import gzip
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

HERE = Path.cwd()


def write(path, content):
    path = HERE / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def wheel(package, files, commands=""):
    info = package + "-1.0.dist-info/"
    files |= {
        info + "METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n",
        info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        info + "entry_points.txt": f"[console_scripts]\n{commands}\n",
    }
    files[info + "RECORD"] = "".join(name + ",,\n" for name in [*files, info + "RECORD"])
    with zipfile.ZipFile(write(f"wheels/{package}-1.0-py3-none-any.whl", ""), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)


def conda_package(package, files, build_number=0, depends=()):
    index = dict(
        name=package, version="1.0", build=str(build_number), build_number=build_number,
        depends=depends, subdir="noarch", noarch="generic")
    files |= {"info/files": "\n".join(files) + "\n", "info/index.json": json.dumps(index)}
    path = write(f"channel/noarch/{package}-1.0-{build_number}.tar.bz2", "")
    with tarfile.open(path, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    content = path.read_bytes()
    return {path.name: index | dict(size=len(content), sha256=hashlib.sha256(content).hexdigest())}


def channel():
    def torch(cuda):
        version = f"cuda: Optional[str] = {cuda!r}\nhip: Optional[str] = None\n"
        return {"bin/python": "", "lib/python3.12/site-packages/torch/version.py": version}

    packages = conda_package("greeter", {
        "bin/greeter": '#!/bin/sh\necho "hello from the channel, $GREETER"\n',
        "etc/conda/activate.d/greeter.sh": "export GREETER=activated$NEVER_SET\n",
    })
    # As on conda-forge, the CUDA build is preferred where there is a driver for it.
    packages |= conda_package("pytorch", torch(None))
    packages |= conda_package("pytorch", torch("12.9"), build_number=200, depends=["__cuda >=12"])
    write("channel/noarch/repodata.json", json.dumps({"packages": packages}))


def modules():
    write("modules/tool/1.0.lua", 'setenv("TOOL", "1.0")\n')
    write("modules/tool/2.0.lua", 'setenv("TOOL", "2.0")\n')


def container():
    root = HERE / "tiny"
    for folder in "usr/bin usr/lib usr/lib64 etc tmp var/tmp proc sys dev home".split():
        (root / folder).mkdir(parents=True)
    for link in "bin lib lib64".split():
        (root / link).symlink_to("usr/" + link)
    for program in "sh bash cat sleep".split():
        path = "/usr/bin/" + program
        for file in [path, *re.findall(r"/\S+", subprocess.getoutput("ldd " + path))]:
            shutil.copymode(file, write(root / file[1:], Path(file).read_bytes()))
    for file in "passwd group hosts resolv.conf localtime".split():
        write(root / "etc" / file, "")
    # For a Python that is bound in from the node: its pip does not start without them.
    certificates = "etc/ssl/certs/ca-certificates.crt"
    write(root / certificates, Path("/", certificates).read_bytes())
    write(root / "etc/inside", "tiny\n")
    subprocess.run(["apptainer", "--quiet", "build", "tiny.sif", root], check=True)
    return root


def registry(root, port):
    store = "registry/docker/registry/v2/"

    def blob(kind, content, place="_layers"):
        digest = hashlib.sha256(content).hexdigest()
        write(f"{store}blobs/sha256/{digest[:2]}/{digest}/data", content)
        write(f"{store}repositories/tiny/{place}/sha256/{digest}/link", "sha256:" + digest)
        return dict(mediaType=kind, size=len(content), digest="sha256:" + digest)

    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        archive.add(root, ".")
    content = layer.getvalue()
    machine = subprocess.getoutput("dpkg --print-architecture")
    config = dict(
        architecture=machine, os="linux", config={"Env": ["PATH=/usr/bin", "GREETING=the image's"]},
        rootfs=dict(type="layers", diff_ids=["sha256:" + hashlib.sha256(content).hexdigest()]))
    oci = "application/vnd.oci.image."
    manifest = dict(
        schemaVersion=2, mediaType=oci + "manifest.v1+json",
        config=blob(oci + "config.v1+json", json.dumps(config).encode()),
        layers=[blob(oci + "layer.v1.tar+gzip", gzip.compress(content, 1))])
    entry = blob(manifest["mediaType"], json.dumps(manifest).encode(), "_manifests/revisions")
    write(store + "repositories/tiny/_manifests/tags/1/current/link", entry["digest"])
    write("registry/config.yml", json.dumps(dict(
        version="0.1", storage={"filesystem": {"rootdirectory": str(HERE / "registry")}},
        http={"addr": f":{port}"})))
    with open(HERE / "registry/log", "w") as log:
        subprocess.Popen(
            ["docker-registry", "serve", "registry/config.yml"], stdin=subprocess.DEVNULL,
            stdout=log, stderr=log, start_new_session=True)
    retry = "--retry 30 --retry-delay 1 --retry-connrefused".split()
    subprocess.run(["curl", "-fsS", *retry, f"http://127.0.0.1:{port}/v2/"], check=True)


if __name__ == "__main__":
    greeter = "def main():\n    print('hello from the wheel')\n"
    wheel("greeter", {"greeter.py": greeter}, "greeter = greeter:main")
    channel()
    modules()
    registry(container(), port=5055)
