"""Regular expressions that are compiled at their first use."""

import importlib
import re
from pathlib import Path

import pytest

import compliance
from compliance.base.patterns import lazy_pattern


def test_pattern_keeps_its_flags():
    assert lazy_pattern(rb"gpl", re.IGNORECASE).findall(b"LGPL, gpl") == [b"GPL", b"gpl"]


def test_fault_in_a_pattern_shows_only_when_it_is_used():
    pattern = lazy_pattern("(")
    with pytest.raises(re.error):
        pattern.match("")


def test_every_lazy_pattern_of_the_product_compiles():
    root, kind = Path(compliance.__file__).parent, type(lazy_pattern(""))
    paths = (path for path in root.rglob("*.py") if "lazy_pattern(" in path.read_text("utf-8"))
    names = (".".join(path.relative_to(root.parent).with_suffix("").parts) for path in paths)
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    values += [each for value in values if isinstance(value, tuple) for each in value]
    groups = [each.groups for each in values if isinstance(each, kind)]
    assert len(groups) > 100
