"""A copyleft project's compiled code needs an sdist or declared sources that correspond."""

from pathlib import Path

import pytest

from compliance.model.kinds import Tie
from tests.support.archives import saved, tarred
from tests.support.bundles import TAG, configure, findings, library, release
from tests.support.sources import c_source, steps, tarball
from tests.support.wheels import make_wheel

GPL = "License-Expression: GPL-3.0-only\n"
INIT = "void *PyInit_core(void) { return 0; }\n"
CODE = c_source("demo")
# What Cython leaves in a module: its own messages, and the names for tracebacks.
TEXTS = ["cython_runtime", "demo/core.pyx", *(f"demo.core.{step}" for step in steps("demo"))]
CYTHON = c_source("boilerplate") + "".join(f'char t{n}[] = "{t}";' for n, t in enumerate(TEXTS))
PYX = "".join(f"def {step}(): pass\n" for step in steps("demo"))


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wheel(code=CODE):
    files = {"demo/core.abi3.so": library("core.so", INIT + code, flags=("-s",))}
    make_wheel(Path("dist"), tag=TAG, files=files, metadata=GPL)


def sdist(files):
    files = {"PKG-INFO": f"Metadata-Version: 2.4\nName: demo\nVersion: 1.0\n{GPL}", **files}
    members = {f"demo-1.0/{name}": text.encode() for name, text in files.items()}
    return saved(Path("dist/demo-1.0.tar.gz"), tarred(members, "gz"))


def assessed():
    return next(each for each in release().artifacts if each.filename.endswith(".whl"))


def test_pure_python_wheel_is_its_own_source():
    make_wheel(Path("dist"), metadata=GPL)
    assert not findings(assessed(), "own-source-missing")


def test_compiled_code_without_a_source_blocks():
    wheel()
    assert findings(assessed(), "own-source-missing")[0].blocks


@pytest.mark.parametrize(
    ("code", "files"),
    [
        (CODE, {"core.c": CODE}),
        (CODE + c_source("linked") + c_source("in"), {"core.c": CODE}),
        (CYTHON, {"demo/core.pyx": PYX}),
    ],
    ids=["plain", "with-static-code", "cython"],
)
def test_sdist_that_corresponds_is_the_source(code, files):
    wheel(code)
    sdist(files)
    assessment = assessed()
    assert not findings(assessment, "own-source-missing")
    assert assessment.own_correspondence.tie is Tie.CONTENT


@pytest.mark.parametrize(
    ("code", "files", "cause"),
    [
        (CODE, {}, "no source code"),
        ("", {"setup.py": "setup()", "demo/__init__.py": "import core"}, "no source code"),
        (CODE, {"core.c": c_source("other")}, "It holds 0 of the"),
        (CYTHON, {"demo/core.c": CYTHON}, "no .pyx file"),
        (CYTHON, {"demo/b.pyx": "pass", "b.c": c_source("boilerplate")}, "It holds 0 of the"),
    ],
    ids=["empty", "python-only", "other-code", "generated-only", "other-cython-module"],
)
def test_sdist_that_does_not_correspond_is_no_source(code, files, cause):
    wheel(code)
    sdist(files)
    (finding,) = findings(assessed(), "own-source-missing")
    assert finding.blocks
    assert cause in finding.message


@pytest.mark.parametrize("right", [True, False])
def test_sdist_at_the_destination_counts_if_it_corresponds(right):
    path = sdist({"core.c": CODE if right else c_source("other")})
    assert not release().blocked
    path.unlink()
    wheel()
    assert bool(findings(assessed(), "own-source-missing")) is not right


def test_declared_source_needs_no_versions_and_is_refused_once_stale():
    wheel()
    configure('[[project]]\nname = "demo"\nsources = [{ path = "demo.tar.gz" }]')
    saved(Path("demo.tar.gz"), tarball("demo", "0.9"))
    assert "version 0.9" in findings(assessed(), "source-invalid")[0].message
    saved(Path("demo.tar.gz"), tarball("demo", "1.0"))
    assessment = assessed()
    assert not assessment.blocked
    assert [each.filename for each in assessment.own_sources] == ["demo.tar.gz"]
