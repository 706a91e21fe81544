"""Keeping a run's secrets, private addresses and local paths out of what it publishes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from compliance.base.addresses import (
    bare_address,
    is_known_public,
    is_plainly_private,
    is_public_host,
)
from compliance.base.errors import InputError
from compliance.base.patterns import lazy_pattern
from compliance.base.redaction import redact
from compliance.base.secrets import Secrets, secrets_in_url
from compliance.base.values import replace
from compliance.model.assessment import (
    Assessment,
    Checked,
    Component,
    Finding,
    ImageName,
    Package,
    SourceFile,
)
from compliance.model.facts import Evidence
from compliance.model.settings import Waiver
from compliance.notices.finder import LibraryTexts

ADDRESS, PATH = "[private address]", "[local path]"
_URL = lazy_pattern(r"\b[A-Za-z][A-Za-z0-9+]{1,15}://[^\s\"'<>`]*[^\s\"'<>`.,;:)]")
_REST = r"(?:[^\s\"'<>`,;]*[^\s\"'<>`.,;:)])?"
_START = r"(?<![^\s\"'`(=,\[])"
# The folders of a system are the same everywhere, and say where a file lay in the build image.
_ANY_PATH = lazy_pattern(
    rf"{_START}(?:/(?!(?:usr|lib|lib64|bin|sbin|opt|etc)/)(?=[\w.])|~/|\.\./|[A-Za-z]:[\\/]|\\\\)"
    + _REST
)
_HOME_PATH = lazy_pattern(rf"{_START}(?:/home/|/Users/|/root/|[A-Za-z]:\\Users\\){_REST}")
_FILE_NAME = lazy_pattern(r"[/\\]([^/\\.][^/\\]*\.\w+)$")
_SHORTEST_SECRET = 16


@dataclass(frozen=True)
class Privacy:
    """What a run must not publish. It cleans assessments, and has the last look at documents."""

    secrets: Secrets = field(default_factory=Secrets)
    addresses: Collection[str] = ()
    """Hosts with their paths that are the user's own way to sources, such as a mirror."""
    paths: Collection[str] = ()
    """Folders and files of this machine."""

    def public(self, file: Checked) -> Checked:
        """Return `file` with its assessment as the public may see it."""
        return replace(file, assessment=self._assessment(file.assessment))

    def texts(self, libraries: Sequence[LibraryTexts]) -> list[LibraryTexts]:
        """Return the libraries of a notices file as the public may see them."""
        return [replace(each, component=self._component(each.component)) for each in libraries]

    def _component(self, component: Component) -> Component:
        origin, upstream = component.origin, component.upstream
        return replace(
            component,
            origin=replace(
                origin,
                purl=origin.purl and self._purl(origin.purl),
                source_files=tuple(map(self.source_file, origin.source_files)),
                package=origin.package and self._package(origin.package),
                image=origin.image and _image(origin.image),
            ),
            evidence=tuple(map(self._evidence, component.evidence)),
            upstream=None if upstream and self._is_private(upstream) else upstream,
        )

    def check(self, name: str, content: bytes | str) -> None:
        """Refuse a document or text that still holds a secret or a private address."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        if secret := self.secrets.name_in(data):
            raise InputError(
                f"{name} would hold the secret {secret}, so it is not published. Take the secret "
                "out of the configuration's texts and the project's metadata."
            )
        for address in self.addresses:
            host, _, path = address.partition("/")
            whole = re.escape(address.encode()) + rb"(?![\w-])"
            if path and not is_public_host(host) and re.search(whole, data):
                raise InputError(
                    f"{name} would hold the private address of your sources on {host}, so it is "
                    "not published. Take it out of the configuration's texts."
                )

    def _assessment(self, assessment: Assessment) -> Assessment:
        files = (
            replace(file, components=tuple(map(self._component, file.components)))
            for file in assessment.files
        )
        return replace(
            assessment,
            files=tuple(files),
            findings=tuple(map(self._finding, assessment.findings)),
            own_sources=tuple(map(self.source_file, assessment.own_sources)),
        )

    def source_file(self, file: SourceFile) -> SourceFile:
        """Return `file` without its address, unless that is known to be public."""
        return file if not file.url or self._is_public(file.url) else replace(file, url=None)

    def _package(self, package: Package) -> Package:
        if not package.location:
            return package
        # A crate's repository names its revision after the address.
        address = re.split(r"#|\?(?:rev|tag|branch)=[^&]*$", package.location)[0]
        return package if self._is_public(address) else replace(package, location=ADDRESS)

    def _purl(self, purl: str) -> str:
        name, _, qualifiers = purl.partition("?")
        pairs = qualifiers.split("&")
        kept = [pair for pair in pairs if not self._is_private_qualifier(pair)]
        return purl if kept == pairs else f"{name}?{'&'.join(kept)}".rstrip("?")

    def _is_private_qualifier(self, pair: str) -> bool:
        key, _, value = unquote(pair).partition("=")
        url = value if "://" in value else f"https://{value}"
        return key.lower().endswith("_url") and not self._is_public(url)

    def _evidence(self, evidence: Evidence) -> Evidence:
        if evidence.kind == "signature":
            return evidence  # It is quoted from the wheel.
        return replace(evidence, value=self._text(evidence.value, _HOME_PATH))

    def _finding(self, finding: Finding) -> Finding:
        # A message may quote any place that was asked for a source, an image's repositories too.
        message = _URL.sub(lambda m: m[0] if self._is_public(m[0]) else ADDRESS, finding.message)
        return replace(
            finding,
            message=self._text(message),
            fix=self._text(finding.fix),
            waiver=finding.waiver and self._waiver(finding.waiver),
        )

    def _waiver(self, waiver: Waiver) -> Waiver:
        return replace(
            waiver, reason=self._text(waiver.reason), approver=self._text(waiver.approver)
        )

    def _text(self, text: str, paths: re.Pattern[str] = _ANY_PATH) -> str:
        text = _URL.sub(lambda m: ADDRESS if self._is_private(m[0]) else m[0], text)
        for pattern, replacement in self._own_places:
            text = pattern.sub(replacement, text)
        for secret in self.secrets.names:
            text = text.replace(secret, "***")
        return redact(paths.sub(_without_folders, text), _SHORTEST_SECRET)

    @cached_property
    def _own_places(self) -> list[tuple[re.Pattern[str], str]]:
        """Known paths may hold spaces. Each becomes one that the general pattern takes whole."""
        hosts = {address.partition("/")[0] for address in self.addresses}
        paths = sorted(self.paths, key=len, reverse=True)
        return [
            *(
                (re.compile(rf"(?<![\w./@-]){re.escape(host)}(?![\w-]){_REST}"), ADDRESS)
                for host in sorted(hosts)
                if re.search("[.:]", host) and not is_public_host(host)
            ),
            *((re.compile(rf"{_START}{re.escape(p)}(?![\w-])"), "/home/user") for p in paths),
        ]

    def _is_public(self, url: str) -> bool:
        return is_known_public(url) and not self._is_own(url)

    def _is_private(self, url: str) -> bool:
        return is_plainly_private(url) or self._is_own(url) or any(secrets_in_url(url))

    def _is_own(self, url: str) -> bool:
        return any(f"{bare_address(url)}/".startswith(f"{each}/") for each in self.addresses)


def _without_folders(path: re.Match[str]) -> str:
    name = _FILE_NAME.search(path[0]) if len(re.findall(r"[/\\]", path[0])) > 2 else None
    return f"{PATH}/{name[1]}" if name else PATH


def _image(image: ImageName) -> ImageName:
    """The digest names the image exactly, so a private registry's host and folders can go."""
    host, _, path = image.reference.partition("/")
    if not path or is_public_host(host):
        return image
    return replace(image, reference=path.rpartition("/")[2])
