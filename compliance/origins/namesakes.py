"""The licence of a library that only a fingerprint knows, in the project that is named after it."""

import re

from compliance.base.patterns import lazy_pattern
from compliance.base.values import replace
from compliance.licenses.expression import families
from compliance.model.assessment import Component
from compliance.model.facts import Evidence
from compliance.origins.components import with_terms
from compliance.origins.project_names import ProjectNames, words_of
from compliance.origins.subject import Trace, TracedFile

# A distribution spells licences freely, so these are looked for in its words.
_DEMANDING = lazy_pattern(
    r"(?i)[AL]?GPL|\b(?:MPL|EPL|CPL|QPL|OSL|EUPL|CDDL|APSL|SSPL|CeCILL|Artistic|Sleepycat)"
    r"|general.public|mozilla|eclipse|commercial|academic|non.?free|proprietary|BY-(?:SA|NC|ND)"
    r"|and more$"
)
_SPELLINGS = {"expat": "mit", "boost": "bsl"}


def with_project_license(
    traced: TracedFile, names: ProjectNames, own_license: str | None
) -> TracedFile:
    """Give the project's licence to its namesake, where the distribution's statement agrees."""

    def settled(trace: Trace) -> Trace:
        component = trace.component
        if component.license or not own_license or not _is_namesake(component, names):
            return trace
        stated = _stated(component.evidence)
        if not stated or not all(_agrees(each, own_license) for each in stated):
            return trace
        evidence = (*component.evidence, Evidence("project-license", own_license))
        component = replace(component, license=own_license, evidence=evidence)
        return replace(trace, component=with_terms(component))

    return replace(traced, traces=tuple(map(settled, traced.traces)))


def mainly_copyleft(evidence: tuple[Evidence, ...]) -> bool:
    """Tell whether the first licence that a distribution states is copyleft or restricted."""
    return any(_DEMANDING.search(each.partition(";")[0]) for each in _stated(evidence))


def _stated(evidence: tuple[Evidence, ...]) -> list[str]:
    return [each.value for each in evidence if each.kind == "distribution-license"]


def _is_namesake(component: Component, names: ProjectNames) -> bool:
    bare = "".join(words_of(component.name)).removeprefix("lib")
    return names.is_called(component.name) or bare == names.wrapped


def _agrees(stated: str, own_license: str) -> bool:
    """The main licence must be the project's, and no other may ask for more than the project's."""
    own = {each.lower() for each in families(own_license)}
    main = {_SPELLINGS.get(w, w) for w in re.findall("[a-z]+", stated.partition(";")[0].lower())}
    covered = own | ({"lgpl"} if "gpl" in own else set())
    return bool(main & own) and all(each.lower() in covered for each in _DEMANDING.findall(stated))
