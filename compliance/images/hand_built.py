"""What manylinux builds from a tarball, and so is in no package, yet owes its source.

That is libxcrypt, which replaces glibc's libcrypt in manylinux2014. Its other builds that a wheel
can link to (OpenSSL, SQLite, Tcl, Tk, mpdecimal, zstd) are under permissive licences.
"""

import re
from collections.abc import Iterable

import msgspec

from compliance.images.interface import Image

_VERSION_FILE = "/usr/local/lib/pkgconfig/libxcrypt.pc"
_SCRIPT = "/opt/_internal/build_scripts/install-libxcrypt.sh"
PLACES = (_VERSION_FILE, _SCRIPT)
HISTORY = "/.history"
"""The name under which an image's configuration keeps the result of `stated_builds`."""

_LIBRARY = re.compile(r"/usr/local/lib/libcrypt\.(?:a|so[.\d]*)")
_VARIABLE = re.compile(r"\bLIBXCRYPT_(?:VERSION|HASH|DOWNLOAD_URL)=[\w.:/-]+")
_HOME = "https://github.com/besser82/libxcrypt"
_TAGS, _RELEASES = f"{_HOME}/archive", f"{_HOME}/releases/download"
# From pypa/manylinux, for images that have lost their history.
_KNOWN = {
    "4.4.26": (_TAGS, "e8a544dd19171c1e6191a6044c96cc31496d781ba08b5a00f53310d001d58114"),
    "4.4.27": (_TAGS, "e4ff47b7fa5370fa08e27258f8a0de5cb7e9b09c297ec7ab56a8a82e229a1c84"),
    "4.4.28": (_TAGS, "db7e37901969cb1d1e8020cb73a991ef81e48e31ea5b76a101862c806426b457"),
    "4.4.36": (_TAGS, "b979838d5f1f238869d467484793b72b8bca64c4eae696fdbba0a9e0b6c28453"),
    "4.4.38": (_RELEASES, "80304b9c306ea799327f01d9a7549bdb28317789182631f1b54f4511b4206dd6"),
    "4.5.2": (_RELEASES, "71513a31c01a428bccd5367a32fd95f115d6dac50fb5b60c779d5c7942aec071"),
}


class HandBuilt(msgspec.Struct, frozen=True):
    """The tarball that an image built a library from."""

    name: str
    version: str
    filename: str
    url: str
    sha256: str
    scripts: tuple[tuple[str, bytes], ...]
    """The name and content of the script that built it, if the image has kept that."""


def stated_builds(commands: Iterable[str]) -> bytes:
    """Keep, of an image's history, only what describes these builds: it may also hold secrets."""
    return "\n".join(each for command in commands for each in _VARIABLE.findall(command)).encode()


def hand_built(image: Image, path: str) -> HandBuilt | None:
    """Return the source of the file at `path`, which no package owns, if manylinux built it."""
    if not _LIBRARY.fullmatch(path):
        return None
    lines = image.configuration(HISTORY).get(HISTORY, b"").decode().split()
    stated = dict(line.removeprefix("LIBXCRYPT_").split("=", 1) for line in lines)
    described = image.configuration(_VERSION_FILE).get(_VERSION_FILE, b"")
    installed = re.search(rb"^Version:\s*([\d.]+)\s*$", described, re.MULTILINE)
    version = installed[1].decode() if installed else stated.get("VERSION", "")
    place, sha256 = _KNOWN.get(version, ("", ""))
    if stated.get("VERSION") == version:
        place, sha256 = stated.get("DOWNLOAD_URL", ""), stated.get("HASH", "")
    well_formed = re.fullmatch(r"[\d.]+ [0-9a-f]{64}", f"{version} {sha256}")
    if place not in (_TAGS, _RELEASES) or not well_formed:
        return None
    filename = f"libxcrypt-{version}.tar.{'gz' if place == _TAGS else 'xz'}"
    url = f"{place}/v{version}" + (".tar.gz" if place == _TAGS else f"/{filename}")
    scripts = tuple(
        (p.rpartition("/")[2], text) for p, text in image.configuration(_SCRIPT).items()
    )
    return HandBuilt("libxcrypt", version, filename, url, sha256, scripts)
