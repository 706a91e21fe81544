"""Licence expressions, and what each asks for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.base.errors import InputError
from compliance.licenses import license_class, normalize, terms
from compliance.model.kinds import Linkage

RUNTIME = "GPL-3.0-or-later WITH GCC-exception-3.1"
EXPRESSIONS = st.recursive(
    st.sampled_from(["MIT", "GPL-2.0-only", "MPL-2.0", "LicenseRef-Acme", RUNTIME]),
    lambda part: st.builds("({} {} {})".format, part, st.sampled_from(["AND", "OR"]), part),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("license", "shared", "static"),
    [
        ("MIT", False, False),
        ("Apache-2.0 WITH LLVM-exception", False, False),
        ("CECILL-B", False, False),
        (RUNTIME, True, False),
        (f"{RUNTIME} AND LGPL-2.1-or-later", True, True),
        ("LGPL-2.1-or-later", True, True),
        ("GPL-2.0-or-later", True, True),
        ("AGPL-3.0-only", True, True),
        ("MPL-2.0", True, True),
        ("EPL-2.0", True, True),
        ("CDDL-1.0", True, True),
        ("CECILL-C", True, True),
        ("LicenseRef-NVIDIA-CUDA", False, False),
    ],
)
def test_source_is_owed_by_licence_and_linkage(license, shared, static):
    owed = terms(license).owes_source
    assert (owed(Linkage.SHARED), owed(Linkage.STATIC)) == (shared, static)


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [
        ("GPL-2.0-only OR BSD-3-Clause", "BSD-3-Clause"),
        ("GPL-2.0-or-later OR LGPL-3.0-or-later", "LGPL-3.0-or-later"),
        ("LicenseRef-Commercial OR AGPL-3.0-only OR GPL-3.0-only", "GPL-3.0-only"),
        ("MPL-1.1 OR LGPL-2.1-only", "MPL-1.1"),
        ("(GPL-2.0-only OR MIT) AND Zlib", "MIT AND Zlib"),
        ("MIT AND GPL-2.0-only OR MPL-2.0", "MPL-2.0"),
    ],
)
def test_the_side_that_owes_least_is_chosen(offered, chosen):
    assert terms(offered).chosen == chosen


@pytest.mark.parametrize(
    ("license", "words"),
    [
        ("MIT OR GPL-2.0-only", "permissive"),
        ("LicenseRef-Apache", "permissive"),
        ("MIT AND MPL-2.0", "weak copyleft"),
        ("LicenseRef-LGPL", "weak copyleft"),
        (RUNTIME, "weak copyleft"),
        ("AGPL-3.0-only OR LicenseRef-Commercial", "strong copyleft"),
        ("LicenseRef-GPL", "strong copyleft"),
        ("LicenseRef-NVIDIA-CUDA", "proprietary"),
        ("LicenseRef-Redistributable-Intel-Compiler", "proprietary"),
        ("Unheard-Of", "unknown"),
        (None, "unknown"),
    ],
)
def test_a_licence_has_a_class_in_plain_words(license, words):
    assert license_class(license) == words


@pytest.mark.parametrize(
    ("license", "restricted"),
    [
        ("LicenseRef-NVIDIA-TensorRT", True),
        ("MIT AND LicenseRef-Acme", True),
        ("CC-BY-NC-4.0", True),
        ("MIT OR LicenseRef-Acme", False),
        ("LicenseRef-Redistributable-Microsoft-Visual-Cpp", False),
        ("LicenseRef-Fedora-Public-Domain", False),
        ("LicenseRef-BSD", False),
    ],
)
def test_an_unlisted_licence_needs_approval_unless_it_is_marked_free(license, restricted):
    assert terms(license).restricted is restricted


def test_spelling_is_made_current():
    assert normalize("(mit or gpl-2.0+) and lgpl-2.1") == (
        "(MIT OR GPL-2.0-or-later) AND LGPL-2.1-only"
    )


@pytest.mark.parametrize(
    "text", ["", "GPL", "MIT AND", "(MIT", "MIT)", "MIT WITH MIT", "MIT Zlib", "(" * 999 + "MIT"]
)
def test_a_bad_expression_is_refused_with_advice(text):
    with pytest.raises(InputError, match="LicenseRef-NAME"):
        normalize(text)


@given(EXPRESSIONS)
def test_normalising_is_stable_and_keeps_the_terms(expression):
    normal = normalize(expression)
    assert normalize(normal) == normal
    assert terms(normal) == terms(expression) == terms(terms(normal).chosen)
    assert " OR " not in terms(normal).chosen
