"""Go modules from a module proxy, or from a folder."""

import base64
import hashlib
import re
from pathlib import Path
from urllib.parse import quote

from compliance import licenses
from compliance.artifacts.texts import license_of
from compliance.base.errors import SourceInvalidError, SourceMissingError
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.ecosystems.golang.environment import GoEnvironment
from compliance.ecosystems.releases import (
    RegistryClient,
    Release,
    ReleaseSource,
    is_own_text,
    read_text,
)
from compliance.formats.archives.members import open_members
from compliance.formats.archives.streams import chunks_of
from compliance.model.assessment import Package
from compliance.model.facts import EmbeddedText, NativeFile
from compliance.net.cache import Cache
from compliance.net.download import WantedFile

_CHECKSUMS = "https://sum.golang.org/lookup"
_PATH = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+(?:/[\w~-][\w.~+-]*)*", re.ASCII)
_VERSION = re.compile(r"v\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+incompatible)?", re.ASCII)
_NOT_OF_THE_CODE = re.compile(r"(?i)notice|copyright|docs?\b|logo")


class Modules:
    """The `Registry` of Go."""

    def __init__(
        self, client: RegistryClient, cache: Cache, limits: Limits, environment: GoEnvironment
    ) -> None:
        self._client, self._cache, self._limits = client, cache, limits
        self._environment = environment

    def obstacle(self, package: Package) -> str | None:
        """Return why the module cannot be fetched."""
        if package.location:
            return "It was built from a folder or another place, and not from a module proxy."
        if not (_PATH.fullmatch(package.name) and _VERSION.fullmatch(package.version)):
            return "It has no published path and version."
        return None

    def describe(self, package: Package) -> Release:
        """Read the licence files at the top of the module. Go has no field for the licence."""
        path = self._cache.require(self.source(package, None).file.sha256)
        top = f"{package.name}@{package.version}/"
        texts = []
        for member, stream in open_members(path, self._limits):
            if is_own_text(name := member.removeprefix(top)):
                texts += read_text(name, stream)
        terms = _license_of(texts)
        names = ", ".join(each.path for each in texts)
        doubt = f"No plain licence is in its {names}." if texts else "It has no licence file."
        return Release(terms, self._client.kept(texts, package), None if terms else doubt)

    def source(self, package: Package, whole: NativeFile | None) -> ReleaseSource:
        """Fetch the module's zip with the recorded `h1:`, else with the checksum database's."""
        module, version = _escaped(package.name), _escaped(package.version)
        checksum = package.checksum or self._listed_checksum(package)
        exact = replace(package, checksum=checksum)
        filename = zip_name(package)
        wanted = WantedFile(
            filename,
            validate=lambda path: check_module(path, filename, exact, self._limits),
            key=f"{package.name} {checksum}",
        )
        proxies = self._environment.proxies(package.name)
        try:
            file = self._client.file(wanted, [f"{p}/{module}/@v/{version}.zip" for p in proxies])
        except SourceMissingError as error:
            if proxies:
                raise
            raise SourceMissingError(
                f"{error} GOPRIVATE, GONOPROXY, GONOSUMDB or GOPROXY rules out every proxy."
            ) from error
        return ReleaseSource(file, vouched=bool(checksum))

    def _listed_checksum(self, package: Package) -> str | None:
        if not self._environment.uses_checksum_database(package.name):
            return None
        url = f"{_CHECKSUMS}/{_escaped(package.name)}@{_escaped(package.version)}"
        start = re.compile("^" + re.escape(f"{package.name} {package.version} h1:"))
        line = self._client.answer(url, start)
        return line.split()[2] if line else None


def zip_name(package: Package) -> str:
    """Return the name under which a module's zip is published."""
    return f"{package.name.replace('/', '_')}-{package.version}.zip"


def check_module(path: Path, filename: str, package: Package, limits: Limits) -> None:
    """Raise `SourceInvalidError` unless the zip is this module, with its `h1:` if it has one."""
    hashes = []
    for name, stream in open_members(path, limits):
        digest = hashlib.sha256()
        for chunk in chunks_of(stream):
            digest.update(chunk)
        hashes.append((name, digest.hexdigest()))
    top = f"{package.name}@{package.version}/"
    if not hashes or not all(name.startswith(top) for name, _ in hashes):
        raise SourceInvalidError(f"{filename} is not the module {top[:-1]}.")
    # An `h1:` is the hash of a list of the zip's files, each with its own hash.
    listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes))
    actual = "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()
    if package.checksum and actual != package.checksum:
        raise SourceInvalidError(f"{filename} has the checksum {actual}, not {package.checksum}.")


def _license_of(texts: list[EmbeddedText]) -> str | None:
    """Several licence files all apply, as far as anything but a reader can tell."""
    grants = [each for each in texts if not _NOT_OF_THE_CODE.search(each.path)] or texts
    found = {licenses.identify(each.text) or "" for each in grants}
    lesser = found & {"LGPL-3.0-only", "LGPL-3.0-or-later"}
    # The LGPL 3 comes as two files, of which one is the GPL.
    if lesser and found - lesser == {"GPL-3.0-only"}:
        return min(lesser)
    return license_of(grants)


def _escaped(text: str) -> str:
    """Proxies write a capital as `!` and the small letter."""
    return quote(re.sub("[A-Z]", lambda match: f"!{match[0].lower()}", text), safe="/!+")
