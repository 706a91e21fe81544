"""Pulling an image from a registry.

Written by hand because oras neither chooses a platform nor checks digests, and the other clients
need a container engine.
"""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO, Generic, TypeVar

from compliance.base.errors import FormatError, InputError, OfflineError, TransientError
from compliance.base.redaction import redact
from compliance.base.urls import is_web_page
from compliance.base.values import replace
from compliance.images import manifests
from compliance.images.authentication import Authenticator
from compliance.images.manifests import Descriptor, digest_of
from compliance.images.references import DIGEST, DOCKER_HUB, DOCKER_HUB_API, Reference, is_loopback
from compliance.images.snapshot import ImageReader
from compliance.model.assessment import ImageName
from compliance.net.cache import Cache
from compliance.net.http import Http, StatusError

T = TypeVar("T")

_KIND = "image-names"
_TRIES = 3
_ACCEPT = ", ".join(
    [
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.docker.distribution.manifest.v2+json",
    ]
)


class Puller(Generic[T]):
    """Opens images of registries, and remembers which digest each name had."""

    def __init__(
        self, http: Http, cache: Cache, reader: ImageReader[T], login_files: Sequence[Path]
    ) -> None:
        self._http, self._cache, self._reader = http, cache, reader
        self._login_files = login_files

    def open(self, reference: Reference, arch: str | None) -> T:
        """Return the image from the cache, or pull it."""
        name = str(reference)
        for_any = f"{reference.host} {reference.repository} {reference.version}"
        for_arch = f"{for_any} {arch}"

        def cached(*, whole: bool) -> T | None:
            # A tag can move, so it is looked up again whenever that is allowed.
            if not (reference.digest or self._http.offline):
                return None
            known = (self._cache.load(_KIND, key, str) for key in (for_arch, for_any))
            names = (ImageName(name, each) for each in (*known, reference.digest) if each)
            return next(filter(None, (self._reader.cached(n, whole=whole) for n in names)), None)

        try:
            return cached(whole=True) or self._pull(reference, arch, for_any, for_arch)
        except (InputError, TransientError):
            if image := cached(whole=False):
                return image
            raise

    def _pull(self, reference: Reference, arch: str | None, for_any: str, for_arch: str) -> T:
        name = str(reference)
        if self._http.offline:
            raise OfflineError(f"The image {name} is not in the cache, and --offline is set.")
        repository, document = self._connect(reference)
        top = reference.digest or digest_of(document)
        digest, manifest = manifests.find_image(document, top, repository.child, arch, name)
        parts = partial(manifests.parts_of, manifest, repository.blob, name, self._http.limits)
        image = self._reader.image(ImageName(name, digest), parts)
        if self._reader.keeps:
            self._cache.store(_KIND, for_any if digest == top else for_arch, digest)
        return image

    def _connect(self, reference: Reference) -> tuple["_Repository", bytes]:
        repository = _Repository(reference, self._http, self._login_files)
        try:
            return repository, repository.manifest(reference.version)
        except StatusError as error:
            # This is how a registry on loopback that has TLS after all answers plain HTTP.
            if error.status != 400 or not repository.url.startswith("http:") or reference.scheme:
                raise
        return self._connect(replace(reference, scheme="https"))


class _Repository:
    def __init__(self, reference: Reference, http: Http, login_files: Sequence[Path]) -> None:
        self._reference, self._http = reference, http
        self.url = self._address()
        actual = self._http.mirrored(self.url)
        if actual.lower().startswith("http:") and not is_loopback(actual):
            raise InputError(
                f"{redact(actual)}: a registry is read over plain HTTP only on loopback. Use HTTPS."
            )
        self._authenticator = Authenticator(reference, actual, http, login_files)

    def manifest(self, wanted: str) -> bytes:
        url = f"{self.url}/manifests/{wanted}"
        for _ in range(_TRIES):
            reply = self._authenticator.call(
                lambda headers: self._http.get(url, {**headers, "Accept": _ACCEPT})
            )
            if reply is None:
                raise InputError(f"The registry has no image {self._reference}. Check the name.")
            claims = (wanted, reply.headers.get("Docker-Content-Digest", ""))
            digest = next((each for each in claims if re.fullmatch(DIGEST, each)), None)
            is_json = reply.body.lstrip()[:1] + reply.body.rstrip()[-1:] == b"{}"
            # The digest of a schema 1 manifest leaves out its signatures. It is refused later.
            unchecked = digest is None or (digest != wanted and b'"fsLayers"' in reply.body)
            if is_json and (unchecked or digest_of(reply.body, str(digest)) == digest):
                return reply.body
        raise self._wrong_bytes(url, whole=is_json)

    def child(self, entry: Descriptor) -> bytes:
        return self.manifest(entry.digest)

    def blob(self, blob: Descriptor, downloads: Path) -> IO[bytes]:
        self._http.limits.check("download_size", blob.size, f"{blob.digest} of {self._reference}")
        url = f"{self.url}/blobs/{blob.digest}"
        downloads.mkdir(exist_ok=True)
        file = downloads / blob.digest.replace(":", "-")

        def held() -> int:
            return file.stat().st_size if file.exists() else 0

        whole = False
        for _ in range(_TRIES):
            if held() < max(blob.size, 1):
                download = partial(self._http.download, url, file)
                if not self._authenticator.call(download, held):
                    raise InputError(f"The registry lacks {blob.digest} of {self._reference}.")
            stream = file.open("rb")
            if digest_of(stream, blob.digest) == blob.digest:
                return stream
            with stream:
                whole = held() >= blob.size and not is_web_page(stream.read(1024))
            file.unlink()
        raise self._wrong_bytes(url, whole=whole)

    def _address(self) -> str:
        reference = self._reference
        path = f"{reference.host}/v2/{reference.repository}"
        if reference.scheme is None and self._http.mirrored(f"https://{path}") != f"https://{path}":
            return f"https://{path}"
        if reference.host == DOCKER_HUB:
            path = DOCKER_HUB_API + path.removeprefix(DOCKER_HUB)
        return f"{reference.scheme or ('http' if is_loopback(f'//{path}') else 'https')}://{path}"

    def _wrong_bytes(self, url: str, *, whole: bool) -> FormatError | TransientError:
        where = redact(self._http.mirrored(url))
        if whole:
            return FormatError(
                f"{where} does not have its digest, in {_TRIES} tries. The registry's copy is "
                "damaged: push the image again, or use another registry through [mirrors]."
            )
        return TransientError(
            f"{where} answered {_TRIES} times with an error page or a part of the file. "
            "Run again later."
        )
