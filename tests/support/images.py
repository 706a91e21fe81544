"""Miniature images in every form: OCI layouts, docker-archives, and a real docker-registry."""

import gzip
import hashlib
import io
import json
import socket
import subprocess
import tarfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from compliance.base.files import sha256_of
from compliance.catalog.names import parse_name
from compliance.formats.binaries import read_binary
from compliance.model.facts import NativeFile
from tests.support.environment import tool
from tests.support.ports import reserved_port
from tests.support.rpm_world import run

_OCI = "application/vnd.oci.image"


@dataclass(frozen=True)
class HardLink:
    target: str


def layer(files):
    """An uncompressed tar of a folder, or of a mapping from paths to contents.

    A content is bytes, a Path to copy, a str (a symbolic link), a `HardLink` or None (a folder).
    """
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        if isinstance(files, Path):
            archive.add(files, ".")
            files = {}
        for name, content in files.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            data = content.read_bytes() if isinstance(content, Path) else content
            if isinstance(data, bytes):
                entry.size = len(data)
            elif data is None:
                entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            elif isinstance(data, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, data
            else:
                entry.type, entry.linkname = tarfile.LNKTYPE, data.target.lstrip("/")
            archive.addfile(entry, io.BytesIO(data) if entry.size else None)
    return output.getvalue()


def make_layout(folder, *layers, tag="latest", arch="amd64", compression="gzip", history=()):
    """Add an image to the OCI layout in `folder`, and return its reference for `--image`.

    Each of `layers` is what `layer` takes, or a finished tar. `compression` is gzip, zstd or None.
    """
    return _name(folder, _image(folder, layers, arch, compression, history), tag)


def make_index(folder, images, *, tag="latest"):
    """Like `make_layout`, for a multi-platform image. `images` maps `amd64`, `arm/v7` to layers."""
    entries = []
    for platform, layers in images.items():
        arch, _, variant = platform.partition("/")
        described = {"os": "unknown" if arch == "unknown" else "linux", "architecture": arch}
        described |= {"variant": variant} if variant else {}
        entries.append({**_image(folder, layers, arch, "gzip"), "platform": described})
    return _name(folder, _document(folder, "index", manifests=entries), tag)


def make_docker_archive(path, layout):
    """Save the `oci:` reference `layout` as `docker save` would, and return the new reference."""
    _copy(layout, f"docker-archive:{path}:example.org/build:latest")
    return f"docker-archive:{path}"


def owner(image, library, name=None):
    """The name of the package that owns the Path `library`; None if unowned, False if absent."""
    found = [each for each in candidates(image, library, name) if each.sha256 == sha256_of(library)]
    return bool(found) and next((each.package.name for each in found if each.package), None)


def candidates(image, library, name=None):
    data, parsed = library.read_bytes(), parse_name(name or library.name)
    file = NativeFile(parsed.original, sha256_of(data), len(data), read_binary(data))
    return image.candidates(file, [parsed.original], parsed.hashes)


def blob_path(folder, digest):
    return folder / "blobs" / digest.replace(":", "/")


@dataclass(frozen=True)
class Registry:
    host: str
    log: Path

    @property
    def url(self):
        return f"http://{self.host}"

    def push(self, layout, name, *options):
        """Push the `oci:` reference `layout` as `name`, and return its reference."""
        _copy("--all", "--dest-tls-verify=false", *options, layout, f"docker://{self.host}/{name}")
        return f"{self.host}/{name}"

    def blob_downloads(self):
        lines = self.log.read_text().splitlines()
        return sum('"GET /v2/' in line and "/blobs/" in line for line in lines)


@contextmanager
def docker_registry(folder, http=None, **sections):
    """Run docker-registry on loopback, with its data in `folder`. The rest are its settings."""
    address = ("127.0.0.1", reserved_port())
    registry = Registry(f"127.0.0.1:{address[1]}", folder / "log")
    settings = {
        "version": "0.1",
        "log": {"level": "error"},
        "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
        "http": {"addr": registry.host, "secret": "for tests", **(http or {})},
        **sections,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yml").write_text(json.dumps(settings))
    command = [tool("docker-registry"), "serve", folder / "config.yml"]
    with registry.log.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not _listens(address):
                assert server.poll() is None, registry.log.read_text()
                time.sleep(0.02)
            yield registry
        finally:
            server.kill()


def _listens(address):
    with socket.socket() as client:
        return client.connect_ex(address) == 0


def _copy(*arguments):
    run("skopeo", "--insecure-policy", "copy", "--quiet", *arguments)


def _image(folder, layers, arch, compression, history=()):
    tars = [each if isinstance(each, bytes) else layer(each) for each in layers]
    rootfs = {"type": "layers", "diff_ids": [_digest(tar) for tar in tars]}
    steps = {"history": [{"created_by": command} for command in history]} if history else {}
    config = json.dumps({"architecture": arch, "os": "linux", "rootfs": rootfs, **steps}).encode()
    kind = f"{_OCI}.layer.v1.tar" + (f"+{compression}" if compression else "")
    return _document(
        folder,
        "manifest",
        config=_blob(folder, f"{_OCI}.config.v1+json", config),
        layers=[_blob(folder, kind, _compressed(tar, compression)) for tar in tars],
    )


def _compressed(tar, compression):
    if compression == "zstd":
        return run("zstd", "--stdout", input=tar)
    return gzip.compress(tar, 1, mtime=0) if compression else tar


def _document(folder, kind, **fields):
    media_type = f"{_OCI}.{kind}.v1+json"
    content = json.dumps({"schemaVersion": 2, "mediaType": media_type, **fields}).encode()
    return _blob(folder, media_type, content)


def _blob(folder, media_type, content):
    path = blob_path(folder, _digest(content))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return {"mediaType": media_type, "digest": _digest(content), "size": len(content)}


def _name(folder, descriptor, tag):
    index = folder / "index.json"
    annotations = {"org.opencontainers.image.ref.name": tag}
    entries = json.loads(index.read_text())["manifests"] if index.exists() else []
    entries = [each for each in entries if each["annotations"] != annotations]
    entries.append({**descriptor, "annotations": annotations})
    index.write_text(json.dumps({"schemaVersion": 2, "manifests": entries}))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return f"oci:{folder}:{tag}"


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"
