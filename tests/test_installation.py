"""Installed outside the checkout, with only the dependencies that pyproject.toml declares."""

import fnmatch
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.checkout import clean_checkout, offline_installers
from tests.support.environment import tool
from tests.support.example import EXAMPLE_JOB, EXAMPLE_SOURCE

# A module that needs an extra may fail for the lack of it.
IMPORT_ALL = """
import importlib, pkgutil, compliance, publish
from compliance.base.errors import InputError
for package in (compliance, publish):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.endswith("__main__"):
            try:
                importlib.import_module(module.name)
            except InputError as error:
                assert "[s3]" in str(error), error
            except ModuleNotFoundError as error:
                assert error.name in ("sigstore", "pypi_attestations"), error
"""


def run(*command):
    environment = {**os.environ, **offline_installers()}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def built_wheel(checkout):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "built", checkout)
    (wheel,) = Path("built").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        tops = {name.partition("/")[0] for name in archive.namelist() if "dist-info" not in name}
        catalogues = fnmatch.filter(archive.namelist(), "compliance/catalog/data/*.json")
    assert tops == {"compliance", "publish"}
    assert len(catalogues) == 1
    return wheel


@pytest.mark.parametrize("source", [built_wheel, lambda checkout: f"git+{checkout.as_uri()}"])
def test_installed_tool_runs_the_main_job(source, tmp_path):
    requirement = source(clean_checkout(tmp_path / "checkout"))
    run(tool("uv"), "venv", "--python", sys.executable, "venv")
    run(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", requirement)
    assert "Checks passed" in run("venv/bin/publish-wheels", *EXAMPLE_JOB, "--offline")
    assert [path.name for path in Path().glob("wheel-index/sources/*/*")] == [EXAMPLE_SOURCE]
    run("venv/bin/publish-wheels", "audit", "wheel-index", "--offline", "--output", "report")
    run("venv/bin/python", "-c", IMPORT_ALL)
