"""Sentences that put code under a GNU licence, or keep it from commercial use."""

import random

import pytest

from compliance.licenses.mentions import license_sections, mentions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Acme is released under LGPL v2.1, see its folder.", ["LGPL"]),
        ("The wrapper is MIT. The core is licensed under the AGPLv3.", ["AGPL"]),
        ("Available under a dual license:\r\n\r\n- The GNU General Public License.", ["GPL"]),
        ("The native code is for non-commercial use only.", ["non-commercial"]),
        ("Available under a dual license:\n\n- MIT\n- GPL", []),
        ("It is under BSD or LGPL.\n\nYou may use it under the LGPL.", []),
        ("Unlike its rival, which is under the GPL, it is free.", []),
        ("A notice in these files allows relicensing under the GPLv2.", []),
        ("The core is relicensed under the GPL.", ["GPL"]),
        ("Version 1 was under the GPL.", []),
        ("The optional backend is under the GPL.", []),
        ("The models are for non-commercial use only.", []),
        ("It is free for commercial and non-commercial use.", []),
        ("GNU General Public License v3.0 only", []),
    ],
)
def test_only_a_plain_statement_counts(text, expected):
    assert [each.terms for each in mentions(text)] == expected


@pytest.mark.parametrize("form", ["## {}\n", "{}\n-------\n", "{}\r\n=======\r\n"])
def test_a_section_ends_at_the_next_heading(form):
    page = "".join(f"{form.format(name)}{name.lower()}\n" for name in ("Use", "Licence", "Thanks"))
    assert license_sections(page).strip() == "licence"


def test_any_mix_of_words_gives_short_quotes_from_the_text():
    chance = random.Random(1)
    words = [
        "under",
        "GPL",
        "lesser",
        "or",
        "MIT",
        ".",
        ":",
        "\n",
        "\n\n",
        "# License\n",
        "é",
        "\0",
    ]
    for _ in range(300):
        text = " ".join(chance.choices(words, k=chance.randrange(200)))
        for each in (*mentions(text), *mentions(license_sections(text))):
            assert len(each.quote) <= 200 and each.quote in " ".join(text.split())
