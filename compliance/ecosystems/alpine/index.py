"""Looking a build up in APKINDEX files, which name its recipe and its commit of aports."""

import io
import re
from collections.abc import Iterator, Sequence

from compliance.base.errors import FormatError, InputError, TransientError
from compliance.base.limits import Limits
from compliance.base.redaction import redact
from compliance.base.values import replace
from compliance.formats.archives.compression import decoding, unpacked_chunks
from compliance.formats.archives.streams import Budget
from compliance.formats.archives.tar import tar_entries
from compliance.images.interface import Image
from compliance.model.assessment import Distro, Package
from compliance.net.cache import Cache
from compliance.net.download import Downloader
from compliance.net.http import Http, StatusError

_CDN = "https://dl-cdn.alpinelinux.org/alpine"
_INDEX = "APKINDEX.tar.gz"
_KIND = "apk-builds"
_ARCHES = {"i686": "x86", "armv7l": "armv7", "armv6l": "armhf"}
_RELEASE = re.compile(r"\d+\.\d+")
_BRANCH = re.compile(rb"^[^#\n]*/(v\d+\.\d+)/", re.MULTILINE)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_NEWEST = 24
"""Alpine 3.24, where the search starts if nothing names a release."""
_OLDER = 5
"""How many earlier releases are tried, since an image's tag moves on to new ones."""


def branches_of(package: Package, images: Sequence[Image]) -> list[str]:
    """Return the releases, such as `v3.22`, that the package and the images name."""
    distros = [package.distro, *(image.distro for image in images)]
    versions = (each.version or "" for each in distros if each and each.id == "alpine")
    named = [f"v{release[0]}" for version in versions if (release := _RELEASE.match(version))]
    for image in images:
        for content in image.configuration("/etc/apk/repositories").values():
            named += (branch.decode() for branch in _BRANCH.findall(content))
    return list(dict.fromkeys(named))


class Indexes:
    """Reads each index once in a run, and keeps what it found for later runs."""

    def __init__(self, downloader: Downloader, http: Http, cache: Cache, limits: Limits) -> None:
        self._downloader, self._http, self._cache, self._limits = downloader, http, cache, limits
        self._read: dict[str, bytes] = {}

    def find(self, package: Package, images: Sequence[Image]) -> Package | None:
        """Return `package` as an index lists that very build, or None if none does."""
        arch = _ARCHES.get(package.arch or "", package.arch or "x86_64")
        for folder in self._downloader.folders:
            for path in sorted(folder.rglob(_INDEX)):
                if str(path) not in self._read:
                    self._read[str(path)] = self._listing(path.read_bytes(), str(path))
                if listed := _listed(package, arch, self._read[str(path)], None):
                    return listed
        # An index drops a build once it is replaced, so the answer outlives its source.
        key = f"{package.name} {package.version} {arch} {package.distro}"
        if (known := self._cache.load(_KIND, key, Package)) or self._http.offline:
            return known
        outage = None
        for url, branch in self._places(package, arch, images):
            try:
                listed = _listed(package, arch, self._fetched(url, given=not branch), branch)
            except TransientError as error:
                outage = outage or error
                continue
            if listed:
                self._cache.store(_KIND, key, listed)
                return listed
        if outage:
            raise outage
        return None

    def _places(
        self, package: Package, arch: str, images: Sequence[Image]
    ) -> Iterator[tuple[str, str | None]]:
        for repo in self._downloader.repo_urls:
            yield f"{repo}/{arch}/{_INDEX}", None
        if package.distro is None or package.distro.id != "alpine":
            return
        named = branches_of(package, images)
        newest = max((int(each.partition(".")[2]) for each in named), default=_NEWEST)
        near = (f"v3.{minor}" for minor in (*range(newest, newest - _OLDER - 1, -1), newest + 1))
        for branch in dict.fromkeys((*named, *near, "edge")):
            for repository in ("main", "community", *(["testing"] if branch == "edge" else [])):
                yield f"{_CDN}/{branch}/{repository}/{arch}/{_INDEX}", branch

    def _fetched(self, url: str, *, given: bool) -> bytes:
        if url not in self._read:
            try:
                with self._http.giving_up(url):
                    reply = self._http.get(url)
                self._read[url] = self._listing(reply.body, redact(url)) if reply else b""
            except InputError as error:
                forbidden = isinstance(error, StatusError) and error.means_absent
                if forbidden and given:
                    return b""
                if forbidden or isinstance(error, FormatError):
                    raise TransientError(f"{error} Run again, or use [mirrors].") from error
                raise
        return self._read[url]

    def _listing(self, archive: bytes, subject: str) -> bytes:
        budget = Budget(self._limits)
        with decoding(subject, "it is not an index of packages"):
            chunks = unpacked_chunks(io.BytesIO(archive), subject, budget)
            for member, tar in tar_entries(chunks, subject, budget, end_marker=False):
                if member.name == "APKINDEX" and (content := tar.extractfile(member)):
                    self._limits.check("header_size", member.size, subject)
                    return b"\n\n" + content.read() + b"\n\n"
        raise FormatError(f"{subject} holds no APKINDEX.")


def _listed(package: Package, arch: str, listing: bytes, branch: str | None) -> Package | None:
    for named in re.finditer(re.escape(f"\nP:{package.name}\n".encode()), listing):
        start = listing.rfind(b"\n\n", 0, named.start() + 1)
        record = listing[start : listing.find(b"\n\n", named.start())].decode(errors="replace")
        fields = {line[0]: line[2:] for line in record.split("\n") if line[1:2] == ":"}
        same = fields.get("V") == package.version and fields.get("A", arch) in (arch, "noarch")
        if same and _COMMIT.fullmatch(fields.get("c", "")):
            distro = package.distro
            if distro and branch and branch != "edge" and not distro.version:
                distro = Distro(distro.id, branch.removeprefix("v"))
            return replace(
                package,
                distro=distro,
                license=package.license or fields.get("L") or None,
                source_name=fields.get("o") or package.name,
                source_version=package.version,
                commit=fields["c"],
            )
    return None
