"""Proving by content that a bundled file is a copy of a packaged one."""

from collections.abc import Iterable

import msgspec

from compliance.images.interface import PackagedFile
from compliance.model.facts import Evidence
from compliance.origins.subject import Subject


class Proof(msgspec.Struct, frozen=True):
    """The file that a bundled one is a copy of, and what shows it."""

    original: PackagedFile
    evidence: tuple[Evidence, ...]


def prove(subject: Subject, candidates: Iterable[PackagedFile]) -> Proof | None:
    """Return the first match that belongs to a package, else one that no package owns."""
    unowned = None
    for candidate in candidates:
        if evidence := _match(subject, candidate):
            if candidate.package:
                return Proof(candidate, evidence)
            unowned = unowned or Proof(candidate, evidence)
    return unowned


def _match(subject: Subject, candidate: PackagedFile) -> tuple[Evidence, ...]:
    file, facts = subject.file, subject.file.facts
    first_hash = subject.name.hashes[0] if subject.name.hashes else None
    named = first_hash is not None and candidate.sha256.startswith(first_hash)
    evidence = []
    if file.sha256 == candidate.sha256:
        evidence.append(Evidence("sha256", file.sha256))
    if facts.build_id and facts.build_id == candidate.build_id:
        evidence.append(Evidence("build-id", facts.build_id))
    if named and facts.code_sha256 and facts.code_sha256 == candidate.code_sha256:
        evidence.append(Evidence("code-bytes", facts.code_sha256))
    if not evidence:
        return ()
    if named and first_hash:
        evidence.append(Evidence("name-hash", first_hash))
    return (*evidence, Evidence("original-file", f"{candidate.path} sha256:{candidate.sha256}"))
