"""Image references: to a registry, read as Docker reads them, or to a local file or folder."""

import ipaddress
import os
import re
from enum import StrEnum
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from compliance.base.errors import InputError
from compliance.base.patterns import lazy_pattern
from compliance.base.redaction import keep_secret

DIGEST = r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}"
DOCKER_HUB = "docker.io"
DOCKER_HUB_API = "registry-1.docker.io"
_HUB_ALIASES = (DOCKER_HUB_API, "index.docker.io")
_HOST = r"(?:[a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(?::[0-9]{1,5})?"
_SEGMENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_NAME = lazy_pattern(
    rf"(?P<repository>{_SEGMENT}(?:/{_SEGMENT})*)(?::(?P<tag>\w[\w.-]{{0,127}}))?"
    rf"(?:@(?P<digest>{DIGEST}))?",
    re.ASCII,
)
_SCHEME = lazy_pattern(r"(?:(https?|docker)://)?(.*)", re.IGNORECASE | re.DOTALL)
_NOT_READ = ("dir:", "docker-daemon:", "containers-storage:")


class Transport(StrEnum):
    """The prefixes that name an image on this machine."""

    OCI = "oci"
    OCI_ARCHIVE = "oci-archive"
    DOCKER_ARCHIVE = "docker-archive"
    ROOTFS = "rootfs"


class LocalReference(msgspec.Struct, frozen=True):
    """An image in a file or a folder."""

    transport: Transport
    location: str
    """A path, perhaps followed by `:TAG`."""

    def __str__(self) -> str:
        return f"{self.transport}:{self.location}"


class Reference(msgspec.Struct, frozen=True):
    """An image in a registry."""

    host: str
    repository: str
    tag: str | None
    digest: str | None
    scheme: str | None
    """`http` or `https`, if the user wrote one."""

    @property
    def version(self) -> str:
        """What the registry is asked for."""
        return self.digest or self.tag or "latest"

    def __str__(self) -> str:
        tag = f":{self.tag}" if self.tag else ""
        return f"{self.host}/{self.repository}{tag}" + (f"@{self.digest}" if self.digest else "")


def parse_reference(text: str) -> Reference | LocalReference:
    """Parse what `--image` takes."""
    text = text.strip()
    if text.lower().startswith(_NOT_READ):
        raise InputError(
            f"{text} is in a form that is not read. Run `skopeo copy {text} oci:DIR`, "
            "and pass oci:DIR."
        )
    return _local(text) or _remote(text)


def anchored(reference: str, folder: Path) -> str:
    """Return `reference` with its path, if it has a relative one, taken from `folder`."""
    local = _local(reference.strip())
    if local is None or not local.location:
        return reference
    path = os.path.expanduser(local.location)  # noqa: PTH111 - it leaves an unknown ~name alone
    return f"{local.transport}:{folder / path}"


def _local(text: str) -> LocalReference | None:
    prefix, colon, location = text.partition(":")
    if colon and prefix.lower() in tuple(Transport):
        return LocalReference(Transport(prefix.lower()), location)
    return None


def _remote(text: str) -> Reference:
    scheme, rest = _SCHEME.findall(text)[0]
    if credentials := re.match(r"([^/]*)@[^@/]*/", rest):
        keep_secret(credentials[1])
        raise InputError("An image reference cannot hold a password. Use `docker login`.")
    host, slash, path = rest.partition("/")
    host = host.lower()
    if not slash or not ("." in host or ":" in host or host == "localhost"):
        host, path = DOCKER_HUB, rest
    name = _NAME.fullmatch(path)
    if name is None or not _is_host(host) or _is_saved_image(text):
        raise InputError(
            f"{text!r} is not an image reference. Write HOST/NAME[:TAG][@DIGEST], oci:DIR[:TAG], "
            "docker-archive:FILE or rootfs:DIR."
        )
    host, repository = canonical_host(host), name["repository"]
    if host == DOCKER_HUB and "/" not in repository:
        repository = f"library/{repository}"
    explicit = scheme.lower() if scheme.lower().startswith("http") else None
    return Reference(host, repository, name["tag"], name["digest"], explicit)


def canonical_host(host: str) -> str:
    """Return `host`, with one name for all those of Docker Hub."""
    return DOCKER_HUB if host in _HUB_ALIASES else host


def is_loopback(url: str) -> bool:
    """Tell whether `url` names this machine."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _is_host(text: str) -> bool:
    try:
        return bool(re.fullmatch(_HOST, text)) and urlsplit(f"//{text}").port != 0
    except ValueError:
        return False


def _is_saved_image(text: str) -> bool:
    """A path whose prefix was forgotten must not be sent to Docker Hub as a name."""
    try:
        return Path(text).is_file() or any(Path(text, n).exists() for n in ("oci-layout", "usr"))
    except OSError:
        return False
