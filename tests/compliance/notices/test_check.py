import subprocess
import sys
import textwrap

import pytest

from compliance.base.values import replace
from compliance.licenses.phrases import LicenseWording
from compliance.model.assessment import Component
from compliance.model.facts import EmbeddedText
from compliance.model.kinds import Linkage
from compliance.notices.own_files import NOTICES_MEMBER
from tests.support.assessments import GCC_RUNTIME, bundled, license_text, make_checked
from tests.support.documents import notices_file
from tests.support.license_texts import STANDARD_TEXTS, bsd, mit, standard


@pytest.fixture
def lacking(tmp_path, services):
    """The licences whose text is missing for `component`, in a wheel that ships `texts`."""

    def check(component, *texts, path="LICENSE", **options):
        files = {f"demo/{path}{i}": text.encode() for i, text in enumerate(texts)}
        file = make_checked(
            tmp_path, services, libraries=[bundled(component)], files=files, **options
        )
        found = services.notices.missing(file.artifact, file.assessment.files)
        return [name for each in found for name in each.licenses]

    return check


@pytest.mark.parametrize(
    ("expression", "shipped", "missing"),
    [
        (GCC_RUNTIME, [], ["GPL-3.0-or-later", "GCC-exception-3.1"]),
        (GCC_RUNTIME, ["GPL-3.0"], ["GCC-exception-3.1"]),
        (GCC_RUNTIME, ["GPL-3.0", "GCC-exception-3.1"], []),
        ("LGPL-2.1-or-later", ["GPL-3.0", "GCC-exception-3.1"], ["LGPL-2.1-or-later"]),
        ("LGPL-2.1-or-later", ["GPL-3.0", "LGPL-3.0"], []),
        ("LGPL-2.1-only", ["GPL-3.0", "LGPL-3.0"], ["LGPL-2.1-only"]),
        ("LGPL-3.0-or-later", ["LGPL-3.0"], ["GPL-3.0-only"]),
        ("Apache-2.0 AND MPL-2.0", ["Apache-2.0"], ["MPL-2.0"]),
        ("0BSD AND Zlib", [], []),
        (None, [], []),
    ],
)
def test_each_text_that_the_licence_asks_for_must_be_there(lacking, expression, shipped, missing):
    assert lacking(Component("libfoo", "1", expression), *map(standard, shipped)) == missing


@pytest.mark.parametrize("name", [path.stem for path in sorted(STANDARD_TEXTS.iterdir())])
def test_standard_text_is_recognised_as_itself_and_no_other(name):
    assert LicenseWording(name, standard(name)).fixed == {name}


def test_mention_of_a_licence_is_not_its_text(lacking):
    header = "libfoo is under the GNU Lesser General Public License, version 2.1, February 1999."
    assert lacking(Component("libfoo", "1", "LGPL-2.1-only"), header) == ["LGPL-2.1-only"]


def test_text_counts_however_it_is_wrapped_and_also_in_the_metadata(lacking):
    library = Component("libfoo", "1", "LGPL-2.1-only")
    lines = textwrap.wrap(standard("LGPL-2.1").upper(), 50, break_long_words=False)
    assert not lacking(library, "\r\n * ".join(lines))
    assert not lacking(library, metadata="License: " + "\n  ".join(lines) + "\n")


def test_projects_own_bsd_text_does_not_cover_a_bsd_library(lacking):
    library = Component("libfoo", "1", "BSD-3-Clause")
    assert lacking(library, bsd("Demo")) == ["BSD-3-Clause"]
    assert not lacking(library, bsd("The Foo project"))
    assert not lacking(library, bsd("Someone"), path="libfoo/LICENSE")


def test_text_of_the_librarys_package_counts_even_if_it_names_no_library(lacking, services):
    text = license_text(services, "COPYING", mit("Someone"), "libfoo")
    assert not lacking(Component("libfoo", "1", "MIT", texts=(text,)), bsd("Demo") + mit("Someone"))


def test_static_runtime_with_an_exception_needs_no_text(lacking):
    assert not lacking(Component("libgfortran", None, GCC_RUNTIME, Linkage.STATIC))
    assert lacking(Component("libquadmath", None, "LGPL-2.1-or-later", Linkage.STATIC))


def test_embedded_notices_cover_only_the_libraries_whose_text_they_hold(tmp_path, services):
    libraries = [
        Component("libfoo", "1", "MIT", texts=(license_text(services, "L", "Do as you like."),)),
        Component("libbar", "1", "MIT", texts=(license_text(services, "L", mit("Someone")),)),
        Component("libbaz", "1", "MIT"),
    ]
    file = make_checked(tmp_path, services, libraries=list(map(bundled, libraries)))
    notices = notices_file(file, [], services).decode()
    texts = (EmbeddedText(f"demo-1.0.dist-info/{NOTICES_MEMBER}", notices),)
    found = services.notices.missing(replace(file.artifact, texts=texts), file.assessment.files)
    assert [each.component for each in found] == ["libbaz"]


def test_notices_that_an_earlier_version_embedded_are_still_read(tmp_path, services):
    libraries = [Component("lib (foo)", "1", "MIT AND ISC"), Component("libbar", "1", "MIT")]
    file = make_checked(tmp_path, services, libraries=list(map(bundled, libraries)))
    notices = "Text 1\nApplies to: lib (foo) (MIT, ISC)\nApplies to: libbar\n\nDo as you like.\n"
    texts = (EmbeddedText(f"demo-1.0.dist-info/{NOTICES_MEMBER}", notices),)
    found = services.notices.missing(replace(file.artifact, texts=texts), file.assessment.files)
    assert [each.component for each in found] == ["libbar"]


def test_check_loads_no_heavy_library():
    code = "import sys, compliance.notices.finder; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "cyclonedx", "license_expression", "requests"}.intersection(loaded)
