"""The main job's `--embed`: the copies that are published in the place of the given wheels."""

import glob
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol
from urllib.parse import quote

from compliance.base import redaction
from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.documents.embed import Embedder, embedded_name, is_embedded_copy
from compliance.model.assessment import Checked, PublishedSource, SourceFile
from publish.index.pages.layout import source_path

log = logging.getLogger(__name__)

_SIGNATURES = (".attestation", ".sigstore", ".sigstore.json", ".provenance", ".intoto.jsonl")
_SIGNATURES_OF_KEYS = (".asc", ".sig")


class Holder(Protocol):
    """A destination that can give back a wheel that it has published."""

    def fetch_published(self, file: Checked, target: Path) -> bool:
        """Copy the public wheel with `file`'s name and other bytes to `target`, if there is one."""


def refuse_signed(paths: Sequence[Path]) -> None:
    """Refuse to embed into a wheel whose attestation or signature would no longer fit."""
    for path in (each for each in paths if each.suffix.lower() == ".whl"):
        for beside in sorted(path.parent.glob(f"{glob.escape(path.name)}.*")):
            if beside.name.endswith((*_SIGNATURES, *_SIGNATURES_OF_KEYS)):
                raise InputError(
                    f"{beside} vouches for {path.name} as it is, and --embed changes its bytes. "
                    "Run `publish-wheels embed` first, sign the new wheels, and publish those."
                )


def refuse_same_names(wheels: Sequence[Checked], build_tag: str | None) -> None:
    """Refuse wheels that differ only in the build tag that they are about to lose."""
    originals: dict[str, Path] = {}
    for file in wheels:
        name = embedded_name(file.artifact.filename, build_tag)
        if originals.setdefault(name, file.path) != file.path:
            raise InputError(f"{originals[name]} and {file.path} would both become {name}.")


def served_at(public_url: str | None, files: Sequence[SourceFile]) -> list[PublishedSource]:
    """Return where the index at `public_url` will serve `files`; nothing if it has no address."""
    if not public_url:
        return []
    root = redaction.public_url(public_url).rstrip("/")
    return [
        PublishedSource(f.filename, f.sha256, f.size, f"{root}/{quote(source_path(f))}")
        for f in files
    ]


def embedded_copy(
    file: Checked,
    folder: Path,
    embedder: Embedder,
    holders: Sequence[Holder],
    build_tag: str | None,
    public_url: str | None,
) -> Path:
    """Write the wheel to publish into `folder`: a new copy, or the one that is public already.

    Another version of the tool writes other bytes. Taking those that one destination has lets
    the others get the same.
    """
    sources = served_at(public_url, file.assessment.source_files())
    path = embedder.embed(file, folder, build_tag=build_tag, sources=sources)
    sha256, size = sha256_of(path), path.stat().st_size
    new = Checked(
        path,
        replace(file.artifact, filename=path.name, sha256=sha256, size=size),
        replace(file.assessment, filename=path.name, sha256=sha256, size=size),
    )
    published = path.with_suffix(".published")
    for holder in holders:
        published.unlink(missing_ok=True)
        if holder.fetch_published(new, published) and is_embedded_copy(published, file.path):
            log.info("Keeping the %s that an earlier run made from the same wheel", path.name)
            return published.replace(path)
    return path
