from datetime import date

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from compliance.base.values import replace
from compliance.model.assessment import Correspondence, Finding
from compliance.model.kinds import Severity, Tie
from compliance.model.settings import Waiver
from publish.layouts.markdown import code, text
from tests.support.assessments import bundled, gcc_library
from tests.support.github.jobs import ARM

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = "<img src=x> | **b** [l](https://example.org) `c`\n\n# h @someone fixes #1 &amp; \\"


def rendered(markdown):
    """The kinds of its inline tokens, and the text that a reader sees."""
    tokens = [each for block in MARKDOWN.parse(markdown) for each in block.children or ()]
    return {t.type for t in tokens}, "".join(t.content for t in tokens).replace("\u2060", "")


@given(st.text("ab1 \\`*_[]()<>|~&;#@!:/$-+=.\n", min_size=1, max_size=30))
def test_any_text_in_a_table_cell_is_shown_as_it_is(value):
    for form in (text, code):
        kinds, shown = rendered(f"| x {form(value)} x |\n|---|\n")
        assert kinds <= {"text", "code_inline"}
        assert shown == f"x {' '.join(value.split())} x"


def test_text_from_a_wheel_makes_no_markup_mention_or_reference(job, hub):
    library = replace(gcc_library(job.services), version=MARKUP)
    waiver = Waiver("demo", "restricted", MARKUP, MARKUP, date(2099, 1, 1))
    finding = Finding("restricted", Severity.BLOCK, MARKUP, MARKUP, MARKUP, "", waiver)
    wheel = job.wheel(libraries=[bundled(library)], findings=[finding])
    job.run(wheel, sources_description=MARKUP)
    for body in (hub.pulls[0].body, hub.releases[0].body):
        html = MARKDOWN.render(body)
        for made in ("<img", "<strong>b", 'href="https://example.org', "<h1", "@someone", " #1"):
            assert made not in html
        # A finding's message loses an address that is not known to be public.
        shown = rendered(body)[1].replace("[private address]", "https://example.org")
        assert shown.count(" ".join(MARKUP.split())) >= 5


def test_texts_lead_with_what_ships_without_source(job, hub):
    waiver = Waiver("demo", "source-missing", "Lost", "legal@example.org", date(2099, 1, 1))
    finding = Finding("source-missing", Severity.BLOCK, "demo/libx.so", "x_y", "None", "", waiver)
    library = gcc_library(job.services)
    origin = replace(library.origin, correspondence=Correspondence(Tie.NOT_CHECKED))
    job.run(job.wheel(libraries=[bundled(replace(library, origin=origin))], findings=[finding]))
    for body in (hub.releases[0].body, hub.pulls[0].body):
        lead = body.partition("## Files")[0].partition("### Warnings")[0]
        assert "\n\n> [!WARNING]\n> Ships without source: x\\_y.\n" in lead
        assert "> Checks passed with 1 waiver.\n\n" in lead
        assert ".src.rpm) (not checked: the binary has too little to compare) |" in body


def test_reviewer_is_told_what_is_bundled_waived_and_changed(job, hub):
    job.run(
        job.wheel(), job.wheel(tag=ARM, libraries=[bundled(gcc_library(job.services, "libarm"))])
    )
    hub.merge(hub.pulls[0])
    waiver = Waiver(
        "demo", "restricted", "Agreed in writing", "legal@example.org", date(2099, 1, 1)
    )
    findings = [
        Finding("restricted", Severity.BLOCK, "demo/libx.so", "x", "Needs approval", "", waiver),
        Finding("notice-missing", Severity.WARN, None, "libgomp", "No licence text", ""),
    ]
    libraries = [
        bundled(gcc_library(job.services, name, version="9.1.0-1"))
        for name in ("libgomp", "libgfortran")
    ]
    job.run(job.wheel(version="1.1", libraries=libraries, findings=findings))
    body = hub.pulls[1].body
    for expected in (
        "**Waived** `restricted` for `demo/libx.so`: Needs approval",
        "Approved by `legal@example.org` until 2099-01-01: Agreed in writing",
        "**Warning** `notice-missing`: No licence text",
        "Changes since 1.0",
        "| version | libgfortran | 8.5.0 | 9.1.0 |",
        "| library | libquadmath | 8.5.0 LGPL-2.1-or-later | removed |",
        "| libgomp | 9.1.0 | GPL-3.0-or-later WITH GCC-exception-3.1 |",
        f"/download/{hub.releases[1].tag_name}/gcc-9.1.0-1.src.rpm)",
    ):
        assert expected in body
    assert "libarm" not in body


def test_long_descriptions_are_shortened_to_fit_and_keep_every_section(job, hub):
    library = gcc_library(job.services)
    libraries = [bundled(replace(library, name=f"lib{n}", version="é" * 500)) for n in range(120)]
    job.run(job.wheel(libraries=libraries))
    for body, limit in ((hub.pulls[0].body, 65_536), (hub.releases[0].body, 125_000)):
        assert len(body.encode()) <= limit
        assert "more, which the records list" in body
        assert "## Files" in body
