"""Naming a licence file, and reading a notice in prose."""

import re
from importlib.metadata import distribution

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.licenses import identify, normalize, texts
from compliance.licenses.texts import granted_license, leading_license
from tests.support.license_texts import standard

NOTICE = (
    "This program is free software; you can redistribute it and/or modify it under the terms of "
    "the GNU General Public License as published by the Free Software Foundation; either version "
    "2 of the License, or (at your option) any later version.\n\n"
)


def shipped(project, name):
    """A licence file of one of our dependencies."""
    files = distribution(project).files
    return next(f for f in files if f.name == name and ".dist-info" in str(f)).read_text("utf-8")


MIT = shipped("pytest", "LICENSE")


@pytest.mark.parametrize(
    ("text", "license"),
    [
        (MIT, "MIT"),
        ("\ufeff" + MIT.upper().replace("\n", "\r\n// "), "MIT"),
        (shipped("click", "LICENSE.txt"), "BSD-3-Clause"),
        (shipped("packaging", "LICENSE.BSD"), "BSD-2-Clause"),
        (shipped("packaging", "LICENSE.APACHE"), "Apache-2.0"),
        (standard("Apache-2.0") + standard("LLVM-exception"), "Apache-2.0 WITH LLVM-exception"),
        (standard("MPL-1.1"), "MPL-1.1"),
        (standard("MPL-2.0"), "MPL-2.0"),
        (standard("GPL-2.0"), "GPL-2.0-only"),
        (NOTICE + standard("GPL-2.0"), "GPL-2.0-or-later"),
        (standard("GPL-3.0"), "GPL-3.0-only"),
        (standard("LGPL-2.0"), "LGPL-2.0-only"),
        (standard("LGPL-2.1"), "LGPL-2.1-only"),
        (standard("LGPL-3.0") + standard("GPL-3.0"), "LGPL-3.0-only"),
        (MIT + standard("GPL-3.0"), None),
        (standard("Apache-2.0") + standard("MPL-2.0"), None),
        (MIT + shipped("click", "LICENSE.txt"), None),
        (MIT + "\nThe Software may not be used for commercial purposes.", None),
        (MIT.replace("THE SOFTWARE IS", "Use it for good, not evil. THE SOFTWARE IS"), None),
        ('"Commons Clause" License Condition v1.0\n' + standard("Apache-2.0"), None),
        (standard("GPL-3.0")[:9000], None),
        ("", None),
    ],
    ids=lambda value: str(value)[:24] if len(str(value)) < 40 else "text",
)
def test_a_file_is_named_only_if_it_is_one_plain_licence(text, license):
    assert identify(text) == license


@pytest.mark.parametrize(
    ("text", "license"),
    [
        (NOTICE, "GPL-2.0-or-later"),
        ("Released under the GNU GPL v3.", "GPL-3.0-only"),
        ("Licensed under GPLv2+", "GPL-2.0-or-later"),
        ("Licensed under the LGPLv2.1.", "LGPL-2.1-only"),
        ("Available under version 3 of the GNU Affero General Public License.", "AGPL-3.0-only"),
        ("under the GNU Lesser General Public License, version 2.1 or later", "LGPL-2.1-or-later"),
        ("Distributed under the GNU General Public License.", "LicenseRef-GPL"),
        ("This file is subject to the terms of the Mozilla Public License, v. 2.0.", "MPL-2.0"),
        ("This wheel bundles readline, which is under the GNU GPL v3.", None),
        ("This is not under the GPL.", None),
        (MIT + NOTICE, None),
        (standard("GPL-2.0"), None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_notice_grants_what_it_says_of_the_work_itself(text, license):
    assert granted_license(text) == license


def test_the_first_of_several_licences_is_the_works_own():
    assert leading_license(MIT + standard("GPL-3.0")) == "MIT"
    assert leading_license(standard("GPL-3.0") + MIT) == "GPL-3.0-only"


WORDS = ["under", "the", "GNU", "GPL", "LGPLv3", "version", "1", "2", "3.1", "or later", "+", "é"]


@given(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join) | st.text())
def test_any_text_gives_a_valid_expression_or_nothing(text):
    found = leading_license(text)
    assert found is None or normalize(found) == found


def test_each_short_licence_opens_with_plain_text():
    plain = re.compile(rf"[a-z0-9 ]{{{texts._OPENING}}}(?![*?{{|])")
    assert [name for name, pattern in texts._SHORT.items() if not plain.match(pattern)] == []
