"""The catalogue as the build stores it."""

import shutil

import pytest

from compliance.catalog import load_catalog, loader
from scripts.build_hook import DATA, CatalogHook


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(loader.DATA, tmp_path / DATA, ignore=shutil.ignore_patterns("*.json"))
    monkeypatch.setattr(loader, "DATA", tmp_path / DATA)
    return tmp_path / DATA


def build(root):
    CatalogHook(str(root), {}, None, None, "dist", "wheel").initialize("editable", {})


def test_built_catalogue_is_read_and_equals_the_toml(folder, tmp_path, monkeypatch):
    from_toml = load_catalog().libraries
    build(tmp_path)
    monkeypatch.delattr(loader.tomli, "loads")
    assert load_catalog().libraries == from_toml


def test_edit_after_the_build_counts_at_once(folder, tmp_path):
    build(tmp_path)
    (folder / "new.toml").write_text('[[library]]\nname = "new"\nlicense = "MIT"\n')
    assert load_catalog().get("new").license == "MIT"
    build(tmp_path)
    assert len(list(folder.glob("*.json"))) == 1
