"""The licence of a library that only a fingerprint knows, in a project of the same name."""

import pytest

from compliance.catalog import load_catalog
from compliance.catalog.scope import Project
from compliance.model.facts import Artifact, ArtifactKind
from compliance.model.kinds import Linkage, Role
from compliance.origins.components import catalogued
from compliance.origins.conflicts import Conflicts
from compliance.origins.namesakes import with_project_license
from compliance.origins.project_names import ProjectNames
from compliance.origins.subject import Trace, TracedFile, subject_of
from tests.compliance.catalog.test_contents import fingerprinted

CATALOG = load_catalog()


def names_of(project):
    return ProjectNames.of(Artifact("a.whl", "", 0, ArtifactKind.WHEEL), Project(project, "1", "a"))


def acme(stated):
    return subject_of(fingerprinted("a/liba.so", "libacme.so.1", True, stated=stated), CATALOG)


@pytest.mark.parametrize(
    ("project", "license", "stated", "agrees"),
    [
        ("acme", "BSD-3-Clause", "BSD-3-clause; BSD_LLVM", True),
        ("pyacme", "MIT", "Expat; other", True),
        ("acme", "GPL-3.0-only", "GPL-3+; LGPL-2.1+; Expat", True),
        ("demo", "BSD-3-Clause", "BSD-3-clause; BSD_LLVM", False),
        ("acme", "MIT", "GPL-2+; Expat", False),
        ("acme", "MIT", "Expat; LGPL-2+", False),
        ("acme", "MIT", "Expat; CeCILL-C", False),
        ("acme", "MIT", "Expat; other; and more", False),
        ("acme", "LGPL-3.0-only", "GPL-3+", False),
        ("acme", "MIT", "free text", False),
    ],
)
def test_it_takes_the_projects_licence_only_if_its_distribution_agrees(
    project, license, stated, agrees
):
    subject = acme(stated)
    traced = TracedFile(subject, Role.BUNDLED, (Trace(catalogued(subject.match, Linkage.SHARED)),))
    (trace,) = with_project_license(traced, names_of(project), license).traces
    assert trace.component.license == (license if agrees else None)
    assert trace.component.needs_source == (agrees and "GPL" in license)


@pytest.mark.parametrize(("stated", "allowed"), [("GPL-2+; Expat", False), ("custom", True)])
def test_a_permissive_project_cannot_claim_a_copyleft_namesake(stated, allowed):
    conflicts = Conflicts(names_of("acme"), "MIT", CATALOG, None, lambda file, name: False)
    subject = acme(stated)
    assert conflicts.may_claim(subject.match, subject.file) == allowed
