"""Copyleft licence files and statements that nothing known in a wheel accounts for."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from datetime import date

from compliance import licenses
from compliance.catalog.hits import TERMS_MARKERS
from compliance.catalog.schema import name_key
from compliance.catalog.scope import Project
from compliance.licenses.expression import License, family, licenses_in, parse
from compliance.licenses.mentions import NON_COMMERCIAL, Mention, license_sections, mentions
from compliance.licenses.phrases import LicenseWording, normalise
from compliance.model.facts import Artifact, BinaryKind, EmbeddedText, Format
from compliance.model.kinds import Code, Role
from compliance.origins.subject import TracedFile
from compliance.policy import fixes
from compliance.policy.findings import Observation

_GCC_EXCEPTION = "GCC-exception-3.1"
_SHORTEST_COPYLEFT = 7000
_HEAD = 600
_WEAKER = {"AGPL": ("GPL", "LGPL"), "GPL": ("LGPL",)}


def observe_unexplained(
    artifact: Artifact,
    traced: Sequence[TracedFile],
    project: Project,
    own_license: str | None,
    today: date,
) -> Iterator[Observation]:
    """Yield each file that states terms which are neither the project's nor a library's."""
    facts = (file.facts for file in artifact.files)
    if all(each.kind is BinaryKind.DATA or each.format is Format.PYTHON for each in facts):
        return
    copyleft = [
        (text, licenses_in(parse(plain))[0])
        for text in artifact.texts
        if len(text.text) >= _SHORTEST_COPYLEFT
        and (plain := licenses.identify(text.text))
        and licenses.terms(plain).copyleft
    ]
    named = {("", own_license)} | {
        (trace.component.name, trace.component.license) for file in traced for trace in file.traces
    }
    known = [(name, each) for name, text in named if text for each in licenses_in(parse(text))]
    lesser = {
        posixpath.dirname(text.path) for text, found in copyleft if family(found.id) == "LGPL"
    }

    def observation(path: str, states: str) -> Observation:
        return Observation(
            Code.LICENSE_UNEXPLAINED,
            path,
            None,
            f"{states}, but {project.label} is under "
            f"{own_license or 'no known licence'}, and no library that was found has that "
            "licence. The compiled code may hold one that was not recognised.",
            "If that code is compiled in, declare it in a [[component]] with `static = true`, its "
            "`name`, `license` and `sources`. If it is the project's own, correct the wheel's "
            "licence. If the wheel holds no such code, leave that text out, or record that:\n"
            + fixes.waive(project, Code.LICENSE_UNEXPLAINED, path, None, today),
        )

    unlicensed = {name_key(name) for name, text in named if name and not text}
    seen = set()
    # zstd may be used under the GPL, which says nothing of other code that is under it.
    binding = (licenses.terms(text).chosen if name else text for name, text in named if text)
    settled = {t for text in binding for each in licenses_in(parse(text)) for t in _covered(each)}
    for text, found in copyleft:
        beside_lesser = posixpath.dirname(text.path) in lesser
        # That library has its own finding, and a waiver for its licence file would be wrong advice.
        if not unlicensed.isdisjoint(map(name_key, text.path.split("/")[1:-1])):
            continue
        if text.text in seen or _is_for_gcc(found, text, artifact):
            continue
        if any(_explains(name, each, found, text, beside_lesser, artifact) for name, each in known):
            continue
        seen.add(text.text)
        settled.add(family(found.id))
        yield observation(text.path, f"It is the text of {found}")
    for path, mention in _statements(artifact, traced):
        if mention.terms not in settled:
            settled.add(mention.terms)
            yield observation(path, f'It says "{mention.quote}"')


def _statements(artifact: Artifact, traced: Sequence[TracedFile]) -> Iterator[tuple[str, Mention]]:
    """Yield what the own extension modules, short licence files and the description state."""
    asked = {marker.id for marker in TERMS_MARKERS}
    modules = (each.subject.file for each in traced if each.role is Role.OWN)
    texts = [
        (file.path, hit.text)
        for file in modules
        for hit in file.facts.markers
        if file.facts.python_module and hit.id in asked
    ]
    found = {normalise(trace.component.name) for file in traced for trace in file.traces}
    texts += [(each.path, each.text) for each in artifact.texts if _is_notice(each, found)]
    if artifact.metadata:
        texts.append(("METADATA", license_sections(artifact.metadata.text)))
    return ((path, each) for path, text in texts for each in mentions(text))


def _is_notice(text: EmbeddedText, found: set[str]) -> bool:
    """Tell whether it is short, and neither documentation nor the file of a library that was found.

    A library's file also speaks of its tools, as that of XZ Utils does.
    """
    if len(text.text) >= _SHORTEST_COPYLEFT or re.search("/docs?/", text.path):
        return False
    head = normalise(f"{text.path} {text.text[:_HEAD]}")
    return not any(name in head for name in found)


def _covered(known: License) -> set[str]:
    """Return the terms that a statement may name, given code under `known`."""
    if licenses.terms(str(known)).restricted:
        return {NON_COMMERCIAL}
    if known.exception == _GCC_EXCEPTION:
        return set()
    return {family(known.id), *_WEAKER.get(family(known.id), ())}


def _is_for_gcc(found: License, text: EmbeddedText, artifact: Artifact) -> bool:
    """Tell whether it is the licence of GCC's runtime, which is in all that GCC builds."""
    folder = posixpath.dirname(text.path)
    beside = (each for each in artifact.texts if posixpath.dirname(each.path) == folder)
    return found.exception == _GCC_EXCEPTION or (
        found.id.startswith("GPL-3")
        and any(set(LicenseWording("", each.text).fixed) == {_GCC_EXCEPTION} for each in beside)
    )


def _explains(
    name: str,
    known: License,
    found: License,
    text: EmbeddedText,
    beside_lesser: bool,
    artifact: Artifact,
) -> bool:
    """Tell whether code under `known` is a reason to ship the text of `found`."""
    if (family(known.id), family(found.id)) == ("LGPL", "GPL"):
        # The LGPL refers to the GPL, and LGPL projects ship both.
        supplement = known.id.startswith("LGPL-3") and found.id.startswith("GPL-3")
        return supplement or beside_lesser
    if family(known.id) != family(found.id):
        return False
    if name and known.exception == _GCC_EXCEPTION and not found.exception:
        # GCC's runtime is in so many wheels that it would excuse any copy of the GPL.
        head = normalise(f"{text.path} {text.text[:300]}")
        if any(normalise(each) in head for each in (name, name.removeprefix("lib"), "gcc")):
            return True
        exception = (_GCC_EXCEPTION in LicenseWording("", t.text).fixed for t in artifact.texts)
        return found.id.startswith("GPL-3") and any(exception)
    return True
