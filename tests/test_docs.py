"""The manual is held against the product."""

import dataclasses
import json
import re
import shutil
from pathlib import Path

import pytest

from compliance.base.limits import Limits
from compliance.model.assessment import Finding
from compliance.model.kinds import Code
from compliance.model.settings import Declaration, DeclaredSource, Waiver
from publish.api import load_settings
from publish.settings import Settings
from tests.support.command import publish_wheels
from tests.support.environment import ROOT
from tests.support.example import EXAMPLE_JOB, EXAMPLES

DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), EXAMPLES / "README.md", *DOCS.rglob("*.md")])
FENCE = r"(?ms)^ *```(\w*)\n(.*?)^ *```"


def read(page):
    return (DOCS / page).read_text()


def blocks(page, language):
    return [text for kind, text in re.findall(FENCE, read(page)) if kind == language]


def field_names(*classes):
    return {field.name for each in classes for field in dataclasses.fields(each)}


def links(page):
    """The file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(FENCE, "", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def keys(value):
    if isinstance(value, dict):
        return set(value) | keys(list(value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


def test_api_example_runs(capsys):
    shutil.copytree(EXAMPLES, "examples")
    exec(blocks("reference/api.md", "python")[0], {})
    assert "libgreet" in capsys.readouterr().out


def test_configuration_examples_load():
    pages = ("how-to/fix-a-finding.md", "how-to/mirrors.md", "reference/configuration.md")
    text = "".join(block for page in pages for block in blocks(page, "toml"))
    Path("publish-wheels.toml").write_text(text.replace('"..."', f'"{"0" * 64}"'))
    settings = load_settings()
    assert len(settings.declarations.components) == 3
    assert settings.declarations.projects and settings.gate.waivers and settings.network.mirrors


def test_every_setting_is_documented():
    groups = Settings.groups()
    names = field_names(Settings, *groups.values()) - set(groups)
    names |= field_names(Limits, Declaration, DeclaredSource, Waiver)
    page = read("reference/configuration.md").replace("-", "_")
    assert {n for n in names if not re.search(rf"`\[*{n.removesuffix('s')}s?\]*`", page)} == set()


def test_findings_page_lists_exactly_the_codes():
    assert set(re.findall(r"(?m)^\| `([a-z-]+)` \|", read("reference/findings.md"))) == set(Code)


def test_every_command_and_option_is_documented_and_examples_use_no_other():
    main = publish_wheels("--help").stdout
    commands = re.findall(r"(?m)^  (\w+)  ", main.partition("Commands:")[2].partition("\n\n")[0])
    assert commands
    assert [name for name in commands if f"| `{name} " not in read("reference/cli.md")] == []

    helps = main + "".join(publish_wheels(name, "--help").stdout for name in commands)
    options = set(re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", helps))
    manual = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    assert options - set(re.findall(r"--[a-z-]+", manual)) == set()
    examples = " ".join(re.findall(r"(?m)(?:^ *|\$ |`|run: )publish-wheels ([^`\n]*)", manual))
    assert set(re.findall(r"--[a-z-]+", examples)) - options == set()


def test_every_json_key_is_documented():
    outputs = [
        publish_wheels(*arguments, "--offline", "--json").stdout
        for arguments in (EXAMPLE_JOB, ("verify", "wheel-index"), ("audit", "wheel-index"))
    ]
    for pattern in ("*.record.json", "release.json"):
        outputs.append(next(Path("wheel-index").rglob(pattern)).read_text())
    found = keys([json.loads(each) for each in outputs]) | field_names(Finding, Waiver)
    assert found - set(re.findall(r"`(\w+)`", read("reference/json.md"))) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_lead_to_files_and_headings(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_index_links_to_every_page():
    index = DOCS / "index.md"
    assert set(DOCS.rglob("*.md")) - {target for target, _ in links(index)} == {index}


def test_architecture_names_every_layer_and_only_paths_that_exist():
    page = read("architecture.md")
    layers = [*ROOT.glob("compliance/*/__init__.py"), *ROOT.glob("publish/*/__init__.py")]
    assert [each.parent.name for each in layers if f"`{each.parent.name}/`" not in page] == []
    paths = re.findall(r"`((?:compliance|publish)/[\w/.]+)`", page)
    assert [path for path in paths if not (ROOT / path).exists()] == []
