"""The dpkg database of Debian and Ubuntu."""

import re
from collections.abc import Iterator, Mapping

from compliance.formats.debian.deb822 import paragraphs
from compliance.images.databases.records import Installed, RecordedFile
from compliance.images.tree import Tree
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind

_FOLDER = "/var/lib/dpkg"
_SUMS = ".md5sums"
_WITHOUT_FILES = ("not-installed", "config-files")
_SOURCE = re.compile(r"\s*([^\s(]*)\s*(?:\(\s*([^\s)]+)\s*\))?")
_VERSION = re.compile(r"(?:([0-9]{1,9}):)?(.*)", re.DOTALL)
_EXACT_VERSION = re.compile(r"(?:^|,)\s*([^\s,(]+)\s*\(\s*=\s*([^\s,)]+)\s*\)")
_FILES = re.compile(r"^Files:(.*(?:\n[ \t].*)*)", re.MULTILINE | re.IGNORECASE)
_LICENSE = re.compile(r"^License:[ \t]*(.*)", re.MULTILINE | re.IGNORECASE)
_SUM = re.compile(r"^([0-9a-f]{32}) [ *]?(?:\.?/)?(.+)$", re.MULTILINE)


def reads(path: str) -> bool:
    """Tell whether `path` belongs to the dpkg database."""
    return path.startswith(f"{_FOLDER}/status") or (
        path.startswith(f"{_FOLDER}/info/") and path.endswith(_SUMS)
    )


def installed(tree: Tree, distro: Distro | None) -> Iterator[Installed]:
    """Yield the installed packages."""
    # Images that are built without dpkg have one file for each package in status.d.
    singles = [each for each in tree.children(f"{_FOLDER}/status.d") if not each.endswith(_SUMS)]
    for status in (f"{_FOLDER}/status", *singles):
        for fields in paragraphs(tree.text(status).split("\n")):
            named = fields.get("package") and fields.get("version")
            if not named or fields.get("status", "").endswith(_WITHOUT_FILES):
                continue
            copyright_file = f"/usr/share/doc/{fields['package']}/copyright"
            package = _package(fields, distro, _declared_license(tree.text(copyright_file)))
            info = f"{_FOLDER}/info/{package.name}"
            places = (f"{info}:{package.arch}", info, status)
            sums = next(filter(None, (tree.text(place + _SUMS) for place in places)), "")
            files = [RecordedFile(f"/{path}", "md5", md5) for md5, path in _SUM.findall(sums)]
            built_using = _EXACT_VERSION.findall(fields.get("built-using", ""))
            yield Installed(package, files, [copyright_file], built_using)


def _package(fields: Mapping[str, str], distro: Distro | None, license_: str | None) -> Package:
    epoch, version = _VERSION.findall(fields["version"])[0]
    source_name, source_version = _SOURCE.findall(fields.get("source", ""))[0]
    return Package(
        kind=PackageKind.DEB,
        name=fields["package"],
        version=version,
        epoch=int(epoch) if epoch else None,
        arch=fields.get("architecture"),
        distro=distro,
        license=license_,
        source_name=source_name or fields["package"],
        source_version=source_version or fields["version"],
    )


def _declared_license(text: str) -> str | None:
    """All the licences that a machine-readable copyright file gives to the upstream files."""
    if not text.startswith("Format:"):
        return None
    names = []
    for paragraph in re.split(r"\n[ \t]*\n", text):
        files = _FILES.search(paragraph)
        if files and not all(each.startswith("debian/") for each in files[1].split()):
            name = _LICENSE.search(paragraph)
            names.append(name[1].strip() if name else "")
    if not all(names):
        return None
    names = list(dict.fromkeys(names))
    return " and ".join(f"({n})" if " or " in n and names[1:] else n for n in names) or None
